// Anthropic's Messages, with thinking that newer models bind to all that came before it.

import { createHash } from "node:crypto";
import { prefixesOf, textOf } from "./content.js";

const partsOf = ({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : content);
const isThinking = (part) => part.type === "thinking";

/** What a signature covers. Earlier thinking is left out, so that removing a block is always accepted. */
const signedBlocks = (body, messages) => [
  body.tools,
  body.system,
  ...messages.flatMap((message) => partsOf(message).filter((part) => !isThinking(part))),
];

const sign = (body, before, thinking) =>
  createHash("sha256")
    .update(prefixesOf(signedBlocks(body, before)).at(-1).hash + thinking)
    .digest("base64");

export function read(body) {
  const messages = body.messages.flatMap((message) => {
    const parts = partsOf(message);
    const results = parts.filter((part) => part.type === "tool_result");
    const rest = {
      role: message.role,
      text: textOf(parts),
      calls: parts.filter((part) => part.type === "tool_use").map(({ id, name }) => ({ id, name })),
      thinking: parts.find(isThinking)?.thinking,
    };
    return [
      ...results.map((part) => ({ role: "tool", text: textOf(part.content), calls: [], resultOf: part.tool_use_id })),
      ...(results.length < parts.length ? [rest] : []),
    ];
  });
  return {
    level: (body.messages.findLast((message) => message.output_config) ?? body).output_config?.effort,
    tools: (body.tools ?? []).map((tool) => tool.name),
    messages: [{ role: "system", text: textOf(body.system), calls: [] }, ...messages],
    blocks: [body.tools, body.system, ...body.messages.flatMap(partsOf)],
  };
}

export const overflow = (tokens, window) => ({ message: `prompt is too long: ${tokens} tokens > ${window} maximum` });

export function check(body) {
  if (body.model.startsWith("claude-opus-4")) return undefined;
  if (body.thinking?.block_binding?.prefix_mismatch_behavior === "drop_block") return undefined;
  const stale = body.messages.findIndex((message, index) =>
    partsOf(message).some(
      (part) => isThinking(part) && part.signature !== sign(body, body.messages.slice(0, index), part.thinking),
    ),
  );
  return stale < 0 ? undefined : `messages.${stale}: Invalid \`signature\` in \`thinking\` block`;
}

export function* stream({ id, text, thinking, calls, usage: { prompt, cached, output } }, body) {
  const usage = { input_tokens: prompt - cached, cache_read_input_tokens: cached, output_tokens: output };
  const blocks = calls.map((call) => [
    { type: "tool_use", id: call.id, name: call.name, input: {} },
    { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
  ]);
  if (text) {
    blocks.unshift([
      { type: "text", text: "" },
      { type: "text_delta", text },
    ]);
  }
  if (thinking) {
    blocks.unshift([
      { type: "thinking", thinking: "" },
      { type: "thinking_delta", thinking },
      { type: "signature_delta", signature: sign(body, body.messages, thinking) },
    ]);
  }
  yield {
    type: "message_start",
    message: { id, type: "message", model: body.model, role: "assistant", content: [], usage },
  };
  for (const [index, [content_block, ...deltas]] of blocks.entries()) {
    yield { type: "content_block_start", index, content_block };
    for (const delta of deltas) yield { type: "content_block_delta", index, delta };
    yield { type: "content_block_stop", index };
  }
  yield { type: "message_delta", delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" }, usage };
  yield { type: "message_stop" };
}
