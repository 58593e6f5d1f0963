// OpenCode V1 as one server for all tests. Each project folder gets its own settings, plugin and `bursar serve`.

import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import fs from "node:fs";
import { get } from "node:http";
import { delimiter, join } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { readLines } from "../../../packages/client/src/lines.ts";
import { DEFAULT_MODEL, LEVELS, PROVIDERS } from "../models.js";
import { LAUNCHER, REPOSITORY, ROOT, writeFile } from "../sandbox.js";

export const EXECUTABLE = join(REPOSITORY, `node_modules/opencode-${process.platform}-${process.arch}/bin/opencode`);
const ADAPTER = pathToFileURL(join(REPOSITORY, "packages/opencode-v1/src/index.ts")).href;
const HOME = join(ROOT, "opencode-v1");
const OFFLINE = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS"];
/** After a failed request the adapter may start the host again, a moment after it has gone idle. */
const RETRY_GRACE_MS = 5000;

export const DATABASE = join(HOME, ".local/share/opencode/opencode.db");

export const can = {
  restart: true,
  delete: true,
  fork: true,
  readOnly: true,
  compactionReserve: true,
  signedThinking: true,
};

export const settingsFiles = (sandbox) => [
  join(sandbox.folder, "opencode.json"),
  join(HOME, ".local/state/opencode/model.json"),
];

export const tools = {
  shell: (command) => ["bash", { command, description: "Run a command" }],
  read: (filePath) => ["read", { filePath }],
  write: (filePath, content) => ["write", { filePath, content }],
  skill: (name) => ["skill", { name }],
};

/** Writes the project's settings and returns how to start the host in it. `hostSettings` are OpenCode's own. */
export function install({ sandbox, provider, compactionReserve, hostSettings }) {
  // With these two the host skips its start-up install of its plugin package.
  const settings = join(HOME, ".config/opencode");
  fs.mkdirSync(join(settings, "node_modules"), { recursive: true });
  writeFile(join(settings, "package-lock.json"), {
    packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
  });
  writeFile(join(sandbox.folder, "opencode.json"), {
    plugin: [ADAPTER],
    model: DEFAULT_MODEL,
    enabled_providers: Object.keys(PROVIDERS),
    provider: catalogue(provider.url, compactionReserve !== undefined),
    compaction: { reserved: compactionReserve },
    agent: { title: { disable: true } },
    share: "disabled",
    snapshot: false,
    lsp: false,
    formatter: false,
    ...hostSettings,
  });
  // The `skill` tool lists a skill's other files with ripgrep, which the host would download if it found none.
  writeFile(join(HOME, "bin/rg"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  const env = {
    PATH: [process.env.PATH, join(HOME, "bin")].join(delimiter),
    HOME,
    TMPDIR: ROOT,
    BURSAR_BINARY: LAUNCHER,
    npm_config_registry: `${provider.url}/registry/`,
    ...Object.fromEntries(OFFLINE.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
  };
  return { cwd: sandbox.project, env };
}

/** The host heeds its `reserved` setting only for a model with an input limit. */
function catalogue(url, limitInput) {
  const wires = {
    chat: { npm: "@ai-sdk/openai-compatible", variant: (reasoningEffort) => ({ reasoningEffort }) },
    anthropic: { npm: "@ai-sdk/anthropic", variant: (effort) => ({ thinking: { type: "adaptive" }, effort }) },
  };
  const describe = ({ price, window, maxOutput }, { variant }) => ({
    reasoning: true,
    tool_call: true,
    modalities: { input: ["text", "image"], output: ["text"] },
    limit: { context: window, input: limitInput ? window : undefined, output: maxOutput },
    cost: { input: price.input, output: price.output, cache_read: price.cacheRead, cache_write: price.cacheWrite },
    variants: { max: { disabled: true }, ...Object.fromEntries(LEVELS.map((level) => [level, variant(level)])) },
  });
  return Object.fromEntries(
    Object.entries(PROVIDERS).map(([id, { wire, models }]) => [
      id,
      {
        npm: wires[wire].npm,
        options: { baseURL: `${url}/v1`, apiKey: "unused" },
        models: Object.fromEntries(models.map((model) => [model.name, describe(model, wires[wire])])),
      },
    ]),
  );
}

/** Emits each of the host's events under its project's folder. */
const events = new EventEmitter().setMaxListeners(0);
let server;

async function serve({ env }) {
  const stdio = ["ignore", "pipe", "pipe"];
  const child = spawn(EXECUTABLE, ["serve", "--hostname", "127.0.0.1", "--port", "0"], { cwd: ROOT, env, stdio });
  const closed = once(child, "exit");
  child.stderr.pipe(fs.createWriteStream(join(HOME, "stderr.log"), { flags: "a" }));
  const url = await new Promise((resolve, reject) => {
    readLines(child.stdout, (line) => line.includes("http://") && resolve(line.match(/http:\S+/)[0]));
    closed.then(([code]) => reject(new Error(`OpenCode exited with ${code}`)), reject);
  });
  const [stream] = await once(get(`${url}/global/event`), "response");
  // The stream breaks when the server is killed.
  stream.on("error", () => {});
  readLines(stream, (line) => {
    const { directory, payload } = line.startsWith("data:") ? JSON.parse(line.slice("data:".length)) : {};
    if (directory) events.emit(directory, payload);
  });
  return { url, child, closed };
}

export async function stop() {
  server?.child.kill("SIGKILL");
  await server?.closed;
  server = undefined;
}

export async function open(options) {
  const launch = install(options);
  server ??= await serve(launch);
  const session = new OpenCodeSession(launch, options);
  session.id = (await session.call("POST", "/session", { permission: options.permission })).id;
  return session;
}

/** Runs the host's command line in the project, to its end. */
export async function cli(options, ...args) {
  const child = spawn(EXECUTABLE, args, { ...install(options), stdio: ["ignore", "pipe", "pipe"] });
  const [out, err, [code]] = await Promise.all([readAll(child.stdout), readAll(child.stderr), once(child, "exit")]);
  return { out, err, code };
}

/** The sessions of this test. Toasts name no session, so they go to the one that was used last. */
const sessions = new Set();
let active;

class OpenCodeSession {
  id;
  notices = [];
  #launch;
  #choice;
  #changes = new EventEmitter();
  #busy = false;
  #listener = (event) => this.#receive(event);

  constructor(launch, { model = DEFAULT_MODEL, level, readOnly }) {
    this.#launch = launch;
    this.#choice = { model, level, readOnly };
    events.on(launch.cwd, this.#listener);
    sessions.add(this);
  }

  /** Like the terminal UI, it sends its model and level with every prompt. */
  async prompt(text, more) {
    const parts = [{ type: "text", text }];
    const { info } = await this.#use("message", { ...this.#settings(), model: this.#model(), parts, ...more });
    if (info.error || !info.finish) await this.#nextChange(RETRY_GRACE_MS, true);
    while (this.#busy) await this.#nextChange(RETRY_GRACE_MS);
    return textOf((await this.call("GET", `/session/${this.id}/message?limit=1`))[0]);
  }

  async command(line) {
    const [, command, rest] = line.match(/^\/(\S+)\s*(.*)$/s);
    const body = { ...this.#settings(), model: this.#choice.model, command, arguments: rest };
    return textOf(await this.#use("command", body)).replace(/^`+\n.*\n\n|\n`+$/g, "");
  }

  abort() {
    return this.#use("abort");
  }

  compact() {
    return this.#use("summarize", this.#model());
  }

  remind(text) {
    const parts = [{ type: "text", text, synthetic: true }];
    return this.#use("message", { ...this.#settings(), model: this.#model(), noReply: true, parts });
  }

  delete() {
    return this.call("DELETE", `/session/${this.id}`);
  }

  pickModel(model, level) {
    Object.assign(this.#choice, { model, level });
  }

  pickLevel(level) {
    this.#choice.level = level;
  }

  async restart() {
    await stop();
    server = await serve(this.#launch);
    this.#busy = false;
  }

  async fork() {
    const fork = new OpenCodeSession(this.#launch, this.#choice);
    fork.id = (await this.#use("fork", {})).id;
    return fork;
  }

  async close() {
    events.off(this.#launch.cwd, this.#listener);
    sessions.delete(this);
    if (sessions.size === 0 && server) await this.call("POST", "/instance/dispose");
  }

  messages() {
    return this.call("GET", `/session/${this.id}/message`);
  }

  /** Any route of the host's API. */
  async call(method, route, body) {
    const headers = { "content-type": "application/json", "x-opencode-directory": this.#launch.cwd };
    const response = await fetch(server.url + route, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${route}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }

  #use(action, body) {
    active = this;
    return this.call("POST", `/session/${this.id}/${action}`, body);
  }

  #settings() {
    return { agent: this.#choice.readOnly ? "plan" : "build", variant: this.#choice.level };
  }

  #model() {
    const [providerID, modelID] = this.#choice.model.split("/");
    return { providerID, modelID };
  }

  async #nextChange(ms, toBusy) {
    const signal = AbortSignal.timeout(ms);
    await once(this.#changes, toBusy ? "busy" : "idle", { signal }).catch(() => {});
  }

  #receive({ type, properties }) {
    // A toast repeats the warnings that it replaces on the screen.
    if (type === "tui.toast.show" && active === this) this.notices.push(properties.message.split("\n\n").at(-1));
    if (type !== "session.status" || properties.sessionID !== this.id) return;
    this.#busy = properties.status.type !== "idle";
    this.#changes.emit(this.#busy ? "busy" : "idle");
  }
}

function textOf({ parts }) {
  return parts.findLast((part) => part.type === "text")?.text;
}
