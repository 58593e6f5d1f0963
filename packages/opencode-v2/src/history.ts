import type { BusEvent, Stored } from "./api.ts";
import { toEntry } from "./entry.ts";
import type { Project } from "./project.ts";
import { STEP_EVENTS, Steps } from "./steps.ts";

/** These are rare, so their messages are read from the host and not rebuilt. */
const READ_AFTER = [
  "session.compaction.ended",
  "session.compaction.failed",
  "session.shell.ended",
  "session.skill.activated",
];
export const HISTORY_EVENTS = [
  ...STEP_EVENTS,
  ...READ_AFTER,
  "session.revert.committed",
  "session.inbox.enqueued",
  "session.inbox.delivered",
  "session.inbox.cancelled",
  "session.synthetic",
];

/** Text that the parent reads after the message with the key `after`, though the host does not store it. */
export interface Note {
  after: string;
  text: string;
}

/**
 * A parent's messages since the last compaction: read once, then followed by events.
 *
 * Each message gets a key from its type and time. A fork gives its copies new ids, but they keep their keys.
 */
export class History {
  readonly #project: Project;
  readonly #sessionID: string;
  readonly #notes: readonly Note[];
  readonly #steps = new Steps();
  readonly #inbox = new Map<string, BusEvent["data"]["item"]>();
  readonly #keys = new Map<string, string>();
  readonly #taken = new Set<string>();
  #arrived: Stored[] = [];
  #unsent: { key: string; entry: object }[] = [];
  #stale: false | "tail" | "all" = "all";
  #reset = false;
  #reading: Promise<void> | undefined;

  constructor(project: Project, sessionID: string, notes: readonly Note[]) {
    this.#project = project;
    this.#sessionID = sessionID;
    this.#notes = notes;
  }

  observe(event: BusEvent): void {
    const { type, data } = event;
    const time = { created: event.created };
    const reply = this.#steps.observe(event);
    const item = this.#inbox.get(data.inboxID);
    this.#inbox.delete(data.inboxID);
    if (reply) this.#arrived.push(reply);
    if (READ_AFTER.includes(type)) this.#stale ||= "tail";
    switch (type) {
      case "session.revert.committed":
        this.#stale = "all";
        break;
      case "session.synthetic":
        this.#arrived.push({ ...data, id: event.id.replace("evt_", "msg_"), type: "synthetic", time });
        break;
      case "session.inbox.enqueued":
        this.#inbox.set(data.inboxID, data.item);
        break;
      case "session.inbox.delivered":
        if (item?.payload.text === undefined) this.#stale ||= "tail";
        else this.#arrived.push({ ...item.payload, id: data.inboxID, type: item.type, time });
    }
  }

  /** Takes in what has been observed. With `afresh`, the next `take` starts from the beginning. */
  async update(afresh = false): Promise<void> {
    await this.#reading;
    if (afresh && !this.#reset) this.#stale = "all";
    if (this.#stale) {
      this.#reading ??= this.#read().finally(() => {
        this.#reading = undefined;
      });
      await this.#reading;
    }
    for (const message of this.#arrived.splice(0)) this.#add(message);
  }

  /** For a session that the host has deleted, and cannot read any more. */
  forget(): void {
    this.#stale = false;
    this.#clear();
  }

  keyOf(messageID: string | undefined): string | undefined {
    return this.#keys.get(messageID ?? "");
  }

  has(key: string): boolean {
    return this.#taken.has(key);
  }

  addNote({ after, text }: Note): void {
    const key = this.#newKey(`note after ${after}`);
    this.#unsent.push({ key, entry: { id: key, type: "synthetic", text } });
  }

  /** The entries that the binary has not had, up to the first of the messages `withheld`. */
  take(withheld: Iterable<string>): { reset: boolean; entries: object[] } {
    const keys = Array.from(withheld, (id) => this.keyOf(id));
    const end = this.#unsent.findIndex(({ key }) => keys.includes(key));
    const reset = this.#reset;
    this.#reset = false;
    return { reset, entries: this.#unsent.splice(0, end < 0 ? Infinity : end).map(({ entry }) => entry) };
  }

  async #read(): Promise<void> {
    const stale = this.#stale;
    this.#stale = false;
    this.#arrived = [];
    const messages = await this.#project.api.session.context({ sessionID: this.#sessionID }).catch((error) => {
      this.#stale = "all";
      throw error;
    });
    if (stale === "all") this.#clear();
    const notes = Map.groupBy(this.#notes, ({ after }) => after);
    for (const message of messages) {
      const isUnfinished = message.type === "assistant" ? !message.time.completed : message.status === "running";
      const key = isUnfinished ? undefined : this.#add(message);
      for (const note of (key && notes.get(key)) || []) this.addNote(note);
    }
  }

  #clear(): void {
    this.#keys.clear();
    this.#taken.clear();
    this.#unsent = [];
    this.#reset = true;
  }

  /** Returns the message's key, unless it was there already. */
  #add(message: Stored): string | undefined {
    if (this.#keys.has(message.id)) return undefined;
    const key = this.#newKey(`${message.type}-${message.time.created}`);
    this.#keys.set(message.id, key);
    this.#unsent.push({ key, entry: toEntry(message, key) });
    return key;
  }

  #newKey(wanted: string): string {
    let key = wanted;
    while (this.#taken.has(key)) key += "+";
    this.#taken.add(key);
    return key;
  }
}
