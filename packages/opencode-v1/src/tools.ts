import { RECALL_TOOL, TOOLS } from "@bursar/client";
import { childRunner } from "./child.ts";
import type { Plugin } from "./plugin.ts";

interface ToolContext {
  sessionID: string;
  abort: AbortSignal;
}

export function tools(plugin: Plugin): Record<string, object> {
  const define = ({ name, description, parameters }: (typeof TOOLS)[number]) => {
    const execute = (input: unknown, context: ToolContext) => call(plugin, name, input, context);
    return [name, { description, args: parameters.properties, execute }];
  };
  return Object.fromEntries(TOOLS.map(define));
}

/** From `args` alone the host would make every argument required. */
export function describeTool({ toolID }: { toolID: string }, definition: { jsonSchema?: unknown }): void {
  const tool = TOOLS.find(({ name }) => name === toolID);
  if (tool) definition.jsonSchema = tool.parameters;
}

/** Throwing is how a tool gives the model an error. */
async function call(plugin: Plugin, name: string, input: unknown, { sessionID, abort }: ToolContext): Promise<string> {
  const child = name === RECALL_TOOL ? plugin.children.get(sessionID) : undefined;
  const parent = plugin.parents.get(child?.turn.prompt.sessionID ?? sessionID);
  const prompt = parent?.bridge.prompt;
  if (!parent || !prompt) throw new Error(`${name} is not available in this session.`);
  const result = await parent.session.tool(name, input, childRunner(plugin, parent.turn(prompt)), abort);
  if (result.isError) throw new Error(result.text);
  return result.text;
}
