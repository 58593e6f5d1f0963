// The catalogue that every driver gives its host. Prices are USD per million tokens.

const price = (input) => ({ input, output: input * 5, cacheRead: input / 10, cacheWrite: 0 });
const model = (name, input, more) => ({ name, price: price(input), window: 200_000, maxOutput: 4000, ...more });

/** Each model has these thinking levels, under these names, and sends them as they are. */
export const LEVELS = ["low", "medium", "high", "xhigh"];

/** By provider id. A provider's base URL is `provider.url`, with or without `/v1` as the host expects. */
export const PROVIDERS = {
  mock: {
    wire: "chat",
    models: [
      model("cheap", 1),
      model("spare", 1.5),
      model("strong", 10),
      model("backup", 8),
      model("untiered", 2),
      model("small", 1, { window: 60_000 }),
    ],
  },
  signing: { wire: "anthropic", models: [model("claude-opus-5-6", 4), model("claude-opus-4-8", 4)] },
};

export const MODELS = Object.values(PROVIDERS).flatMap((provider) => provider.models);

/** The model that the host's own settings name. */
export const DEFAULT_MODEL = "mock/cheap";

export const TIERS = {
  fast: { model: "mock/cheap", fallbacks: ["mock/spare"] },
  strong: { model: "mock/strong", fallbacks: ["mock/backup"], aliases: ["luna"] },
};
