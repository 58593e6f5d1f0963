import type { BusEvent } from "./host.ts";

/** The host is `opencode run`, which shows no toasts. */
export const IS_RUN = process.argv.includes("run");

/**
 * `opencode run` exits when it hears that its session is idle, as it briefly is before a failed request is sent again.
 * A plugin gets the same event object first, so it can hide that pause, in its hook's first tick. True if it did.
 */
export function hideFromRun({ properties }: Extract<BusEvent, { type: "session.status" }>): boolean {
  if (IS_RUN) properties.status = { type: "busy" };
  return IS_RUN;
}

/** It also prints a finished part whenever that is saved, as a prune's marks are. Another session's it passes over. */
export function hideMarkFromRun({ properties }: Extract<BusEvent, { type: "message.part.updated" }>): void {
  const { part } = properties;
  const isPruned = part.type === "tool" && part.state.metadata?.bursar?.shown !== undefined;
  const isDropped = part.type === "reasoning" && part.metadata?.bursar?.dropped;
  if (IS_RUN && (isPruned || isDropped)) properties.part = { ...part, sessionID: "" };
}
