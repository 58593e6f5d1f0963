import {
  type AppliedEffect,
  Edits,
  type Host,
  type HostState,
  type Model,
  type Opening,
  RECALL_TOOL,
  type Sync,
} from "@bursar/client";
import { modelId, modelRef } from "./catalogue.ts";
import { applyLevel, Choice, pickOf, type SavedChoice } from "./choice.ts";
import { COMMAND_MODEL } from "./commands.ts";
import { Feed } from "./feed.ts";
import type { HostModel, ModelRef, Rule, SessionInfo, UserInfo } from "./host.ts";
import type { Plugin } from "./plugin.ts";
import { offers } from "./rights.ts";

/** Kept in the session's `metadata.bursar`. The host copies that into a fork, and so tells where it came from. */
interface Saved {
  session: string;
  forkedFrom?: string;
  choice: SavedChoice;
}

const MODEL_FLAG = /^(-m|--model(=.*)?)$/;

/** One parent session as the engine sees and changes it. */
export class Bridge implements Host {
  readonly id: string;
  readonly feed: Feed;
  readonly edits = new Edits();
  /** Those of bursar's tools to offer. Nothing until the engine has answered. */
  tools: string[] | undefined;
  /** The prompt that the session works on. */
  prompt: UserInfo | undefined;
  rules: Rule[];
  deleted = false;
  readonly #plugin: Plugin;
  readonly #info: SessionInfo;
  readonly #choice: Choice;
  readonly #saved: Saved;
  #chosen = { modelChosen: false, levelChosen: false };
  #written: string | undefined;
  #writing: Promise<void> = Promise.resolve();

  constructor(plugin: Plugin, info: SessionInfo) {
    const saved = info.metadata?.bursar as Saved | undefined;
    const model = info.model && { ...info.model, modelID: info.model.id };
    this.id = info.id;
    this.feed = new Feed(plugin.api, info.id);
    this.rules = info.permission ?? [];
    this.#plugin = plugin;
    this.#info = info;
    this.#written = JSON.stringify(saved);
    this.#choice = new Choice(saved?.choice ?? { picked: model ? pickOf(model) : { model: "" }, overlay: {} });
    const forkedFrom = saved?.session === info.id ? saved.forkedFrom : saved?.session;
    this.#saved = { session: info.id, forkedFrom, choice: this.#choice.saved };
  }

  opening(): Opening {
    const { directory } = this.#info;
    return { format: "opencode-v1", directory, saved: true, forkedFrom: this.#saved.forkedFrom, ...this.#chosen };
  }

  async catalogue(): Promise<Model[]> {
    return (await this.#plugin.catalogue()).models;
  }

  async state(): Promise<HostState> {
    const catalogue = await this.#plugin.catalogue();
    const { model, level } = this.#choice.current(catalogue);
    const agent = await this.#plugin.agent(this.prompt?.agent ?? this.#info.agent);
    const permitted = offers([...(agent?.permission ?? []), ...this.rules], RECALL_TOOL);
    const canRecall = permitted && this.prompt?.tools?.[RECALL_TOOL] !== false;
    const compactsAt = catalogue.compactsAt(model, this.#plugin.config);
    const presetLevel = this.#plugin.remembered.levels[model];
    return { model, level, presetLevel, compactsAt, canRecall, canDropThinking: true };
  }

  async sync(afresh: boolean): Promise<Sync> {
    if (this.deleted) return { reset: false, entries: [] };
    const sync = await this.feed.take(afresh);
    return { ...sync, ...this.edits.report(sync.reset) };
  }

  async apply(effect: AppliedEffect): Promise<void> {
    const { overlay } = this.#choice.saved;
    if (effect.type === "ready") this.tools = effect.tools;
    else if (effect.type === "notice") await this.#plugin.notices.show(effect.text, effect.warning);
    else if (effect.type === "setModel") overlay.model = effect.model;
    else if (effect.type === "setLevel") overlay.level = effect.level;
    else if (effect.type === "replace" || effect.type === "dropThinking") this.edits.apply(effect);
    // A `status` has nowhere to go: only a plugin of the terminal UI can draw in it.
  }

  /** Takes the user's model and level from a message of theirs. */
  async observe(message: UserInfo): Promise<void> {
    const { config, remembered } = this.#plugin;
    const { picked, stored } = this.#choice.saved;
    const isCommandModel = (model: string): boolean => model === modelId(COMMAND_MODEL);
    let input = pickOf(message.model);
    // Listed as it must be, that model can be picked, and is the host's default where no other provider is configured.
    if (isCommandModel(input.model)) {
      const { firstModel } = await this.#plugin.catalogue();
      input = isCommandModel(picked.model) ? { model: firstModel } : picked;
    }
    this.#chosen = this.#choice.observe(input);
    const namesLevel = input.level !== undefined && input.level !== remembered.levels[input.model];
    if (this.#chosen.modelChosen) this.#chosen.levelChosen = namesLevel;
    // A first prompt can be compared only with what the host would have started on.
    if (!stored) {
      const usual = config.agent?.[message.agent]?.model ?? config.model ?? remembered.model ?? input.model;
      this.#chosen = { modelChosen: input.model !== usual, levelChosen: namesLevel };
    }
    this.#chosen.modelChosen ||= process.argv.some((argument) => MODEL_FLAG.test(argument));
  }

  /** For a message of bursar's own. The host saves what a message asks for as the session's choice. */
  ownChoice(): { model: ModelRef; variant?: string } {
    const { model, level } = this.#choice.saved.picked;
    return { model: modelRef(model), variant: level };
  }

  applyModel(message: UserInfo): void {
    const { picked, overlay } = this.#choice.saved;
    const model = (this.tools && overlay.model) || picked.model;
    this.#choice.applyModel(message, model, this.#plugin.remembered);
  }

  async applyLevel(options: object, model: HostModel, message: UserInfo): Promise<void> {
    if (this.tools) applyLevel(options, model, message, this.#choice.current(await this.#plugin.catalogue()).level);
  }

  /** Stores the choice if it has changed. Never rejects, so it need not be awaited. */
  save(): Promise<void> {
    const { api } = this.#plugin;
    const write = async (): Promise<void> => {
      const text = JSON.stringify(this.#saved);
      if (text === this.#written || !this.tools || this.deleted) return;
      const { metadata } = await api.session(this.id);
      await api.call("PATCH", `/session/${this.id}`, { metadata: { ...metadata, bursar: JSON.parse(text) } });
      this.#written = text;
    };
    const warn = (error: Error) => this.#plugin.warnOnce(`The model and level could not be saved: ${error.message}`);
    this.#writing = this.#writing.then(write).catch(warn);
    return this.#writing;
  }
}
