import type { Sync } from "@bursar/client";
import type { Api } from "./api.ts";
import { toEntry } from "./entries.ts";
import type { BusEvent, Info, Message, ToolPart } from "./host.ts";
import { compare } from "./messages.ts";

/** Passes each finished message of a session on once, and asks the host only for those that no request has shown. */
export class Feed {
  readonly #api: Api;
  readonly #id: string;
  #last: Info | undefined;
  #entries: unknown[] = [];
  #behind = false;
  #reset: boolean;

  /** With `after`, only the messages that follow it. */
  constructor(api: Api, sessionId: string, after?: Info) {
    this.#api = api;
    this.#id = sessionId;
    this.#last = after;
    this.#reset = !after;
  }

  observe({ type, properties }: BusEvent): void {
    if (type === "message.removed" || type === "message.part.removed") this.#reset = true;
    if (type === "message.updated") this.#behind ||= isDone(properties.info) && this.#isNew(properties.info);
    if (type === "message.part.updated" && properties.part.type === "tool") {
      const { time, metadata } = properties.part.state;
      // The host's own pruning.
      if (time?.compacted && !metadata?.bursar) this.#reset = true;
    }
  }

  /** The messages of a request, all of which are finished. */
  add(messages: Message[]): void {
    if (this.#reset) return;
    this.#behind = false;
    this.#advance(messages);
  }

  /** A row that was written onto `owner`, perhaps after that was passed on. */
  addRow(owner: Info, row: ToolPart): void {
    const { sessionID, time, agent } = owner;
    const info: Info = { role: "assistant", id: row.id, sessionID, time, agent };
    if (!this.#isNew(owner)) this.#entries.push(toEntry({ info, parts: [row] }));
  }

  async take(afresh = false): Promise<Sync> {
    const reset = afresh || this.#reset;
    if (reset || this.#behind) {
      this.#reset = this.#behind = false;
      const messages = await (reset ? this.#api.messages(this.#id) : this.#recent());
      if (reset) [this.#last, this.#entries] = [undefined, []];
      // What follows the last finished step may still be changing.
      this.#advance(messages.slice(0, messages.findLastIndex(({ info }) => isDone(info)) + 1));
    }
    return { reset, entries: this.#entries.splice(0) };
  }

  /** Everything that is left, once the session has stopped. */
  async drain(): Promise<unknown[]> {
    this.#advance(await this.#recent());
    return this.#entries.splice(0);
  }

  #recent(): Promise<Message[]> {
    return this.#api.recent(this.#id, ({ info }) => !this.#isNew(info));
  }

  #advance(messages: Message[]): void {
    for (const message of messages.filter(({ info }) => this.#isNew(info)).sort((a, b) => compare(a.info, b.info))) {
      this.#entries.push(toEntry(message));
      this.#last = message.info;
    }
  }

  #isNew(info: Info): boolean {
    return !this.#last || compare(info, this.#last) > 0;
  }
}

function isDone(info: Info): boolean {
  return info.role === "assistant" && info.time.completed !== undefined;
}
