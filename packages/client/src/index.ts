export { ChildRun, LOST_REPORT } from "./child-run.ts";
export { Edits, type SavedEdits } from "./edits.ts";
export type { JevClient, JevQuestion, JevReply } from "./jev.ts";
export { asTyped } from "./prompt.ts";
export * from "./protocol.generated.ts";
export { type Cost, claudeVersion, priceOf, retryAfterSeconds } from "./providers.ts";
export { namesTool, STARTING_TOOLS } from "./rights.ts";
export { type AppliedEffect, type FlowEffect, find, type Host, type RunChild, Session } from "./session.ts";
export { Sidecar } from "./sidecar.ts";
