import { namesTool, STARTING_TOOLS } from "@bursar/client";
import type { Config, Rule } from "./host.ts";

/** What the host withholds from its own subagents, and what would let a child leave its parent's mode. */
const PARENT_ONLY = ["task", "todowrite", "question", "plan_enter", "plan_exit"];

/** A child runs as its parent's agent, under these rules, so it has its parent's rights less those to start others. */
export function childRules(parentRules: Rule[], config: Config): Rule[] {
  const withheld = [...PARENT_ONLY, ...STARTING_TOOLS, ...(config.experimental?.primary_tools ?? [])];
  return [...parentRules, ...withheld.map((permission): Rule => ({ permission, pattern: "*", action: "deny" }))];
}

export function sameRules(a: Rule[], b: Rule[]): boolean {
  const print = (rules: Rule[]) => JSON.stringify(rules.map((rule) => [rule.permission, rule.pattern, rule.action]));
  return print(a) === print(b);
}

/** The host leaves a tool out if the last rule that names it denies all of it. */
export function offers(rules: Rule[], tool: string): boolean {
  const last = rules.findLast(({ permission }) => namesTool(permission, tool));
  return !(last?.pattern === "*" && last.action === "deny");
}
