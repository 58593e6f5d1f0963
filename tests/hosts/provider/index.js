// A scripted model provider on loopback that is as strict as the real ones.

import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { text as readAll } from "node:stream/consumers";
import { MODELS } from "../models.js";
import * as anthropic from "./anthropic.js";
import * as chat from "./chat.js";
import { prefixesOf } from "./content.js";

const WIRES = { "/v1/chat/completions": chat, "/v1/messages": anthropic };
const MAX_BODY_BYTES = 30 * 2 ** 20;
const OUTPUT_TOKENS = 20;
const uniqueCallId = (reply, index) => `call_${reply}_${index}`;

export class Provider {
  /** Every model request of this test, rejected ones included. */
  requests = [];
  /** A test may number the calls otherwise. */
  callId = uniqueCallId;
  #rules = [];
  #cache = new Set();
  #count = 0;
  #events = new EventEmitter().setMaxListeners(0);
  #server = createServer((request, response) => this.#serve(request, response).catch((e) => response.destroy(e)));

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
    return this;
  }

  reset() {
    this.#server.closeAllConnections();
    this.requests = [];
    this.callId = uniqueCallId;
    this.#rules = [];
    this.#cache.clear();
  }

  stop() {
    this.#server.close().closeAllConnections();
  }

  /** Answers the next requests that `match` (a model's name or a predicate) with `replies`, one each. */
  script(match, ...replies) {
    this.#rules.push(...replies.map((reply) => ({ match, reply, once: true })));
  }

  /** Answers every request that matches and that no `script` answers. */
  always(match, reply) {
    this.#rules.push({ match, reply });
  }

  to(match) {
    return this.requests.filter((request) => matches(match, request));
  }

  /** Resolves when `count` matching requests have arrived. */
  async received(match, count = 1) {
    while (this.to(match).length < count) await once(this.#events, "request");
  }

  async #serve(incoming, response) {
    const arrived = performance.now();
    const json = await readAll(incoming);
    const wire = WIRES[new URL(incoming.url, this.url).pathname];
    if (!wire) return response.writeHead(404).end("{}");
    const request = this.#record(wire, JSON.parse(json), response);
    const problem = problemWith(request, wire, json);
    Object.assign(request, { arrived, rejected: problem?.message });
    this.#events.emit("request");
    const reply = problem
      ? { status: 400, error: { type: "invalid_request_error", ...problem } }
      : await this.#replyTo(request);
    if (reply.status) {
      response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
      return response.end(JSON.stringify({ type: "error", error: reply.error }));
    }
    for (const { hash } of request.prefixes) this.#cache.add(request.model + hash);
    const id = `r${++this.#count}`;
    const calls = (reply.calls ?? []).map(([name, input], index) => ({ id: this.callId(id, index), name, input }));
    const written = reply.thinking ? JSON.stringify([reply.thinking, reply.text, calls]).length / 4 : 0;
    const output = Math.max(OUTPUT_TOKENS, Math.round(written));
    request.usage = { prompt: request.tokens, cached: request.cached, output };
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of wire.stream({ ...reply, id, calls, usage: request.usage }, request.body)) {
      const data = typeof event === "string" ? event : JSON.stringify(event);
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${data}\n\n`);
    }
    response.end();
  }

  #record(wire, body, response) {
    const { blocks, ...view } = wire.read(body);
    const prefixes = prefixesOf(blocks);
    const request = {
      ...view,
      body,
      prefixes,
      model: body.model,
      text: view.messages.map((message) => message.text).join("\n"),
      results: view.messages.filter((message) => message.resultOf).map((message) => message.text),
      tokens: prefixes.at(-1).tokens,
      cached: prefixes.findLast(({ hash }) => this.#cache.has(body.model + hash))?.tokens ?? 0,
      closed: new Promise((resolve) => response.on("close", resolve)),
      extends: (earlier) => prefixes[earlier.prefixes.length - 1]?.hash === earlier.prefixes.at(-1).hash,
    };
    this.requests.push(request);
    return request;
  }

  #replyTo(request) {
    const fitting = this.#rules.filter((rule) => matches(rule.match, request));
    const rule = fitting.find((rule) => rule.once) ?? fitting[0];
    if (!rule) return { text: `answer from ${request.model}` };
    if (rule.once) this.#rules.splice(this.#rules.indexOf(rule), 1);
    return typeof rule.reply === "function" ? rule.reply(request) : rule.reply;
  }
}

function matches(match, request) {
  return typeof match === "function" ? match(request) : match === request.model;
}

function problemWith(request, wire, json) {
  const model = MODELS.find(({ name }) => name === request.model);
  if (model && request.tokens > model.window) return wire.overflow(request.tokens, model.window);
  const message =
    (!model && `model \`${request.model}\` does not exist`) ||
    (json.length > MAX_BODY_BYTES && "request_too_large") ||
    unpaired(request.messages) ||
    wire.check?.(request.body);
  return message ? { message } : undefined;
}

/** Each call must be followed at once by exactly one result. */
function unpaired(messages) {
  let open = [];
  for (const { resultOf, calls } of [...messages, { calls: [] }]) {
    if (resultOf) {
      if (!open.includes(resultOf)) return `tool result ${resultOf} answers no call`;
      open.splice(open.indexOf(resultOf), 1);
    } else {
      if (open.length > 0) return `tool call ${open} has no result`;
      open = calls.map((call) => call.id);
    }
  }
  return undefined;
}
