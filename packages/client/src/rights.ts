import { RECALL_TOOL, TOOLS } from "./protocol.generated.ts";

/** The tools that start children, which no child gets. */
export const STARTING_TOOLS: string[] = TOOLS.map(({ name }) => name).filter((name) => name !== RECALL_TOOL);

/** Whether a permission rule's name, which may hold `*` and `?`, covers a tool. */
export function namesTool(pattern: string, tool: string): boolean {
  const source = pattern.replace(/\W/g, (sign) => ({ "*": ".*", "?": "." })[sign] ?? `\\${sign}`);
  return new RegExp(`^${source}$`).test(tool);
}
