// Pi in RPC mode, a process for each session.

import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { readLines } from "../../../packages/client/src/lines.ts";
import { DEFAULT_MODEL, LEVELS, PROVIDERS } from "../models.js";
import { LAUNCHER, REPOSITORY, ROOT, writeFile } from "../sandbox.js";

const CLI = join(REPOSITORY, "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js");
export const ADAPTER = join(REPOSITORY, "packages/pi/src/index.ts");

export const can = {
  restart: true,
  fork: true,
  readOnly: true,
  compactionReserve: true,
  signedThinking: true,
  jevClient: true,
};

export const settingsFiles = (sandbox) => [join(sandbox.folder, ".pi/agent/settings.json")];

export const tools = {
  shell: (command) => ["bash", { command }],
  read: (path) => ["read", { path }],
  write: (path, content) => ["write", { path, content }],
  skill: (name) => ["read", { path: `.opencode/skills/${name}/SKILL.md` }],
};

/** Writes Pi's settings for a test and returns how to start it. `hostSettings`, `providers` and `args` are Pi's own. */
export function install({ sandbox, provider, model, level, readOnly, compactionReserve, jevUrl, ...own }) {
  const { hostSettings, providers, keepRecent, args = [] } = own;
  const agent = join(sandbox.folder, ".pi/agent");
  const [defaultProvider, defaultModel] = DEFAULT_MODEL.split("/");
  const jev = jevUrl && { "opencode-go": { baseUrl: `${jevUrl}/v1`, apiKey: "the-hosts-key" } };
  writeFile(join(agent, "models.json"), { providers: { ...catalogue(provider.url), ...jev, ...providers } });
  writeFile(join(agent, "settings.json"), {
    extensions: [ADAPTER],
    defaultProvider,
    defaultModel,
    cacheWarming: "off",
    images: { autoResize: false },
    retry: { baseDelayMs: 20 },
    compaction: { reserveTokens: compactionReserve, keepRecentTokens: keepRecent },
    ...hostSettings,
  });
  const flags = Object.entries({ "--model": model, "--thinking": level, "--exclude-tools": readOnly && "write,edit" });
  const env = {
    PATH: process.env.PATH,
    HOME: sandbox.folder,
    TMPDIR: ROOT,
    PI_OFFLINE: "1",
    BURSAR_BINARY: LAUNCHER,
    NODE_COMPILE_CACHE: join(ROOT, "compiled"),
  };
  return { args: [CLI, ...flags.filter(([, value]) => value).flat(), ...args], options: { cwd: sandbox.project, env } };
}

function catalogue(url) {
  const thinkingLevelMap = { off: null, minimal: null, ...Object.fromEntries(LEVELS.map((level) => [level, level])) };
  const wires = {
    chat: { api: "openai-completions", baseUrl: `${url}/v1` },
    anthropic: { api: "anthropic-messages", baseUrl: url, compat: { forceAdaptiveThinking: true } },
  };
  const describe = ({ name, price, window, maxOutput }) => ({
    id: name,
    reasoning: true,
    thinkingLevelMap,
    input: ["text", "image"],
    cost: price,
    contextWindow: window,
    maxTokens: maxOutput,
  });
  return Object.fromEntries(
    Object.entries(PROVIDERS).map(([id, { wire, models }]) => [
      id,
      { ...wires[wire], apiKey: "unused", models: models.map(describe) },
    ]),
  );
}

const REMINDER = `export default (pi) => pi.registerCommand("remind", {
  handler: (content) => pi.sendMessage({ customType: "reminder", content, display: false }, { deliverAs: "steer" }),
});`;

export function open(options) {
  if (options.reminders) writeFile(join(options.sandbox.folder, ".pi/agent/extensions/remind.js"), REMINDER);
  return new PiSession(install(options)).start();
}

class PiSession {
  notices = [];
  /** Pi's footer line. */
  status;
  /** The titles of the questions that extensions asked. Each is dismissed. */
  questions = [];
  #launch;
  #process;
  #closed;
  #events = new EventEmitter();
  #calls = 0;

  constructor(launch) {
    this.#launch = launch;
  }

  async start(...more) {
    const { args, options } = this.#launch;
    const stdio = ["pipe", "pipe", "inherit"];
    this.#process = spawn(process.execPath, [...args, "--mode", "rpc", ...more], { ...options, stdio });
    this.#closed = once(this.#process, "close");
    readLines(this.#process.stdout, (line) => this.#receive(JSON.parse(line)));
    await this.call("get_state");
    return this;
  }

  async prompt(message, images) {
    await Promise.all([this.#next("agent_settled"), this.call("prompt", { message, images })]);
    return (await this.call("get_last_assistant_text")).text;
  }

  async command(message) {
    const before = this.notices.length;
    await this.call("prompt", { message });
    return this.notices.splice(before).join("\n");
  }

  async statusBecomes(text) {
    while (this.status !== text) await this.#next("extension_ui_request");
  }

  remind(text) {
    return this.call("prompt", { message: `/remind ${text}` });
  }

  abort() {
    return this.call("abort");
  }

  compact() {
    return this.call("compact");
  }

  async pickModel(id, level) {
    const [provider, modelId] = id.split("/");
    await this.call("set_model", { provider, modelId });
    if (level) await this.pickLevel(level);
  }

  pickLevel(level) {
    return this.call("set_thinking_level", { level });
  }

  async restart() {
    const { sessionFile } = await this.call("get_state");
    this.#process.kill("SIGKILL");
    await this.#closed;
    await this.start("--session", sessionFile);
  }

  async fork() {
    return new PiSession(this.#launch).start("--fork", (await this.call("get_state")).sessionFile);
  }

  async close() {
    this.#process.kill();
    await this.#closed;
  }

  /** Any of Pi's RPC commands. */
  async call(type, fields) {
    const id = `call-${++this.#calls}`;
    this.#send({ id, type, ...fields });
    const response = await this.#next(id);
    if (!response.success) throw new Error(`${type}: ${response.error}`);
    return response.data;
  }

  async #next(name) {
    const exited = this.#closed.then(([code]) => Promise.reject(new Error(`Pi exited with ${code}`)));
    return (await Promise.race([once(this.#events, name), exited]))[0];
  }

  #send(message) {
    this.#process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  #receive(event) {
    if (event.method === "notify") this.notices.push(event.message);
    if (event.method === "setStatus") this.status = event.statusText;
    if (event.method === "confirm" || event.method === "select") {
      this.questions.push(event.title);
      this.#send({ type: "extension_ui_response", id: event.id, cancelled: true });
    }
    if (event.type === "extension_error") throw new Error(`an extension threw in ${event.event}: ${event.error}`);
    this.#events.emit(event.type === "response" ? event.id : event.type, event);
  }
}
