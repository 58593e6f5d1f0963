// What more than one host says about providers in the same form.

import type { Price } from "./protocol.generated.ts";

/** As 100 × major + minor, or NaN for a model that is no Claude. */
export function claudeVersion(name: string): number {
  const [, major, minor = 0] = /claude-(?:[a-z]+-)?(\d+)(?:[.-](\d{1,2})\b)?/i.exec(name) ?? [];
  return Number(major) * 100 + Number(minor);
}

/** OpenCode's prices. */
export interface Cost {
  input: number;
  output: number;
  cache: { read: number; write: number };
}

export function priceOf(cost: Cost | undefined): Price {
  const { input = 0, output = 0, cache } = cost ?? {};
  return { input, output, cacheRead: cache?.read ?? 0, cacheWrite: cache?.write ?? 0 };
}

/** `Retry-After` holds seconds or a date, and some providers send only `Retry-After-Ms`. */
export function retryAfterSeconds(headers: Record<string, string> = {}): number | undefined {
  const { "retry-after": after = "", "retry-after-ms": ms } = headers;
  const seconds = Number(ms) / 1000 || Number(after) || (Date.parse(after) - Date.now()) / 1000;
  return seconds > 0 ? seconds : undefined;
}
