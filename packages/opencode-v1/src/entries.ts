import { isCommand } from "./commands.ts";
import type { Message, Part } from "./host.ts";
import { isRow, reportOf } from "./rows.ts";

/** A message as the engine gets it: without file data, signatures, response bodies and what only the UI shows. */
export function toEntry(message: Message): unknown {
  const { info } = message;
  // A row without a report is still open, or gave way to a fall-back.
  const parts = isCommand(message) ? [] : message.parts.filter((part) => !isRow(part) || reportOf(part));
  const said = parts.flatMap(slim);
  if (info.role === "user") return { info: { ...info, summary: undefined, system: undefined }, parts: said };
  const error = info.error && { name: info.error.name, data: { message: info.error.data.message } };
  return { info: { ...info, error }, parts: said };
}

function slim(part: Part): object[] {
  switch (part.type) {
    case "text":
      // The host adds its reminders to one request at a time.
      return part.synthetic && part.text.startsWith("<system-reminder>") ? [] : [{ ...part, metadata: undefined }];
    case "reasoning": {
      const { anthropic, bedrock, bursar } = part.metadata ?? {};
      const signed = (anthropic ?? bedrock)?.signature;
      return signed ? [{ type: part.type, metadata: { anthropic: { signature: "" }, bursar } }] : [];
    }
    case "tool": {
      const { metadata: { bursar, exit, interrupted, output } = {}, attachments, time } = part.state;
      const state = {
        ...part.state,
        metadata: { bursar, exit, interrupted, output: interrupted && output },
        attachments: attachments?.map(({ mime }) => ({ mime })),
        time: { ...time },
      };
      return [{ ...part, state, metadata: undefined }];
    }
    case "file":
      return [];
    default:
      return [part];
  }
}
