// OpenAI's Chat Completions.

import { textOf } from "./content.js";

export function read(body) {
  const messages = body.messages.map((message) => ({
    role: message.role === "developer" ? "system" : message.role,
    text: textOf(message.content),
    calls: (message.tool_calls ?? []).map(({ id, function: call }) => ({ id, name: call.name })),
    resultOf: message.tool_call_id,
  }));
  return {
    level: body.reasoning_effort,
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    messages,
    blocks: [body.tools, ...body.messages],
  };
}

export const overflow = (tokens, window) => ({
  code: "context_length_exceeded",
  message: `This model's maximum context length is ${window} tokens. However, your messages resulted in ${tokens} tokens.`,
});

export function* stream({ id, text, calls, usage }) {
  const tool_calls = calls.map((call, index) => ({
    index,
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: JSON.stringify(call.input) },
  }));
  const delta = { role: "assistant", content: text, ...(calls.length > 0 && { tool_calls }) };
  yield { id, choices: [{ index: 0, delta }] };
  yield {
    id,
    choices: [{ index: 0, delta: {}, finish_reason: calls.length > 0 ? "tool_calls" : "stop" }],
    usage: {
      prompt_tokens: usage.prompt,
      completion_tokens: usage.output,
      total_tokens: usage.prompt + usage.output,
      prompt_tokens_details: { cached_tokens: usage.cached },
    },
  };
  yield "[DONE]";
}
