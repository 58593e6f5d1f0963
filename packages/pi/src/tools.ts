import { type FlowEffect, TOOLS } from "@bursar/client";
import type { ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";

export type CallTool = (
  name: string,
  input: unknown,
  signal: AbortSignal | undefined,
) => Promise<Extract<FlowEffect, { type: "toolResult" }>>;

export function registerTools(pi: ExtensionAPI, names: readonly string[], call: CallTool): void {
  for (const { name, description, parameters } of TOOLS.filter((tool) => names.includes(tool.name))) {
    pi.registerTool({
      name,
      label: name,
      description,
      parameters: parameters as ToolDefinition["parameters"],
      async execute(_id, input, signal) {
        const { text, isError } = await call(name, input, signal);
        return { content: [{ type: "text", text }], details: undefined, isError };
      },
    });
  }
}
