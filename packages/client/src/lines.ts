import type { Readable } from "node:stream";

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
