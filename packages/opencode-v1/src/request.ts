// What the model sees of the stored messages. It follows from their marks alone, so it needs no engine.

import { type Edits, TOOLS } from "@bursar/client";
import { isCommand } from "./commands.ts";
import type { Message, Part, ToolPart, UserInfo } from "./host.ts";
import { isRow, ROW_PROMPT, reportOf } from "./rows.ts";

/** Marks the parts that `edits` name, and returns those that were not marked so before. */
export function mark(messages: Message[], edits: Edits): Part[] {
  const changed: Part[] = [];
  for (const { info, parts } of messages) {
    for (const part of parts) {
      if (part.type === "reasoning" && edits.dropsThinking(info.id) && !part.metadata?.bursar?.dropped) {
        part.metadata = { ...part.metadata, bursar: { dropped: true } };
        changed.push(part);
      } else if (part.type === "tool") {
        const { state } = part;
        const { text: shown, input } = edits.of(part.id) ?? {};
        if (shown === undefined || shown === state.metadata?.bursar?.shown) continue;
        state.metadata = { ...state.metadata, bursar: { shown, input } };
        // The host's own sign of a pruned output, so that the session still fits its window without this plugin.
        if (state.status === "completed" && state.time) state.time.compacted ??= Date.now();
        changed.push(part);
      }
    }
  }
  return changed;
}

/** Edits the list in place, as the host requires. */
export function present(messages: Message[]): void {
  let prompt = messages.map(({ info }) => info).find((info) => info.role === "user");
  for (const message of messages.splice(0)) {
    if (isCommand(message)) continue;
    const { info, parts } = message;
    if (info.role === "user") prompt = info;
    message.parts = parts.filter(isSeen).map((part) => (part.type === "tool" ? pruned(part) : part));
    messages.push(message);
    // As a call, a report would be a reply that no provider made, and that lacks the thinking which some demand.
    for (const row of parts.filter(isRow)) {
      const { id, sessionID } = row;
      const text = reportOf(row);
      if (!text || !prompt) continue;
      const part: Part = { id, sessionID, messageID: id, type: "text", text, synthetic: true };
      messages.push({ info: { ...prompt, id }, parts: [part] });
    }
  }
}

/** The host offers a plugin's tools to every session, unless the prompt switches them off. */
export function offerOnly(tools: string[], prompt: UserInfo): void {
  const others = TOOLS.filter(({ name }) => !tools.includes(name)).map(({ name }) => [name, false]);
  if (others.length > 0) prompt.tools = { ...prompt.tools, ...Object.fromEntries(others) };
}

function isSeen(part: Part): boolean {
  if (part.type === "reasoning") return !part.metadata?.bursar?.dropped;
  return part.type === "subtask" ? part.prompt !== ROW_PROMPT : !isRow(part);
}

function pruned(part: ToolPart): ToolPart {
  const { state } = part;
  const { shown, input = state.input } = state.metadata?.bursar ?? {};
  if (shown === undefined) return part;
  const time = state.time && { ...state.time, compacted: undefined };
  const metadata = { ...state.metadata, output: shown };
  const text = state.status === "completed" ? { output: shown, attachments: [] } : { error: shown, metadata };
  return { ...part, state: { ...state, ...text, input, time } };
}
