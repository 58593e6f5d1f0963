import { claudeVersion, type Model, priceOf } from "@bursar/client";
import type { Api } from "./api.ts";
import { COMMAND_MODEL } from "./commands.ts";
import type { Config, HostModel, ModelRef } from "./host.ts";

const LEVEL_ORDER = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
const CLAUDE_WIRES = ["@ai-sdk/anthropic", "@ai-sdk/google-vertex/anthropic", "@ai-sdk/amazon-bedrock"];
const MAX_OUTPUT_TOKENS = Number(process.env.OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX) || 32_000;
const MAX_RESERVED_TOKENS = 20_000;

interface Providers {
  providers: { id: string; models: Record<string, HostModel> }[];
  default: Record<string, string>;
}

export function modelId({ providerID, modelID }: ModelRef): string {
  return `${providerID}/${modelID}`;
}

export function modelRef(id: string): ModelRef {
  const slash = id.indexOf("/");
  return { providerID: id.slice(0, slash), modelID: id.slice(slash + 1) };
}

/** The models that the user can reach. The host's answer also holds API keys, so only named fields are kept. */
export class Catalogue {
  readonly models: Model[];
  /** What the host picks when neither a setting nor an earlier choice names a model. */
  readonly firstModel: string;
  readonly #byId: Map<string, Model>;
  readonly #limits: Map<string, HostModel["limit"]>;

  static async load(api: Api): Promise<Catalogue> {
    return new Catalogue(await api.call("GET", "/config/providers"));
  }

  private constructor(answer: Providers) {
    const providers = answer.providers.filter(({ id }) => id !== COMMAND_MODEL.providerID);
    const models = providers.flatMap((provider) => Object.values(provider.models));
    this.models = models.map(describe);
    this.firstModel = providers.map(({ id }) => `${id}/${answer.default[id]}`)[0] ?? "";
    this.#byId = new Map(this.models.map((model) => [model.id, model]));
    this.#limits = new Map(models.map((model) => [`${model.providerID}/${model.id}`, model.limit]));
  }

  hasLevel(model: string, level: string | undefined): boolean {
    return level !== undefined && this.#byId.get(model)?.levels.includes(level) === true;
  }

  /** The host's own rule for when it compacts. */
  compactsAt(model: string, { compaction }: Config): number | undefined {
    const limit = this.#limits.get(model);
    if (!limit?.context || compaction?.auto === false) return undefined;
    const output = Math.min(limit.output, MAX_OUTPUT_TOKENS) || MAX_OUTPUT_TOKENS;
    const reserved = compaction?.reserved ?? Math.min(output, MAX_RESERVED_TOKENS);
    return Math.max(0, limit.input ? limit.input - reserved : limit.context - output);
  }
}

function describe({ id, providerID, api, cost, limit, options, variants = {} }: HostModel): Model {
  const over200K = cost.experimentalOver200K && [{ ...cost.experimentalOver200K, tier: { size: 200_000 } }];
  const tiers = cost.tiers?.length ? cost.tiers : (over200K ?? []);
  return {
    id: `${providerID}/${id}`,
    window: limit.input || limit.context,
    price: priceOf(cost),
    longPromptPrices: tiers.map((tier) => ({ above: tier.tier.size, price: priceOf(tier) })),
    levels: Object.keys(variants).sort((a, b) => LEVEL_ORDER.indexOf(a) - LEVEL_ORDER.indexOf(b)),
    inBandEffort: false,
    dropsStaleThinking: CLAUDE_WIRES.includes(api.npm) && bindsThinking(api.id, options),
    breakpointCache: /anthropic|claude|alibaba/.test(`${api.id} ${api.npm}`),
    cacheSeconds: null,
  };
}

/** The host asks for `drop_block` on Claude 5.1 and later, except on Mythos 5.1 and where the user opts out. */
function bindsThinking(id: string, { thinking, reasoningConfig }: HostModel["options"]): boolean {
  const optedOut = (Object(thinking ?? reasoningConfig) as { blockBinding?: unknown }).blockBinding === false;
  return !optedOut && claudeVersion(id) >= (/mythos/i.test(id) ? 502 : 501);
}
