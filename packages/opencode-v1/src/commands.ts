// The host has no way to answer a slash command without a model, so the answer comes from one inside this process.

import { COMMANDS } from "@bursar/client";
import type { Command, Config, Draft, Message, ModelRef } from "./host.ts";
import { isCompaction } from "./messages.ts";
import { IS_RUN } from "./run.ts";

export const COMMAND_MODEL: ModelRef = { providerID: "bursar", modelID: "command" };
/** Being hidden, it also keeps the terminal UI from taking the command's model for the session's. */
const COMMAND_AGENT = "bursar";

export function registerCommands(config: Config): void {
  // A placeholder that no argument fills: otherwise the host would run !`…` and read @paths in the arguments.
  const commands = COMMANDS.map(({ name, description }) => [name, { description, template: `/${name}$999` }]);
  config.command = { ...config.command, ...Object.fromEntries(commands) };
  config.agent = {
    ...config.agent,
    [COMMAND_AGENT]: { mode: "primary", hidden: true, prompt: COMMAND_AGENT, permission: { "*": "deny" } },
  };
  config.provider = {
    ...config.provider,
    [COMMAND_MODEL.providerID]: {
      // The model picker lists it, by name; the arrow puts it last.
      name: "→ bursar's commands",
      npm: "@ai-sdk/openai-compatible",
      models: { [COMMAND_MODEL.modelID]: { name: "no model used", limit: { context: 0, output: 1000 } } },
      options: { baseURL: "http://bursar.invalid", apiKey: "none", fetch: echo },
    },
  };
  config.enabled_providers?.push(COMMAND_MODEL.providerID);
}

/** Makes the turn answer with `text`. Being synthetic, its prompt costs no title; being ignored, no model reads it. */
export function answerWith({ message, parts }: Draft, text: string): void {
  const [first] = parts;
  if (!first) return;
  message.agent = COMMAND_AGENT;
  message.model = { ...COMMAND_MODEL };
  const { id, messageID, sessionID } = first;
  parts.splice(0, parts.length, { id, messageID, sessionID, type: "text", text, synthetic: true, ignored: true });
}

/** The terminal UI hides the command itself, and draws the answer as Markdown, which would join its lines. */
export function layOut(command: Command, answer: string): string {
  if (IS_RUN) return answer;
  const text = `${`/${command.name} ${command.arguments}`.trim()}\n\n${answer}`;
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence}\n${text}\n${fence}`;
}

/** A compaction takes its agent from the message before it, and is still no command. */
export function isCommand(message: Message): boolean {
  return message.info.agent === COMMAND_AGENT && !isCompaction(message);
}

/** If this request is a command's, cuts it down to the answer for `echo`. */
export function reduceToAnswer(messages: Message[]): boolean {
  const last = messages.at(-1);
  if (last?.info.role !== "user" || !isCommand(last)) return false;
  messages.splice(0, messages.length, { ...last, parts: last.parts.map((part) => ({ ...part, ignored: false })) });
  return true;
}

async function echo(_url: unknown, { body }: { body: string }): Promise<Response> {
  const { content } = JSON.parse(body).messages.at(-1);
  const chunk = { choices: [{ index: 0, delta: { role: "assistant", content }, finish_reason: "stop" }] };
  const headers = { "content-type": "text/event-stream" };
  return new Response(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`, { headers });
}
