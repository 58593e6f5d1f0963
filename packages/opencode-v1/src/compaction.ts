import { find, type Session } from "@bursar/client";
import type { Api } from "./api.ts";
import type { Message } from "./host.ts";
import { idsAfter, isCompaction } from "./messages.ts";

/** What `experimental.session.compacting` may set. The host reads it only after it has shown the history. */
export interface CompactionOptions {
  prompt?: string;
}

/** The host takes no ready summary. So the model gets a trivial question, and the checkpoint replaces its answer. */
export class Compaction {
  /** The host has gone on after a compaction, and neither a prompt nor a tool call has come since. */
  #wentOn = false;
  readonly #api: Api;
  readonly #id: string;
  #announced: CompactionOptions | undefined;
  #checkpoint: { text: string; written: boolean } | undefined;

  constructor(api: Api, sessionId: string) {
    this.#api = api;
    this.#id = sessionId;
  }

  /** The next messages that the host shows are the history to summarise, and not a request. */
  get isAnnounced(): boolean {
    return this.#announced !== undefined;
  }

  /** With nothing, it ends an announcement whose history was empty. */
  announce(options?: CompactionOptions): void {
    this.#announced = options;
  }

  /** Leaves the host's own summary to run, unless the engine has a checkpoint. */
  async offer(head: Message[], session: Session): Promise<void> {
    const options = this.#announced;
    this.#announced = undefined;
    const endsHead = ({ info }: Message): boolean => info.id === head.at(-1)?.info.id;
    const recent = await this.#api.recent(this.#id, endsHead);
    const last = recent.at(-1);
    // The host repeats a failed summary in answer to the next prompt, where it takes the place of nothing.
    if (!last || !isCompaction(last)) return;
    const keepFrom = tailStart(recent.slice(recent.findIndex(endsHead) + 1));
    const effects = await session.send({ type: "hostCompaction", keepFrom });
    const text = find(effects, "checkpoint")?.text;
    if (text === undefined || !options) return;
    this.#checkpoint = { text, written: false };
    options.prompt = "The summary is written already. Reply with the word ok.";
    head.length = 0;
  }

  /** Where no compaction gets under the limit, the host would summarise and ask for an answer again without end. */
  mayGoOn(): boolean {
    const again = this.#wentOn;
    this.#wentOn = true;
    return !again;
  }

  noteProgress(): void {
    this.#wentOn = false;
  }

  rewrite(answer: { text: string }): void {
    if (!this.#checkpoint) return;
    answer.text = this.#checkpoint.written ? "" : this.#checkpoint.text;
    this.#checkpoint.written = true;
  }

  /** Call when the summary is over. A model that said nothing would otherwise leave the session an empty one. */
  async finish(request: Message[] = []): Promise<void> {
    const checkpoint = this.#checkpoint;
    this.#checkpoint = undefined;
    if (!checkpoint || checkpoint.written) return;
    const isSummary = ({ info }: Message): boolean => info.role === "assistant" && info.summary === true;
    const summary = request.find(isSummary) ?? (await this.#api.recent(this.#id, isSummary)).findLast(isSummary);
    const last = summary?.parts.at(-1);
    if (!summary || !last || (summary.info.role === "assistant" && summary.info.error)) return;
    const part = { ...idsAfter(last), type: "text", text: checkpoint.text } as const;
    summary.parts.push(part);
    await this.#api.savePart(part);
  }
}

/** The host does not say which tail it keeps, but that is the `rest` after the head. */
function tailStart(rest: Message[]): string | undefined {
  const tail = rest.filter((message) => !isCompaction(message));
  // After an overflow the last turn is in neither: the host sends its prompt again.
  const overflowed = rest.at(-1)?.parts.some((part) => part.type === "compaction" && part.overflow);
  const replayed = overflowed && tail.findLast(({ info }) => info.role === "user");
  return tail[0] === replayed ? undefined : tail[0]?.info.id;
}
