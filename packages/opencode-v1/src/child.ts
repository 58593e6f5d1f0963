import type { ChildEnd, ChildRun, ProviderError, RunChild } from "@bursar/client";
import { ApiError } from "./api.ts";
import { modelRef } from "./catalogue.ts";
import { fromError, fromRetry, isFinal } from "./errors.ts";
import { Feed } from "./feed.ts";
import type { AssistantInfo, BusEvent, Draft, Message, Part, Rule, SessionInfo, UserInfo } from "./host.ts";
import { addPart } from "./messages.ts";
import type { Plugin } from "./plugin.ts";
import { childRules, sameRules } from "./rights.ts";
import { ROW_PROMPT } from "./rows.ts";

/** The parent's turn, whose agent and settings its children share. */
export interface Turn {
  prompt: UserInfo;
  /** Those of bursar's tools that the parent has. */
  tools: string[];
  /** The files and pictures of a prompt that the child is to answer, as the host has already read them. */
  attachments?: Part[];
}

/** Gets a child's session prompted and resolves when that is over. `prompt` does so through the API. */
export type Deliver = (id: string, label: string, prompt: () => Promise<void>) => Promise<void>;

export function childRunner(
  plugin: Plugin,
  turn: Turn,
  deliver: Deliver = (_id, _label, prompt) => prompt(),
): RunChild {
  return async (run) => {
    if (run.signal.aborted) return { end: { outcome: "aborted", child: run.start.resume ?? undefined }, entries: [] };
    const id = await sessionFor(plugin, turn, run);
    return id ? new Child(plugin, turn, run, id).work(deliver) : { end: { outcome: "lost" }, entries: [] };
  };
}

/** A child counts as lost if it is deleted, or if its rights are no longer its parent's. */
async function sessionFor({ api, config }: Plugin, { prompt }: Turn, { start }: ChildRun): Promise<string | undefined> {
  const parentID = prompt.sessionID;
  const permission: Rule[] = childRules((await api.session(parentID)).permission ?? [], config);
  if (!start.resume) {
    const title = `${start.label} (@bursar subagent)`;
    return (await api.call<SessionInfo>("POST", "/session", { parentID, title, permission })).id;
  }
  const child = await api.session(start.resume).catch((error: unknown) => {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  });
  return child?.parentID === parentID && sameRules(child.permission ?? [], permission) ? child.id : undefined;
}

/** One run of a child session. */
export class Child {
  readonly turn: Turn;
  readonly #plugin: Plugin;
  readonly #run: ChildRun;
  readonly #id: string;
  /** Permission requests that were refused or are still open, by id. */
  readonly #blocked = new Map<string, { call: string; open: boolean }>();
  #feed: Feed | undefined;
  #lastStep: AssistantInfo | undefined;
  #error: ProviderError | undefined;
  #idle: PromiseWithResolvers<void> | undefined;

  constructor(plugin: Plugin, turn: Turn, run: ChildRun, id: string) {
    this.turn = turn;
    this.#plugin = plugin;
    this.#run = run;
    this.#id = id;
  }

  async work(deliver: Deliver): ReturnType<RunChild> {
    const stop = (): void => void this.#stop().catch(() => {});
    this.#plugin.children.set(this.#id, this);
    this.#run.signal.addEventListener("abort", stop);
    try {
      await deliver(this.#id, this.#run.start.label, () => this.#prompt());
      await this.#idle?.promise;
      const entries = (await this.#feed?.drain()) ?? [];
      const blocked = [...this.#blocked.values()].map(({ call }) => call);
      return { end: { child: this.#id, blocked, ...this.#outcome() }, entries };
    } finally {
      this.#run.signal.removeEventListener("abort", stop);
      this.#plugin.children.delete(this.#id);
    }
  }

  /** Puts the hand-over in the place of the row's prompt. Here the host expands nothing in it. */
  receive(draft: Draft): void {
    const { message, parts } = draft;
    const [part] = parts;
    if (part?.type !== "text" || part.text !== ROW_PROMPT) return;
    const { prompt, model, level } = this.#run.start;
    const { agent, system, tools } = this.turn.prompt;
    part.text = prompt;
    for (const { id, sessionID, messageID, ...attached } of this.turn.attachments ?? []) addPart(draft, attached);
    Object.assign(message, { agent, system, tools, model: { ...modelRef(model), variant: level ?? undefined } });
    this.#feed = new Feed(this.#plugin.api, this.#id, message);
  }

  async beforeRequest(messages: Message[]): Promise<void> {
    this.#feed?.add(messages);
    const entries = (await this.#feed?.take())?.entries ?? [];
    if (entries.length > 0) await this.#run.step(entries);
    if (this.#run.signal.aborted) await this.#stop();
  }

  async observe({ type, properties }: BusEvent): Promise<void> {
    this.#run.touch();
    switch (type) {
      case "message.updated":
        if (properties.info.role === "assistant") this.#lastStep = properties.info;
        return;
      case "session.error":
        if (isFinal(properties.error)) this.#error ??= fromError(properties.error);
        return;
      case "permission.asked": {
        const call = `${properties.permission} ${properties.patterns.join(", ")}`;
        this.#blocked.set(properties.id, { call, open: true });
        return;
      }
      case "permission.replied": {
        const request = this.#blocked.get(properties.requestID);
        if (request && properties.reply === "reject") request.open = false;
        else this.#blocked.delete(properties.requestID);
        return;
      }
      case "session.status":
        if (properties.status.type === "idle") this.#idle?.resolve();
        else this.#idle ??= Promise.withResolvers();
        if (properties.status.type === "retry") await this.#run.retrying(fromRetry(properties.status));
    }
  }

  async #prompt(): Promise<void> {
    const body = { agent: this.turn.prompt.agent, model: modelRef(this.#run.start.model) };
    const parts = [{ type: "text", text: ROW_PROMPT }];
    await this.#plugin.api.call("POST", `/session/${this.#id}/message`, { ...body, parts }).catch((error: Error) => {
      this.#error ??= { message: error.message };
    });
  }

  /** An abort alone would leave the child's questions on the user's screen. */
  async #stop(): Promise<void> {
    const { api } = this.#plugin;
    const [question] = [...this.#blocked].find(([, { open }]) => open) ?? [];
    // Refusing one refuses them all. It fails only if the user has just answered.
    if (question) await api.call("POST", `/permission/${question}/reply`, { reply: "reject" }).catch(() => {});
    await api.abort(this.#id);
  }

  #outcome(): ChildEnd {
    const last = this.#lastStep;
    if (this.#error) return { outcome: "failed", error: this.#error };
    if (!last) return { outcome: "failed", error: { message: "OpenCode did not start it" } };
    if (last.error && last.error.name !== "MessageAbortedError")
      return { outcome: "failed", error: fromError(last.error) };
    // An abort between two tries of a request leaves no error.
    if (last.error || !last.finish) return { outcome: "aborted" };
    const refused = last.finish === "tool-calls" && this.#blocked.size > 0;
    return refused ? { outcome: "failed", error: { message: "a permission was refused" } } : { outcome: "finished" };
  }
}
