import { type FlowEffect, find, type RunChild, type Session } from "@bursar/client";
import { childRunner, type Deliver, type Turn } from "./child.ts";
import type { Feed } from "./feed.ts";
import type { Message, ToolPart } from "./host.ts";
import { idsAfter } from "./messages.ts";
import type { Plugin } from "./plugin.ts";
import { closedRow, isRow, runningRow } from "./rows.ts";

/**
 * A child that the engine starts by itself, with its fall-backs, up to the report that the parent reads.
 * At a prompt the host runs the first child as a subtask. Any other runs while the parent's next request waits.
 */
export class Handover {
  readonly turn: Turn;
  readonly #plugin: Plugin;
  readonly #session: Session;
  readonly #effects: FlowEffect[];
  readonly #abort = new AbortController();
  /** The step that the rows stand on. */
  readonly #owner = Promise.withResolvers<Message | undefined>();
  readonly #rows: ToolPart[] = [];
  #failed = false;
  #subtaskRow: string | undefined;
  #outcome: Promise<FlowEffect[]> | undefined;
  #finished: Promise<ToolPart[]> | undefined;

  constructor(plugin: Plugin, session: Session, turn: Turn, effects: FlowEffect[]) {
    this.turn = turn;
    this.#plugin = plugin;
    this.#session = session;
    this.#effects = effects;
  }

  get started(): boolean {
    return this.#outcome !== undefined;
  }

  /** The host is about to run the subtask. Resolves to the child session that it should prompt. */
  startAsSubtask(rowId: string): Promise<string | undefined> {
    this.#subtaskRow = rowId;
    const child = Promise.withResolvers<string | undefined>();
    let taken = false;
    this.#start(async (id, label, prompt) => {
      if (taken) return this.#deliverOnRow(id, label, prompt);
      taken = true;
      child.resolve(id);
      await this.#owner.promise;
    }).then(() => child.resolve(undefined));
    return child.promise;
  }

  abort(): void {
    this.#abort.abort();
  }

  /** Call once the host's subtask, if there was one, is over. Resolves to the rows as they are now stored. */
  finish(feed: Feed, request: Message[]): Promise<ToolPart[]> {
    this.#finished ??= this.#finish(feed, request);
    return this.#finished;
  }

  async #finish(feed: Feed, request: Message[]): Promise<ToolPart[]> {
    const outcome = this.#outcome ?? this.#start((...child) => this.#deliverOnRow(...child));
    const owner = await this.#findOwner(request).catch((error: unknown) => {
      this.abort();
      this.#owner.resolve(undefined);
      throw error;
    });
    this.#rows.push(...(owner?.parts.filter(isRow).filter(({ id }) => id === this.#subtaskRow) ?? []));
    this.#owner.resolve(owner);
    const text = find(await outcome, "message")?.text;
    const report = text === undefined ? undefined : { text, failed: this.#failed };
    if (!owner) return [];
    if (this.#rows.length === 0 && !this.#abort.signal.aborted) this.#addRow(owner, "Note from bursar");
    const rows = this.#rows.map((row) => closedRow(row, row === this.#rows.at(-1) ? report : undefined));
    for (const row of rows) feed.addRow(owner.info, row);
    await Promise.all(rows.map((row) => this.#save(row)));
    return rows;
  }

  #start(deliver: Deliver): Promise<FlowEffect[]> {
    const runChild: RunChild = async (run) => {
      this.#failed = true;
      const result = await childRunner(this.#plugin, this.turn, deliver)(run);
      this.#failed = result.end.outcome !== "finished" || run.signal.aborted;
      return result;
    };
    this.#outcome = this.#session.delegate(this.#effects, runChild, this.#abort.signal);
    return this.#outcome;
  }

  /** Just after a compaction, the last step in the request is not the newest one. */
  async #findOwner(request: Message[]): Promise<Message | undefined> {
    const owns = ({ info, parts }: Message): boolean =>
      info.role === "assistant" &&
      (this.#subtaskRow ? parts.some(({ id }) => id === this.#subtaskRow) : !!info.finish && !info.error);
    return request.findLast(owns) ?? (await this.#plugin.api.recent(this.turn.prompt.sessionID, owns)).findLast(owns);
  }

  async #deliverOnRow(child: string, label: string, prompt: () => Promise<void>): Promise<void> {
    const owner = await this.#owner.promise;
    const row = owner && this.#addRow(owner, label, child);
    if (row) await this.#save(row);
    await prompt();
  }

  #addRow(owner: Message, label: string, child?: string): ToolPart | undefined {
    const last = this.#rows.at(-1) ?? owner.parts.at(-1);
    const row = last && runningRow(idsAfter(last), label, this.turn.prompt.agent, child);
    if (row) this.#rows.push(row);
    return row;
  }

  /** The request that is waiting gets the report even if it cannot be stored. */
  async #save(row: ToolPart): Promise<void> {
    await this.#plugin.api
      .savePart(row)
      .catch((error: Error) => this.#plugin.warnOnce(`A child's report could not be stored: ${error.message}`));
  }
}
