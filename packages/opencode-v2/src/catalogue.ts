import { claudeVersion, type Model, priceOf } from "@bursar/client";
import type { Api, HostModel, ModelRef, Rule } from "./api.ts";

export const CATALOGUE_EVENTS = ["model.updated", "provider.updated", "agent.updated"];

const SECONDS: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };

export function idOf({ providerID, id }: ModelRef): string {
  return `${providerID}/${id}`;
}

export function levelOf({ variant }: ModelRef): string | undefined {
  return variant === "default" ? undefined : variant;
}

export function refOf(model: string, level: string | null | undefined): ModelRef {
  const slash = model.indexOf("/");
  return { providerID: model.slice(0, slash), id: model.slice(slash + 1), variant: level ?? "default" };
}

/** The models and agents of a project. The host's entries hold API keys, so only named fields leave this class. */
export class Catalogue {
  readonly models: Model[];
  /** What a session runs on until somebody picks a model. */
  readonly defaultModel: string;
  /** The host lists the default agent first. */
  readonly agents: { id: string; permissions: Rule[] }[];
  readonly #listed: Map<string, HostModel>;

  static async load(api: Api): Promise<Catalogue> {
    const [models, preferred, agents] = await Promise.all([api.model.list(), api.model.default(), api.agent.list()]);
    return new Catalogue(models.data, preferred.data ? idOf(preferred.data) : "", agents.data);
  }

  private constructor(models: HostModel[], defaultModel: string, agents: Catalogue["agents"]) {
    this.models = models.map(describe);
    this.defaultModel = defaultModel;
    this.agents = agents;
    this.#listed = new Map(models.map((model) => [idOf(model), model]));
  }

  /** The request options behind a level, if the model has that level. */
  settings(model: string, level: string | undefined): object | undefined {
    const variant = this.#listed.get(model)?.variants.find(({ id }) => id === level);
    return variant && { ...variant.settings };
  }

  /** The host's default rule. Plugins cannot read its `compaction` settings. */
  compactsAt(id: string): number | undefined {
    const model = this.#listed.get(id);
    const window = model && windowOf(model);
    return window ? window - Math.max(Math.floor(window * 0.15), window >= 32_000 ? 16_000 : 0) : undefined;
  }
}

function describe(model: HostModel): Model {
  const { compatibility = {}, cost } = model;
  const name = model.modelID.toLowerCase();
  const wire = model.package ?? "";
  const onMessages = /anthropic|messages/.test(wire);
  const onResponses = /\/(openai|azure)$|responses/.test(wire);
  const claude = claudeVersion(name);
  const gpt = Number(/(?:^|\/)gpt-(\d+)/.exec(name)?.[1]);
  const [, ttl, unit = "s"] = /^(\d+)(\w+)$/.exec(model.settings?.cache?.ttl ?? "") ?? [];
  // The versions are those of the host's own rules.
  const updatesEffort = onMessages
    ? claude >= (name.includes("opus") ? 500 : 501)
    : gpt >= 6 && !model.body?.reasoning?.mode;
  const signs = onMessages || wire.includes("bedrock");
  return {
    id: idOf(model),
    window: windowOf(model),
    price: priceOf(cost.find(({ tier }) => !tier)),
    longPromptPrices: cost.flatMap((row) => (row.tier ? [{ above: row.tier.size, price: priceOf(row) }] : [])),
    levels: model.variants.map(({ id }) => id),
    inBandEffort: (onMessages || onResponses) && (compatibility.supportsEffortUpdates ?? updatesEffort),
    dropsStaleThinking: signs && (compatibility.supportsThinkingBlockBinding ?? claude >= 501),
    breakpointCache: signs || name.includes("claude") || compatibility.cacheFormat === "anthropic",
    cacheSeconds: Math.round(Number(ttl) * (SECONDS[unit] ?? 1)) || null,
  };
}

function windowOf({ limit }: HostModel): number {
  return Math.min(limit.input || limit.context, limit.context || (limit.input ?? 0));
}
