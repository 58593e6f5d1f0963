import { type AppliedEffect, Edits, type Replacement, type SavedEdits, type Sync } from "@bursar/client";
import type { RequestMessage, RequestPart } from "./api.ts";
import { History, type Note } from "./history.ts";
import type { Kept } from "./kept.ts";
import type { Project } from "./project.ts";
import { isNotice } from "./screen.ts";

export interface Changes {
  edits: SavedEdits;
  notes: Note[];
}

/** What the parent's model sees: the host's messages with bursar's changes. */
export class Conversation {
  readonly history: History;
  readonly #kept: Kept<Changes>;
  readonly #notes: Note[];
  #edits: Edits;

  constructor(project: Project, sessionID: string, kept: Kept<Changes>) {
    this.#kept = kept;
    this.#edits = new Edits(kept.value?.edits);
    this.#notes = kept.value?.notes ?? [];
    this.history = new History(project, sessionID, this.#notes);
  }

  async sync(afresh: boolean, withheld: Iterable<string>): Promise<Sync> {
    await this.history.update(afresh);
    const { reset, entries } = this.history.take(withheld);
    const { shown, droppedThinking } = this.#edits.report(reset);
    const current = shown.filter(({ id }) => this.history.has(id.split("/", 1).join()));
    return { reset, entries, shown: current, droppedThinking };
  }

  /** An edit that cannot be saved is not made. */
  async edit(effect: Extract<AppliedEffect, { type: "replace" | "dropThinking" }>): Promise<void> {
    this.#edits.apply(effect);
    await this.#save().catch((error) => {
      this.#edits = new Edits(this.#kept.value?.edits);
      throw error;
    });
  }

  /** Adds text after the last of `messages`, for this request and all later ones. */
  async addNote(messages: RequestMessage[], text: string): Promise<void> {
    const note = this.#noteAfter(messages, text);
    this.#notes.push(note);
    this.history.addNote(note);
    await this.#save();
  }

  /** Saves a note that counts only if the host dies before the next one is added. */
  saveFallbackNote(messages: RequestMessage[], text: string): Promise<void> {
    return this.#save([...this.#notes, this.#noteAfter(messages, text)]);
  }

  /** Needs nothing from the binary, so a pruned session still fits when that is dead. */
  show(messages: RequestMessage[]): RequestMessage[] {
    const notes = Map.groupBy(this.#notes, ({ after }) => after);
    const shown: RequestMessage[] = [];
    let key = "";
    for (const [index, message] of messages.entries()) {
      if (isNotice(message)) continue;
      // Results have no id: they follow their reply.
      if (message.role !== "tool") key = this.history.keyOf(message.id) ?? "";
      if (this.#edits.dropsThinking(key)) message.content = message.content.filter(({ type }) => type !== "reasoning");
      for (const part of message.content) {
        if (part.type === "tool-call" || part.type === "tool-result")
          replace(part, this.#edits.of(`${key}/${part.id}`));
      }
      if (message.content.length > 0) shown.push(message);
      if (!key || messages[index + 1]?.role === "tool") continue;
      for (const { text } of notes.get(key) ?? []) shown.push({ role: "user", content: [{ type: "text", text }] });
    }
    return shown;
  }

  #noteAfter(messages: RequestMessage[], text: string): Note {
    const last = messages.findLast((message) => this.history.keyOf(message.id) && !isNotice(message));
    return { after: this.history.keyOf(last?.id) ?? "", text };
  }

  #save(notes = this.#notes): Promise<void> {
    return this.#kept.save({ edits: this.#edits.save(), notes });
  }
}

function replace(part: RequestPart, replacement: Replacement | undefined): void {
  if (part.type === "tool-call" && replacement?.input) part.input = replacement.input;
  if (part.type !== "tool-result" || !replacement) return;
  part.result = { type: part.result?.type === "error" ? "error" : "text", value: replacement.text };
}
