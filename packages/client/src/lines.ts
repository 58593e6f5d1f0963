import type { Readable } from "node:stream";
import type { Request } from "./protocol.generated.ts";

/** Entry by entry: as one string, a long session takes three times as long to encode. */
export function requestLine({ sync, ...request }: Request): Buffer {
  if (!sync) return Buffer.from(`${JSON.stringify(request)}\n`);
  const { entries, ...rest } = sync;
  const end = "]}}";
  const start = JSON.stringify({ ...request, sync: { ...rest, entries: [] } }).slice(0, -end.length);
  const middle = entries.map((entry, at) => Buffer.from(`${at > 0 ? "," : ""}${JSON.stringify(entry)}`));
  return Buffer.concat([Buffer.from(start), ...middle, Buffer.from(`${end}\n`)]);
}

/** Splits on LF alone: `readline` also splits on U+2028, which JSON strings may hold. */
export function readLines(stream: Readable, onLine: (line: string) => void): void {
  let open = "";
  stream.setEncoding("utf8");
  stream.on("data", (chunk: string) => {
    const pieces = chunk.split("\n");
    const rest = pieces.pop() ?? "";
    for (const piece of pieces) {
      onLine(open + piece);
      open = "";
    }
    open += rest;
  });
}
