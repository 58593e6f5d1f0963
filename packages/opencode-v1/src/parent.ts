import { asTyped, type FlowEffect, find, type ProviderError, Session } from "@bursar/client";
import { Bridge } from "./bridge.ts";
import type { Turn } from "./child.ts";
import { answerWith, layOut } from "./commands.ts";
import { Compaction } from "./compaction.ts";
import { fromError, fromRetry, isFinal } from "./errors.ts";
import { Handover } from "./handover.ts";
import type { AssistantInfo, BusEvent, Command, Draft, Message, Part, SessionInfo, UserInfo } from "./host.ts";
import { addPart, marksOf, ownWords } from "./messages.ts";
import type { Plugin } from "./plugin.ts";
import { mark } from "./request.ts";
import { ROW_PROMPT } from "./rows.ts";
import { hideFromRun, hideMarkFromRun } from "./run.ts";

/** A server may live for weeks; the engine reads a session again when it is next used. */
const RELEASE_AFTER_MS = 30 * 60_000;

/** Turns the hooks and events of one parent session into the engine's events. */
export class Parent {
  readonly bridge: Bridge;
  readonly session: Session;
  readonly compaction: Compaction;
  /** After a failed request, bursar has started a task again or given it up. */
  failedOver = false;
  readonly #plugin: Plugin;
  #handovers: Handover[] = [];
  /** Work that events set off. Hooks wait for it, so that the engine hears of things in order. */
  #background: Promise<unknown> = Promise.resolve();
  /** Set while the host is busy. */
  #idle: PromiseWithResolvers<void> | undefined;
  #release: NodeJS.Timeout | undefined;
  #inTask = false;
  /** A request has gone out whose end the engine has not heard of. */
  #inStep = false;
  #lastStep: AssistantInfo | undefined;
  /** A prompt that the host has yet to start on. */
  #waiting: string | undefined;
  /** The host goes idle before a failed request is sent again, but the task goes on. */
  #retrying = false;
  /** How many failed requests the engine has yet to decide on. */
  #undecided = 0;
  #idleHidden = false;

  constructor(plugin: Plugin, info: SessionInfo) {
    this.#plugin = plugin;
    this.bridge = new Bridge(plugin, info);
    this.session = new Session(plugin.sidecar, this.bridge);
    this.compaction = new Compaction(plugin.api, info.id);
  }

  get answered(): boolean {
    const last = this.#lastStep;
    return last?.finish !== undefined && last.finish !== "tool-calls" && !last.error;
  }

  /** Queued into a running task, a command would end that on the wrong model. So it answers at once, and waits. */
  async beforeCommand(command: Command): Promise<void> {
    if (!this.#idle) return;
    command.answer = await this.session.command(command.name, command.arguments);
    await this.#plugin.notices.show(command.answer, false);
    while (this.#idle || this.#retrying) await (this.#idle?.promise ?? new Promise((go) => setTimeout(go, 100)));
  }

  async receive(draft: Draft): Promise<void> {
    await this.#background;
    const { message } = draft;
    const { command, retry } = marksOf(draft) ?? {};
    const text = ownWords(draft);
    if (text || command) await this.bridge.observe(message);
    if (command) {
      const answer = command.answer ?? (await this.session.command(command.name, command.arguments));
      return answerWith(draft, layOut(command, answer));
    }
    if (retry) {
      const { tools, system, format } = this.bridge.prompt ?? {};
      Object.assign(message, { tools, system, format });
      [this.#retrying, this.#waiting] = [false, message.id];
    }
    this.bridge.prompt = message;
    this.compaction.noteProgress();
    if (text) {
      [this.#inTask, this.#inStep, this.#waiting] = [true, false, message.id];
      this.#steer(draft, await this.session.send({ type: "prompt", text: asTyped(text) }));
    } else {
      await this.session.open();
    }
    this.bridge.applyModel(message);
  }

  /** Resolves to the child session that the host should prompt for this row. */
  async startSubtask(rowId: string): Promise<string | undefined> {
    // Of several waiting subtasks, the host runs the newest.
    const newest = this.#handovers.findLast((handover) => !handover.started);
    await this.#finishHandovers((handover) => handover.started);
    [this.#waiting, this.#lastStep] = [undefined, undefined];
    return newest?.startAsSubtask(rowId);
  }

  async beforeRequest(messages: Message[], prompt: UserInfo): Promise<void> {
    await this.#background;
    this.bridge.prompt = prompt;
    this.#inTask = true;
    if (this.#waiting === prompt.id) this.#waiting = undefined;
    await this.compaction.finish(messages);
    this.bridge.feed.add(messages);
    if (this.#inStep) {
      this.#inStep = false;
      const effects = await this.session.send({ type: "stepEnd", continues: true });
      const steers = find(effects, "startChild") ?? find(effects, "message");
      if (steers) this.#handovers.push(new Handover(this.#plugin, this.session, this.turn(prompt), effects));
    }
    for (const row of await this.#finishHandovers(({ turn }) => turn.prompt.id !== this.#waiting, messages)) {
      const owner = messages.find(({ info }) => info.id === row.messageID);
      if (owner) owner.parts = [...owner.parts.filter(({ id }) => id !== row.id), row];
    }
    this.#inStep = this.#inTask;
    void this.bridge.save();
  }

  /** Edits are stored before the first request that shows them. If that fails, they hold until the host stops. */
  async markEdits(messages: Message[]): Promise<void> {
    const save = (part: Part) => this.#plugin.api.savePart(part);
    await Promise.all(mark(messages, this.bridge.edits).map(save)).catch((error: Error) =>
      this.#plugin.warnOnce(`Output that is set aside will be back after a restart: ${error.message}`),
    );
  }

  turn(prompt: UserInfo): Turn {
    return { prompt, tools: this.bridge.tools ?? [] };
  }

  observe(event: BusEvent): void {
    this.bridge.feed.observe(event);
    const { type, properties } = event;
    if (type === "session.updated") this.bridge.rules = properties.info.permission ?? [];
    if (type === "message.updated" && properties.info.role === "assistant") this.#lastStep = properties.info;
    if (type === "message.part.updated" && properties.part.type === "tool") this.compaction.noteProgress();
    if (type === "message.part.updated") hideMarkFromRun(event);
    if (type === "session.error" && isFinal(properties.error)) this.#providerError(fromError(properties.error));
    if (type !== "session.status") return;
    const { status } = properties;
    clearTimeout(this.#release);
    if (status.type === "retry") this.#providerError(fromRetry(status));
    this.#idleHidden = status.type === "idle" && (this.#undecided > 0 || this.#retrying) && hideFromRun(event);
    if (status.type !== "idle") this.#idle ??= Promise.withResolvers();
    else this.#wentIdle();
  }

  async close(deleted = false): Promise<void> {
    clearTimeout(this.#release);
    this.bridge.deleted = deleted;
    for (const handover of this.#handovers) handover.abort();
    await this.#background;
    await this.bridge.save();
    await this.session.close(deleted);
  }

  #steer(draft: Draft, effects: FlowEffect[]): void {
    const attachments = draft.parts.filter((part) => part.type === "file" || (part.type === "text" && part.synthetic));
    const hint = find(effects, "message");
    if (hint) addPart(draft, { type: "text", text: hint.text, synthetic: true });
    const start = find(effects, "startChild");
    if (!start) return;
    addPart(draft, { type: "subtask", agent: draft.message.agent, description: start.label, prompt: ROW_PROMPT });
    this.#handovers.push(
      new Handover(this.#plugin, this.session, { ...this.turn(draft.message), attachments }, effects),
    );
  }

  async #finishHandovers(isDue: (handover: Handover) => boolean, request: Message[] = []): Promise<Part[]> {
    const rows: Part[] = [];
    for (const handover of this.#handovers.filter(isDue)) {
      const forget = (): void => {
        this.#handovers = this.#handovers.filter((other) => other !== handover);
      };
      rows.push(...(await handover.finish(this.bridge.feed, request).finally(forget)));
    }
    return rows;
  }

  #providerError(error: ProviderError): void {
    const { id, prompt } = this.bridge;
    if (!this.#inStep || !prompt) return;
    this.#undecided++;
    this.#later(async () => {
      const effects = await this.session.send({ type: "providerError", ...error });
      this.#undecided--;
      this.failedOver ||= Boolean(find(effects, "retry") ?? find(effects, "giveUp"));
      if (find(effects, "retry")) await this.#retry(prompt);
      // On an idle session, an abort only says so again.
      else if (find(effects, "giveUp") || this.#idleHidden) await this.#plugin.api.abort(id);
    });
  }

  /** The host cannot change a request's model, so a retry ends the run and starts another with an empty message. */
  async #retry({ sessionID, agent }: UserInfo): Promise<void> {
    const { api } = this.#plugin;
    const parts = [{ type: "text", text: "", synthetic: true, ignored: true, metadata: { bursar: { retry: true } } }];
    const giveUp = async (fault: unknown): Promise<void> => {
      this.#retrying = false;
      await this.session.fail(fault);
      if (this.#idleHidden) await api.abort(sessionID).catch(() => {});
    };
    [this.#retrying, this.#inStep] = [true, false];
    const send = (): void => {
      // Its answer comes when the turn is over, and the turn's hooks wait for this method.
      api.call("POST", `/session/${sessionID}/message`, { ...this.bridge.ownChoice(), agent, parts }).catch(giveUp);
    };
    await api.abort(sessionID).then(send, giveUp);
  }

  #wentIdle(): void {
    const [last, answered] = [this.#lastStep, this.answered];
    this.#idle?.resolve();
    this.#idle = undefined;
    this.#release = setTimeout(() => void this.close(), RELEASE_AFTER_MS).unref();
    // A prompt that came in as the last task ended starts the host again.
    if (this.#waiting && answered) return;
    if (!answered) this.session.cancel();
    for (const handover of this.#handovers) handover.abort();
    this.#later(async () => {
      await this.compaction.finish();
      await this.#finishHandovers(() => true);
      if (!this.#inTask || this.#retrying) return;
      const stepped = this.#inStep && answered;
      [this.#inTask, this.#inStep, this.#waiting] = [false, false, undefined];
      if (stepped) await this.session.send({ type: "stepEnd", continues: false });
      await this.session.send({ type: "taskEnd", aborted: !answered && !isFinal(last?.error) });
      void this.bridge.save();
    });
  }

  #later(work: () => Promise<void>): void {
    this.#background = this.#background.then(work).catch((error: unknown) => this.session.fail(error));
  }
}
