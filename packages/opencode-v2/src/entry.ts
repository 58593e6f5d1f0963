import type { ProviderError } from "@bursar/client";
import type { Failure, Stored } from "./api.ts";

interface Part {
  type: string;
  native?: { signature?: string };
  state?: { content?: { text?: string; mime?: string }[]; metadata?: { exit?: number } };
}

const TEXT_TYPES = ["text/plain", "application/x-directory"];

/** A stored message for the binary: without pictures, thinking, signatures or tools' private data. */
export function toEntry({ files, native: _, content, ...message }: Stored, id = message.id): object {
  return {
    ...message,
    id,
    files: Array.isArray(files) ? files.map(textOnly) : undefined,
    content: Array.isArray(content) ? content.map(lighten) : undefined,
  };
}

function textOnly({ name, mime, data }: { name?: string; mime: string; data?: string }): object {
  return { name, mime, data: TEXT_TYPES.includes(mime) ? data : undefined };
}

function lighten({ native, state, ...part }: Part): object {
  if (part.type === "reasoning") return { type: part.type, native: { signature: native?.signature && "-" } };
  const content = state?.content?.map(({ text, mime }) => ({ text, mime }));
  return { ...part, state: state && { ...state, content, metadata: { exit: state.metadata?.exit } } };
}

export function toProviderError({ type, message, response, status, retryAfterMs }: Failure): ProviderError {
  return {
    message: [type, message, response?.body].filter(Boolean).join("\n"),
    status,
    retryAfterSeconds: retryAfterMs && retryAfterMs / 1000,
  };
}
