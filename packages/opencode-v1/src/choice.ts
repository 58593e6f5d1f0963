import { type Catalogue, modelId, modelRef } from "./catalogue.ts";
import type { HostModel, ModelRef, UserInfo } from "./host.ts";
import type { Remembered } from "./remembered.ts";

export interface Pick {
  model: string;
  level?: string;
}

export interface Chosen {
  modelChosen: boolean;
  levelChosen: boolean;
}

export interface SavedChoice {
  /** What the user's latest prompt asked for. */
  picked: Pick;
  /** bursar's changes. A level of `null` is the model's default. */
  overlay: { model?: string; level?: string | null };
  /** What the latest prompt was stored with. */
  stored?: Pick;
}

export function pickOf(model: ModelRef): Pick {
  return { model: modelId(model), level: model.variant === "default" ? undefined : model.variant };
}

/** The host forgets a plugin's change of model or level after one turn, so it is kept here, over the user's own. */
export class Choice {
  readonly saved: SavedChoice;
  /** The terminal UI takes over the last stored model and level when it enters a session, and sends them back. */
  #echo: Pick | undefined;

  constructor(saved: SavedChoice) {
    this.saved = saved;
    this.#echo = saved.stored;
  }

  /** Whatever differs from the user's previous input is a pick, and ends bursar's change to it. */
  observe(input: Pick): Chosen {
    const { picked, overlay } = this.saved;
    const echoed = input.model === this.#echo?.model && input.level === this.#echo.level;
    const modelChosen = !echoed && input.model !== picked.model;
    const levelChosen = !echoed && !modelChosen && input.level !== picked.level;
    if (modelChosen) this.saved.overlay = {};
    if (levelChosen) delete overlay.level;
    this.saved.picked = input;
    return { modelChosen, levelChosen };
  }

  current(catalogue: Catalogue): Pick {
    const { picked, overlay } = this.saved;
    const model = overlay.model ?? picked.model;
    const level = overlay.level === undefined ? picked.level : (overlay.level ?? undefined);
    return { model, level: catalogue.hasLevel(model, level) ? level : undefined };
  }

  /** The level is left to `applyLevel`: the terminal UI would save a stored one as the user's default. */
  applyModel(message: UserInfo, model: string, remembered: Remembered): void {
    if (model !== modelId(message.model)) message.model = { ...modelRef(model), variant: remembered.levels[model] };
    const isFirst = !this.saved.stored;
    this.saved.stored = pickOf(message.model);
    this.#echo = isFirst ? this.saved.stored : undefined;
  }
}

/** Swaps the options of the message's variant, which the host has merged in, for those of `level`. */
export function applyLevel(options: object, model: HostModel, message: UserInfo, level: string | undefined): void {
  const stored = pickOf(message.model).level;
  if (level === stored) return;
  const variant = (name = "") => model.variants?.[name] ?? {};
  const undone = Object.keys(variant(stored)).map((key) => [key, model.options[key]]);
  Object.assign(options, merged({ ...options, ...Object.fromEntries(undone) }, variant(level)));
}

/** As the host merges a variant: key by key, at every depth. */
function merged(base: unknown, over: unknown): unknown {
  if (!isRecord(base) || !isRecord(over)) return over;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, merged(base[key], value)])),
  };
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
