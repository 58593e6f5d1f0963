import type { Model, Price } from "@bursar/client";
import { type Api, getSupportedThinkingLevels, type Model as PiModel } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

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
  #models: Model[] = [];

  read(context: ExtensionContext): Model[] {
    const source = reachable(context);
    if (source.length !== this.#source.length || source.some((model, index) => model !== this.#source[index])) {
      this.#source = source;
      this.#models = source.map(translate);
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

function translate(model: PiModel<Api>): Model {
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
    cacheSeconds: model.promptCache?.[process.env.PI_CACHE_RETENTION === "long" ? "long" : "short"] ?? null,
  };
}

function priceOf({ input, output, cacheRead, cacheWrite }: Price): Price {
  return { input, output, cacheRead, cacheWrite };
}
