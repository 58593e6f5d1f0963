import {
  type AppliedEffect,
  type Host,
  type HostState,
  type JevClient,
  type Model,
  type Opening,
  RECALL_TOOL,
  type Sync,
} from "@bursar/client";
import {
  type ExtensionAPI,
  type ExtensionContext,
  type ModelSelectEvent,
  parseArgs,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { Branch, outline } from "./branch.ts";
import { Catalogue, findModel, idOf } from "./catalogue.ts";
import { Edits } from "./edits.ts";
import { jevClient } from "./jev.ts";
import type { Screen } from "./screen.ts";

type Level = ReturnType<ExtensionAPI["getThinkingLevel"]>;
export type Ready = Extract<AppliedEffect, { type: "ready" }>;

/** Reads a Pi session for the engine and applies its effects. */
export class PiHost implements Host {
  readonly id: string;
  /** Pi's model and level are halfway through a change of bursar's, and must not be taken for the user's. */
  switching = false;
  readonly jev: JevClient;
  readonly edits: Edits;
  readonly #pi: ExtensionAPI;
  readonly #context: ExtensionContext;
  readonly #screen: Screen;
  readonly #onReady: (ready: Ready) => void;
  readonly #branch: Branch;
  readonly #catalogue = new Catalogue();
  #read: { text: string; manager: SettingsManager } | undefined;
  #presetLevel: Level | undefined;

  constructor(pi: ExtensionAPI, context: ExtensionContext, screen: Screen, onReady: (ready: Ready) => void) {
    this.id = context.sessionManager.getSessionId();
    this.edits = new Edits(context.sessionManager);
    this.jev = jevClient(context);
    this.#pi = pi;
    this.#context = context;
    this.#screen = screen;
    this.#onReady = onReady;
    this.#branch = new Branch(context.sessionManager);
  }

  opening(): Opening {
    const { cwd, sessionManager } = this.#context;
    const flags = parseArgs(process.argv.slice(2));
    const file = sessionManager.getSessionFile();
    return {
      format: "pi",
      directory: cwd,
      saved: file !== undefined,
      file,
      forkedFrom: sessionManager.getHeader()?.parentSession,
      modelChosen: Boolean(flags.model ?? flags.provider ?? flags.models),
      levelChosen: Boolean(flags.thinking ?? flags.model?.endsWith(`:${this.#pi.getThinkingLevel()}`)),
    };
  }

  catalogue(): Model[] {
    return this.#catalogue.read(this.#context, this.#settings().getCacheWarmingMode());
  }

  state(): HostState {
    const { model } = this.#context;
    const { enabled, reserveTokens } = this.#settings().getCompactionSettings(model);
    return {
      model: model ? idOf(model) : "",
      level: this.#pi.getThinkingLevel(),
      presetLevel: this.#presetLevel,
      compactsAt: model && enabled ? Math.max(0, model.contextWindow - reserveTokens) : undefined,
      canRecall: this.#pi.getActiveTools().includes(RECALL_TOOL),
      canDropThinking: true,
    };
  }

  sync(afresh: boolean): Sync {
    const { reset, entries } = this.#branch.read(afresh);
    return { reset, entries: entries.map(outline) };
  }

  async apply(effect: AppliedEffect): Promise<void> {
    switch (effect.type) {
      case "ready":
        return this.#onReady(effect);
      case "notice":
        return this.#screen.notice(effect.text, effect.warning);
      case "status":
        return this.#screen.status(effect.text);
      case "setModel":
        return this.#setModel(effect.model);
      case "setLevel":
        return effect.level === null ? undefined : this.#pi.setThinkingLevel(effect.level as Level);
      case "replace":
        return this.edits.replace(effect.outputs);
      case "dropThinking":
        return this.edits.dropThinking(effect.ids);
    }
  }

  /** The level is now Pi's own for the model, unless the user listed the model with one, as in `--models a:high`. */
  modelSelected({ model, source }: ModelSelectEvent): void {
    const listed = this.#context.scopedModels.find((scoped) => idOf(scoped.model) === idOf(model));
    this.#presetLevel = source === "cycle" && listed?.thinkingLevel ? undefined : this.#pi.getThinkingLevel();
  }

  /** Pi announces no change of its settings. */
  #settings(): SettingsManager {
    const settings = this.#pi.getSettings();
    const text = JSON.stringify(settings);
    if (text !== this.#read?.text) this.#read = { text, manager: SettingsManager.inMemory(settings) };
    return this.#read.manager;
  }

  async #setModel(id: string): Promise<void> {
    // Pi puts the level back to its default with each switch.
    const level = this.#pi.getThinkingLevel();
    this.switching = true;
    try {
      if (!(await this.#pi.setModel(findModel(this.#context, id)))) throw new Error(`Pi has no key for ${id}`);
      this.#pi.setThinkingLevel(level);
    } finally {
      this.switching = false;
    }
  }
}
