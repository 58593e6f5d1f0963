import {
  type AppliedEffect,
  type Host,
  type HostState,
  type JevClient,
  type Model,
  namesTool,
  type Opening,
  type Sync,
} from "@bursar/client";
import type { ModelRef, ModelRequest, Prompt, Rule, SessionInfo } from "./api.ts";
import { idOf, levelOf, refOf } from "./catalogue.ts";
import { Conversation } from "./conversation.ts";
import { jevClient } from "./jev.ts";
import { Kept } from "./kept.ts";
import type { Project } from "./project.ts";
import { Screen } from "./screen.ts";

/** The variants whose changes the host writes into the conversation; `undefined` is the default one. */
const EFFORTS = [undefined, "none", "minimal", "low", "medium", "high", "xhigh", "max"];

/** One parent session, as the client sees it. */
export class OpenCodeHost implements Host {
  readonly id: string;
  readonly jev: JevClient;
  readonly screen: Screen;
  readonly conversation: Conversation;
  /** Prompts that the engine hears of only when the model is about to, by message id. */
  readonly waiting = new Map<string, Prompt>();
  info: SessionInfo;
  /** Those of bursar's tools that the model is offered. */
  tools: string[] = [];
  readonly #project: Project;
  /** The model and level that bursar last set. The host does not say who set them. */
  readonly #choice: Kept<ModelRef>;
  /** The level at which bursar left each model. */
  readonly #leftAt = new Map<string, string | undefined>();

  static async load(project: Project, info: SessionInfo): Promise<OpenCodeHost> {
    const conversation = new Conversation(project, info.id, await Kept.load(project.api, "conversation", info));
    return new OpenCodeHost(project, info, conversation, await Kept.load(project.api, "choice", info));
  }

  private constructor(project: Project, info: SessionInfo, conversation: Conversation, choice: Kept<ModelRef>) {
    this.id = info.id;
    this.jev = jevClient(project.api);
    this.screen = new Screen(project, info.id);
    this.conversation = conversation;
    this.info = info;
    this.#project = project;
    this.#choice = choice;
  }

  async opening(): Promise<Opening> {
    const { model, level } = await this.state();
    const own = this.#choice.value;
    // The terminal UI names a model for every session, picked or not.
    const modelChosen = model !== (own ? idOf(own) : (await this.#project.catalogue()).defaultModel);
    return {
      format: "opencode-v2",
      directory: this.#project.api.location.directory,
      saved: true,
      forkedFrom: this.info.fork?.sessionID,
      modelChosen,
      levelChosen: level !== (own && !modelChosen ? levelOf(own) : undefined),
    };
  }

  async catalogue(): Promise<Model[]> {
    return (await this.#project.catalogue()).models;
  }

  async state(): Promise<HostState> {
    const catalogue = await this.#project.catalogue();
    const { model: ref, agent: agentID, permissions = [] } = this.info;
    const model = ref ? idOf(ref) : catalogue.defaultModel;
    const agent = catalogue.agents.find(({ id }) => id === agentID) ?? catalogue.agents[0];
    return {
      model,
      level: ref && levelOf(ref),
      compactsAt: catalogue.compactsAt(model),
      canRecall: allows([...(agent?.permissions ?? []), ...permissions], "jev_recall"),
      canDropThinking: true,
    };
  }

  sync(afresh: boolean): Promise<Sync> {
    return this.conversation.sync(afresh, this.waiting.keys());
  }

  async apply(effect: AppliedEffect): Promise<void> {
    switch (effect.type) {
      case "ready":
        this.tools = effect.tools;
        return;
      case "notice":
        return this.screen.show(`bursar: ${effect.text}`, effect.warning);
      case "status":
        // The host's own footer has the model, the level and the children at work.
        return;
      case "setModel": {
        const { model, level } = await this.state();
        this.#leftAt.set(model, level);
        const wanted = this.#leftAt.has(effect.model) ? this.#leftAt.get(effect.model) : level;
        const exists = (await this.#project.catalogue()).settings(effect.model, wanted);
        return this.#switchTo(refOf(effect.model, exists && wanted));
      }
      case "setLevel":
        return this.#switchTo(refOf((await this.state()).model, effect.level));
      case "replace":
      case "dropThinking":
        return this.conversation.edit(effect);
    }
  }

  /**
   * The host has chosen this request's level already, and applies a switch from the next one on. So the request gets
   * the new options, and the same mark that the host will put here from then on, which keeps the cache.
   */
  async applyLevel(request: ModelRequest): Promise<void> {
    const now = this.info.model ?? request.model;
    const [effort, previous] = [levelOf(now), levelOf(request.model)];
    if (effort === previous || idOf(now) !== idOf(request.model)) return;
    const settings = (await this.#project.catalogue()).settings(idOf(now), effort);
    if (!settings) return;
    Object.assign(request.options, settings);
    if (EFFORTS.includes(effort) && EFFORTS.includes(previous)) {
      request.messages.push({ role: "system", content: [{ type: "effort", effort, previous }] });
    }
  }

  async #switchTo(model: ModelRef): Promise<void> {
    await this.#project.api.session.switchModel({ sessionID: this.id, model });
    this.info.model = model;
    await this.#choice.save(model);
  }
}

/** The last rule that matches decides. */
function allows(rules: Rule[], tool: string): boolean {
  return rules.findLast(({ action }) => namesTool(action, tool))?.effect !== "deny";
}
