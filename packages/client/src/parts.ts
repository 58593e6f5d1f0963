import type { Request } from "./protocol.generated.ts";

export type Body = Omit<Request, "id">;

const ENTRIES_IN_A_PART = 128;

/**
 * Sends a long sync in parts. The binary reads one while the next is encoded, the host is never held up for long, and
 * V8 encodes small strings three times as fast as one of many megabytes.
 */
export async function sendInParts<T>(body: Body, send: (part: Body) => Promise<T>): Promise<T> {
  const { session, sync } = body;
  if (!sync || sync.entries.length <= ENTRIES_IN_A_PART) return send(body);
  // Only `open` says how the entries are read.
  const event = body.event.type === "open" ? body.event : ({ type: "refresh" } as const);
  let underWay: Promise<T> | undefined;
  for (let at = 0; at < sync.entries.length; at += ENTRIES_IN_A_PART) {
    const part = {
      run: sync.run,
      reset: sync.reset && at === 0,
      entries: sync.entries.slice(at, at + ENTRIES_IN_A_PART),
    };
    const earlier = underWay;
    underWay = send({ session, sync: part, event, more: true });
    // If the earlier part fails, nobody is left to wait for this one.
    underWay.catch(() => {});
    await earlier;
  }
  await underWay;
  return send({ ...body, sync: { ...sync, reset: false, entries: [] } });
}
