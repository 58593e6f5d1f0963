import type { Draft, Info, Message, Part, PartIds, UserInfo } from "./host.ts";

/** The host's order of messages. After a compaction, a request lists them in another. */
export function compare(a: Info, b: Info): number {
  return a.time.created - b.time.created || Number(a.id > b.id) - Number(a.id < b.id);
}

/** The message whose agent, model and tools a request runs with. */
export function latestPrompt(messages: Message[]): UserInfo | undefined {
  let latest: UserInfo | undefined;
  for (const { info } of messages) if (info.role === "user" && (!latest || compare(info, latest) > 0)) latest = info;
  return latest;
}

export function isCompaction({ info, parts }: Message): boolean {
  return info.role === "assistant" ? info.summary === true : parts.some((part) => part.type === "compaction");
}

/** Parts sort by id, so the part after `last` extends its id. */
export function idsAfter({ id, messageID, sessionID }: PartIds): PartIds {
  return { id: `${id}b`, messageID, sessionID };
}

type WithoutIds<P> = P extends PartIds ? Omit<P, keyof PartIds> : never;

/** A part that lacks any of its ids would fail the whole turn. */
export function addPart({ parts }: Draft, part: WithoutIds<Part>): void {
  const last = parts.at(-1);
  if (last) parts.push({ ...idsAfter(last), ...part });
}

export function ownWords({ parts }: Draft): string {
  const typed = parts.flatMap((part) => (part.type === "text" && !part.synthetic && !part.ignored ? part.text : []));
  return typed.join("\n");
}

export function marksOf({ parts }: Draft) {
  return parts.find((part) => part.type === "text")?.metadata?.bursar;
}
