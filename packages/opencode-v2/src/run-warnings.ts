// `opencode run` shows nothing that a plugin says, and the server's output goes nowhere. It does print each question
// about permission, though. So a warning is put as such a question, which grants nothing and is withdrawn at once.

import { asTyped } from "@bursar/client";
import type { Api, BusEvent, Prompt, SessionInfo } from "./api.ts";

const ACTION = "bursar warning";

/** The terminal UI names an agent for every session. `opencode run` does so only if told to, and quotes its prompt. */
export function isFromRun({ agent }: SessionInfo, { text }: Prompt): boolean {
  return agent === undefined || asTyped(text) !== text;
}

export function printWarnings(api: Api): Promise<unknown> {
  return api.permission.hook("evaluate", async (question) => {
    if (question.action === ACTION) question.effect = "ask";
  });
}

export function warn(api: Api, sessionID: string, text: string): void {
  // `opencode run` may refuse it before it is withdrawn.
  api.permission.assert({ sessionID, action: ACTION, resources: [text] }).catch(() => {});
}

export function withdrawWarning(api: Api, { type, data }: BusEvent): void {
  if (type !== "permission.asked" || data.action !== ACTION) return;
  api.permission.reply({ sessionID: data.sessionID, requestID: data.id, decision: "once" }).catch(() => {});
}
