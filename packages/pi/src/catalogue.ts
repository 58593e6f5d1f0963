import type { Model, Price } from "@bursar/client";
import { type Api, getSupportedThinkingLevels, type Model as PiModel } from "@earendil-works/pi-ai";
import type { ExtensionContext, SettingsManager } from "@earendil-works/pi-coding-agent";

type CacheWarmingMode = ReturnType<SettingsManager["getCacheWarmingMode"]>;

/** For so long Pi may keep a cache alive with requests of its own, and a prune would throw away what they paid for. */
const WARMING_SECONDS = 30 * 60;

export function idOf(model: PiModel<Api>): string {
  return `${model.provider}/${model.id}`;
}

export function findModel(context: ExtensionContext, id: string): PiModel<Api> {
  const model = reachable(context).find((model) => idOf(model) === id);
  if (!model) throw new Error(`Pi no longer lists ${id}`);
  return model;
}

/** The models that the user can reach, translated again only when they change. */
export class Catalogue {
  #source: PiModel<Api>[] = [];
  #warming: CacheWarmingMode | undefined;
  #models: Model[] = [];

  read(context: ExtensionContext, warming: CacheWarmingMode): Model[] {
    const source = reachable(context);
    const same = source.length === this.#source.length && source.every((model, index) => model === this.#source[index]);
    if (!same || warming !== this.#warming) {
      this.#source = source;
      this.#warming = warming;
      this.#models = source.map((model) => translate(model, warming));
    }
    return this.#models;
  }
}

/** A flag can name a model that the registry does not have. */
function reachable({ modelRegistry, model }: ExtensionContext): PiModel<Api>[] {
  const listed = modelRegistry.getAvailable();
  return !model || listed.some((other) => other.id === model.id && other.provider === model.provider)
    ? listed
    : [...listed, model];
}

function translate(model: PiModel<Api>, warming: CacheWarmingMode): Model {
  const lifetime = model.promptCache?.[process.env.PI_CACHE_RETENTION === "long" ? "long" : "short"];
  const compat: Record<string, unknown> = { ...model.compat };
  const inBandEffort = compat.supportsMidConvoEffort === true;
  return {
    id: idOf(model),
    window: model.contextWindow,
    price: priceOf(model.cost),
    longPromptPrices: (model.cost.tiers ?? []).map((tier) => ({ above: tier.inputTokensAbove, price: priceOf(tier) })),
    levels: model.reasoning ? getSupportedThinkingLevels(model) : [],
    inBandEffort,
    dropsStaleThinking: inBandEffort && model.api === "anthropic-messages",
    breakpointCache:
      /^(anthropic|bedrock)/.test(model.api) ||
      compat.cacheControlFormat === "anthropic" ||
      idOf(model).startsWith("openrouter/anthropic/"),
    cacheSeconds: lifetime === undefined ? null : lifetime + (warming === "off" ? 0 : WARMING_SECONDS),
  };
}

function priceOf({ input, output, cacheRead, cacheWrite }: Price): Price {
  return { input, output, cacheRead, cacheWrite };
}
