// A hand-over shows as one of the host's own task rows, which also stores the child's report.

import type { Part, PartIds, ToolPart } from "./host.ts";

/** A row's stored prompt. The real one goes straight to the child, past the host's expansion of `@path`. */
export const ROW_PROMPT = "(bursar hands the conversation over. If you can read this, there is nothing to do.)";

export function isRow(part: Part): part is ToolPart {
  return part.type === "tool" && part.tool === "task" && part.state.input.prompt === ROW_PROMPT;
}

export function reportOf({ state }: ToolPart): string | undefined {
  return state.metadata?.bursar?.report ? (state.output ?? state.error) : undefined;
}

export function runningRow(ids: PartIds, label: string, agent: string, child?: string): ToolPart {
  const input = { description: label, prompt: ROW_PROMPT, subagent_type: agent };
  const state = { input, title: label, metadata: { sessionId: child }, time: { start: Date.now() } };
  return { ...ids, type: "tool", tool: "task", callID: ids.id, state: { ...state, status: "running" } };
}

/** Without a report, the row is that of a child that gave way to a fall-back. */
export function closedRow(row: ToolPart, report?: { text: string; failed: boolean }): ToolPart {
  const { input, metadata, time, error = "The child failed" } = row.state;
  const common = {
    input,
    metadata: { ...metadata, bursar: { report: report !== undefined } },
    time: { start: time?.start ?? Date.now(), end: time?.end ?? Date.now() },
  };
  if (!report || report.failed) return { ...row, state: { ...common, status: "error", error: report?.text ?? error } };
  return { ...row, state: { ...common, status: "completed", title: String(input.description), output: report.text } };
}
