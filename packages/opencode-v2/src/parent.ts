import { asTyped, type FlowEffect, find, LOST_REPORT, type RunChild, Session } from "@bursar/client";
import type { Attached, BusEvent, Hooks, ModelRequest, Prompt, RequestMessage, SessionInfo } from "./api.ts";
import { idOf } from "./catalogue.ts";
import { Child } from "./child.ts";
import { toProviderError } from "./entry.ts";
import { OpenCodeHost } from "./host.ts";
import type { Project } from "./project.ts";
import { isFromRun } from "./run-warnings.ts";
import { isNotice } from "./screen.ts";

const AT_ONCE = { retry: true, delay: 0 } as const;
const RUN_ENDS = ["session.execution.succeeded", "session.execution.failed", "session.execution.interrupted"];
const INFO_EVENTS = ["agent.selected", "permissions", "revert.staged", "revert.cleared", "revert.committed"].map(
  (name) => `session.${name}`,
);
export const PARENT_EVENTS = ["session.execution.started", ...RUN_ENDS, ...INFO_EVENTS, "session.model.selected"];

/** Turns the hooks and events of a user's session into the engine's events, and acts on the answers. */
export class Parent {
  readonly session: Session;
  readonly host: OpenCodeHost;
  readonly #project: Project;
  /** The answer to a prompt. The host cannot abort the prompt's hook, so a child waits for the request's. */
  #opening: { effects: FlowEffect[]; attached?: Attached } | undefined;
  #inTask = false;
  /** Counts the events that outdate `host.info`, so that it is read again only after one. */
  #infoChanges = 0;
  #infoReadAt: number | undefined;
  /** A request of this run has been prepared. */
  #requested = false;
  /** The model of the latest request, unless that was for a summary. */
  #stepModel: string | undefined;
  /** A step has ended, and the engine has not been told. */
  #stepped = false;
  /** Fires when the run ends, which stops its children. */
  #run = new AbortController();
  #queue: Promise<unknown> = Promise.resolve();

  static async load(project: Project, info: SessionInfo): Promise<Parent> {
    return new Parent(project, await OpenCodeHost.load(project, info));
  }

  private constructor(project: Project, host: OpenCodeHost) {
    this.#project = project;
    this.host = host;
    this.session = new Session(project.sidecar, host);
  }

  observe(event: BusEvent): void {
    const { type, data } = event;
    this.host.conversation.history.observe(event);
    if (type === "session.model.selected") this.host.info.model = data.model;
    if (INFO_EVENTS.includes(type)) this.#infoChanges++;
    if (type === "session.inbox.cancelled") this.host.waiting.delete(data.inboxID);
    if (type === "session.step.ended") this.#stepped = true;
    if (type === "session.execution.started") this.#startRun();
    if (RUN_ENDS.includes(type)) this.#endRun(type === "session.execution.interrupted");
  }

  async prompt({ messageID, prompt }: Hooks["prompt"]): Promise<void> {
    await this.#refresh();
    this.host.screen.isPlain = isFromRun(this.host.info, prompt);
    const { screen, info, waiting } = this.host;
    if (screen.running || info.revert) return void waiting.set(messageID, prompt);
    await this.#inOrder(async () => {
      // A prompt whose run ended before its first request must not take this turn over.
      if (waiting.size > 0) await this.host.conversation.history.update();
      for (const [id] of this.#delivered()) waiting.delete(id);
      if (!(await this.#startTask(prompt, "earlyPrompt"))) waiting.set(messageID, prompt);
    });
  }

  /** Whatever fails on the way, the request still gets the saved changes. */
  async request(request: ModelRequest): Promise<void> {
    this.#stepModel = idOf(request.model);
    await this.#inOrder(() => this.#beforeRequest(request));
    await this.show(request);
    await this.host.applyLevel(request);
  }

  /** Gives a request of any kind the conversation as the parent sees it. */
  async show(request: ModelRequest): Promise<void> {
    const { conversation } = this.host;
    await conversation.history.update().catch((error) => this.session.fail(error));
    request.messages = conversation.show(request.messages);
  }

  /** The parent has finished. Input added here continues the same run. */
  idle(): Promise<void> {
    return this.#inOrder(async () => {
      if (!(await this.#joinRun())) return;
      const text = await this.#report(await this.#endStep(false));
      if (text) await this.#project.api.session.synthetic({ sessionID: this.host.id, text, resume: false });
      else await this.#endTask(false);
    });
  }

  async retry(retry: Hooks["retry"]): Promise<void> {
    await this.#project.bus.caughtUp();
    // The host repeats a step on the session's present model, but a summary on the model that failed.
    const isStep = idOf(retry.model) === this.#stepModel;
    if (idOf(retry.model) !== (await this.host.state()).model) {
      if (isStep) retry.decision = AT_ONCE;
      return;
    }
    const effects = await this.session.send({ type: "providerError", ...toProviderError(retry.error) });
    if (find(effects, "retry")) retry.decision = isStep ? AT_ONCE : { retry: false };
    if (find(effects, "giveUp")) retry.decision = { retry: false };
  }

  async compaction(request: Hooks["compaction"]): Promise<void> {
    this.#stepModel = undefined;
    await this.#inOrder(async () => {
      if (!(await this.#joinRun())) return;
      await this.host.conversation.history.update();
      await this.#startDelivered();
      // A checkpoint is text, and would replace a prompt's pictures before the model has seen them.
      if (this.#opening?.attached?.files?.length) return;
      const summary = find(await this.session.send({ type: "hostCompaction" }), "checkpoint")?.text;
      // The checkpoint holds the tail whole. The host's own would repeat it, cut without a marker.
      if (summary) request.result = { summary, metadata: { keepID: null } };
    });
    await this.show(request);
  }

  async command(name: string, args: string): Promise<void> {
    await this.#refresh().catch((error) => this.session.fail(error));
    await this.host.screen.show(await this.session.command(name, args));
  }

  async tool(name: string, input: unknown, signal: AbortSignal): Promise<{ text: string; isError: boolean }> {
    return this.session.tool(name, input, this.#runChild(), signal);
  }

  /** Stops the children too. Contract: never rejects. */
  async close(deleted = false): Promise<void> {
    this.#run.abort();
    await this.#queue;
    if (deleted) this.host.conversation.history.forget();
    await this.session.close(deleted);
  }

  async #beforeRequest({ messages, model, sessionID }: ModelRequest): Promise<void> {
    const { conversation } = this.host;
    if (!(await this.#joinRun())) return;
    const isFirst = !this.#requested;
    this.#requested = true;
    this.host.info.model ??= model;
    await conversation.history.update();
    if (isFirst && this.#hasOnlyNotices(messages)) {
      await this.#project.api.session.interrupt({ sessionID });
      return;
    }
    if (isFirst && !this.#inTask) await this.session.open();
    await this.#startDelivered();
    const { effects, attached } = this.#opening ?? { effects: await this.#endStep(true) };
    if (find(effects, "startChild")) await conversation.saveFallbackNote(messages, LOST_REPORT).catch(() => {});
    this.#opening = undefined;
    const text = await this.#report(effects, attached);
    if (text) await conversation.addNote(messages, text);
  }

  /** Starts a task on the newest waiting prompt that the host has taken up. */
  async #startDelivered(): Promise<void> {
    const delivered = this.#delivered();
    const prompt = delivered.at(-1)?.[1];
    if (prompt) await this.#startTask(prompt, "prompt");
    for (const [id] of delivered) this.host.waiting.delete(id);
  }

  #delivered(): [string, Prompt][] {
    const { conversation, waiting } = this.host;
    return [...waiting].filter(([id]) => conversation.history.keyOf(id));
  }

  /** A manual compaction wakes the session, which then takes the lines in its inbox for a prompt. */
  #hasOnlyNotices(messages: RequestMessage[]): boolean {
    const spoken = ({ role }: RequestMessage) => role !== "system";
    const last = messages.findLast((message) => spoken(message) && !isNotice(message));
    const isCheckpoint = this.host.conversation.history.keyOf(last?.id)?.startsWith("compaction");
    return last !== messages.findLast(spoken) && (!last || last.role === "assistant" || isCheckpoint === true);
  }

  /** False if the engine leaves it until the turn has begun. */
  async #startTask({ text, files, skills }: Prompt, type: "prompt" | "earlyPrompt"): Promise<boolean> {
    await this.#endTask(false);
    this.#stepped = false;
    const effects = await this.session.send({ type, text: asTyped(text) });
    this.#inTask = !find(effects, "wait");
    if (this.#inTask) this.#opening = { effects, attached: { files, skills } };
    return this.#inTask;
  }

  async #endStep(continues: boolean): Promise<FlowEffect[]> {
    if (!this.#stepped) return [];
    this.#stepped = false;
    return this.session.send({ type: "stepEnd", continues });
  }

  async #endTask(aborted: boolean): Promise<void> {
    if (!this.#inTask) return;
    this.#inTask = false;
    // A child that no request came for never starts, and the engine must hear of that.
    await this.session.delegate(this.#opening?.effects ?? [], this.#runChild(), AbortSignal.abort());
    this.#opening = undefined;
    await this.session.send({ type: "taskEnd", aborted });
  }

  #startRun(): void {
    this.#run = new AbortController();
    this.host.screen.running = true;
  }

  /** For the hooks of a run, which may be the first sign of it. False if it has been aborted since. */
  async #joinRun(): Promise<boolean> {
    await this.#project.bus.caughtUp();
    this.host.screen.running = !this.#run.signal.aborted;
    return this.host.screen.running;
  }

  #endRun(aborted: boolean): void {
    const { screen } = this.host;
    this.#run.abort();
    if (aborted) this.session.cancel();
    this.#requested = this.#stepped = screen.running = false;
    void this.#inOrder(async () => {
      await this.#endTask(aborted);
      if (!screen.running) await screen.release();
    });
  }

  /** Runs the child that `effects` start, if any. Returns what the parent should read. */
  async #report(effects: FlowEffect[], attached?: Attached): Promise<string | undefined> {
    return find(await this.session.delegate(effects, this.#runChild(attached), this.#run.signal), "message")?.text;
  }

  #runChild(attached?: Attached): RunChild {
    return (run) => new Child(this.#project, this, run).run(attached);
  }

  async #refresh(): Promise<void> {
    await this.#project.bus.caughtUp();
    if (this.#infoReadAt === this.#infoChanges) return;
    const changes = this.#infoChanges;
    this.host.info = await this.#project.api.session.get({ sessionID: this.host.id });
    // A session with no model of its own follows the default, which may change.
    if (this.host.info.model) this.#infoReadAt = changes;
  }

  /** An abort leaves a hook running, so the next one waits for it. Contract: never rejects. */
  #inOrder(work: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(work).catch((error) => this.session.fail(error));
    this.#queue = done;
    return done;
  }
}
