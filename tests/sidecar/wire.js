// `bursar serve` without a host: the process, and a conversation in Pi's form to tell it about.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readLines } from "../../packages/client/src/lines.ts";
import { sendInParts } from "../../packages/client/src/parts.ts";
import { LEVELS, PROVIDERS } from "../hosts/models.js";

const CATALOGUE = PROVIDERS.mock.models.map(({ name, price, window }) => ({
  id: `mock/${name}`,
  price,
  window,
  levels: LEVELS,
}));

const KEPT_REQUESTS = 20;

export class Serve {
  stderr = "";
  /** From the writing of the latest request to the arrival of its answer. */
  latency = 0;
  #written = 0;
  #pending = new Map();
  #ids = 0;

  /** `before` is shell text that runs first, such as a `ulimit`. */
  constructor({ binary, env }, { before, ...options } = {}) {
    const [command, ...args] = before ? ["/bin/sh", "-c", `${before}; exec "$0" serve`, binary] : [binary, "serve"];
    this.process = spawn(command, args, { env, ...options });
    this.process.stdin.on("error", () => {});
    this.process.stderr.on("data", (chunk) => {
      this.stderr += chunk;
    });
    readLines(this.process.stdout, (line) => {
      this.latency = performance.now() - this.#written;
      const output = JSON.parse(line);
      this.#pending.get(output.id)?.(output);
      this.#pending.delete(output.id);
    });
    this.exited = once(this.process, "close").then(([code]) => {
      for (const resolve of this.#pending.values()) resolve({ type: "gone" });
      this.#pending = undefined;
      return code;
    });
  }

  request(body) {
    return this.requestLine((id) => JSON.stringify({ id, ...body }));
  }

  /** As the client sends it. Resolves to the last answer, or to the first that is no response. */
  requestInParts(body) {
    const send = (part) =>
      this.request(part).then((output) => (output.type === "response" ? output : Promise.reject(output)));
    return sendInParts(body, send).catch((output) => output);
  }

  /** Resolves to the answer, or to `{ type: "gone" }`. */
  requestLine(lineFor) {
    if (!this.#pending) return Promise.resolve({ type: "gone" });
    const id = ++this.#ids;
    const answer = new Promise((resolve) => this.#pending.set(id, resolve));
    const line = Buffer.from(`${lineFor(id)}\n`);
    this.#written = performance.now();
    this.process.stdin.write(line);
    return answer;
  }

  close() {
    this.process.stdin.end();
    return this.exited;
  }
}

export class Conversation {
  entries = [];
  warnings = [];
  /** By handle, the originals of all that the conversation shows a marker for. */
  setAside = new Map();
  host = { model: "mock/cheap", level: "medium", compactsAt: 180_000, canRecall: true, canDropThinking: true };
  tokens = 2000;
  #cached = 0;
  #outputs = new Map();
  #synced = 0;

  constructor(id, directory) {
    this.id = id;
    this.directory = directory;
  }

  open(serve, more) {
    this.serve = serve;
    this.#synced = 0;
    const opening = { format: "pi", directory: this.directory, saved: true, modelChosen: false, levelChosen: false };
    return this.send({ type: "open", ...opening, ...more });
  }

  async send(event) {
    const reset = event.type === "open";
    const sync = { reset, entries: this.entries.slice(this.#synced) };
    this.#synced = this.entries.length;
    const catalogue = reset ? CATALOGUE : undefined;
    const output = await this.serve.requestInParts({ session: this.id, sync, host: this.host, catalogue, event });
    for (const effect of output.effects ?? []) this.#apply(effect);
    return output;
  }

  async prompt(text) {
    const output = await this.send({ type: "prompt", text });
    this.addPrompt(text);
    return output;
  }

  /** One request that runs a command with this output. */
  step(output, command) {
    this.addStep(output, command);
    return this.send({ type: "stepEnd", continues: true });
  }

  /** The host's compaction, which keeps the last few requests. */
  async compact() {
    const keepFrom = this.entries.filter(({ message }) => message?.role === "assistant").at(-KEPT_REQUESTS);
    const { effects } = await this.send({ type: "hostCompaction", keepFrom: keepFrom.id });
    const summary = effects.find(({ type }) => type === "checkpoint")?.text ?? "The host's own summary.";
    const { totalTokens } = keepFrom.message.usage;
    this.#add({ type: "compaction", summary, firstKeptEntryId: keepFrom.id });
    this.tokens = 2000 + Math.ceil(summary.length / 4) + Math.max(0, this.tokens - totalTokens);
    this.#cached = 0;
  }

  async recall(handle) {
    const { effects } = await this.send({ type: "tool", name: "jev_recall", input: { handle } });
    return effects.find((effect) => effect.type === "toolResult").text;
  }

  addPrompt(text) {
    this.#add({ type: "message", message: { role: "user", content: text } });
  }

  addStep(output, command = `make part${this.entries.length}`) {
    const call = { type: "toolCall", id: `call${this.entries.length}`, name: "bash", arguments: { command } };
    const cacheRead = this.#cached <= this.tokens ? this.#cached : 0;
    const usage = {
      input: this.tokens - cacheRead,
      cacheRead,
      cacheWrite: 0,
      output: 30,
      totalTokens: this.tokens + 30,
    };
    const reply = {
      role: "assistant",
      provider: "mock",
      model: "cheap",
      content: [call],
      usage,
      stopReason: "toolUse",
    };
    this.#add({ type: "message", message: reply });
    const result = {
      role: "toolResult",
      toolCallId: call.id,
      toolName: "bash",
      content: [{ type: "text", text: output }],
    };
    this.#outputs.set(this.#add({ type: "message", message: result }), { output, shown: output });
    this.#cached = this.tokens;
    this.tokens += 30 + Math.ceil(output.length / 4);
  }

  #add(entry) {
    const id = `${this.id}:${this.entries.length}`;
    this.entries.push({ id, parentId: this.entries.at(-1)?.id, timestamp: new Date().toISOString(), ...entry });
    return id;
  }

  #apply(effect) {
    if (effect.type === "notice" && effect.warning) this.warnings.push(effect.text);
    if (effect.type === "setLevel") this.host.level = effect.level;
    if (effect.type !== "replace") return;
    for (const { id, text } of effect.outputs) {
      const stored = this.#outputs.get(id);
      this.tokens += Math.ceil(text.length / 4) - Math.ceil(stored.shown.length / 4);
      stored.shown = text;
      const handle = text.match(/\[set aside: jev_recall (\w+)/)?.[1];
      if (handle) this.setAside.set(handle, stored.output);
      this.#add({ type: "context_edit", targetId: id, replacement: { content: text } });
    }
    this.#cached = 0;
  }
}

/** Seeded, from 0 up to 1. */
export function random(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}
