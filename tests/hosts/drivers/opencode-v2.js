// OpenCode V2, one server for all sessions.

import { once } from "node:events";
import { join } from "node:path";
import { DEFAULT_MODEL } from "../models.js";
import { writeFile } from "../sandbox.js";
import { ADAPTER, environment, Server } from "./opencode-v2/server.js";

export { DATABASE } from "./opencode-v2/server.js";
export const can = {
  restart: true,
  delete: true,
  fork: true,
  readOnly: true,
  compactionReserve: true,
  signedThinking: true,
  jevClient: true,
};

export const settingsFiles = (sandbox) => [join(sandbox.project, "opencode.json")];

export const tools = {
  shell: (command) => ["shell", { command }],
  read: (path) => ["read", { path }],
  write: (path, content) => ["write", { path, content }],
  skill: (id) => ["skill", { id }],
};

const server = new Server();
let started;

function ref(model, variant) {
  const [providerID, id] = model.split("/");
  return { providerID, id, variant };
}

function jevProvider(url) {
  return {
    package: "@opencode/ai/providers/typesafe-ai/decisions",
    settings: { baseURL: `${url}/v1`, apiKey: "the-hosts-key" },
    models: { "jev-1.14": { type: "decision" } },
  };
}

/** Writes the project's settings for OpenCode. */
export function configure(sandbox, settings) {
  writeFile(join(sandbox.project, "opencode.json"), { plugins: [ADAPTER], ...settings });
}

/** `hostSettings` and `permissions` are OpenCode's own. */
export async function open({
  sandbox,
  provider,
  model,
  level,
  readOnly,
  compactionReserve,
  jevUrl,
  hostSettings,
  permissions,
}) {
  started ??= server.start(environment(provider.url));
  await started;
  configure(sandbox, {
    compaction: { buffer: compactionReserve },
    providers: jevUrl && { judges: jevProvider(jevUrl) },
    ...hostSettings,
  });
  // As the terminal UI does, name the model and the agent even if they are the default. A title saves the request for one.
  const { id } = await server.call("POST", "/session", {
    title: "Test",
    location: { directory: sandbox.project },
    model: ref(model ?? DEFAULT_MODEL, level),
    agent: readOnly ? "plan" : "build",
    permissions,
  });
  return new OpenCodeSession(id, provider);
}

export async function stop() {
  if (started) await server.kill();
  started = undefined;
}

class OpenCodeSession {
  notices = [];
  #provider;
  /** Lines that wait for their place in the transcript. */
  #held = [];
  #runsEnded = 0;

  constructor(id, provider) {
    this.id = id;
    this.#provider = provider;
    server.on("event", this.#observe);
  }

  async prompt(text, more) {
    await this.#run("prompt", { text, ...more });
    const last = (await this.call("GET", "context")).findLast(({ type }) => type === "assistant");
    return last?.content.flatMap((part) => (part.type === "text" ? part.text : [])).join("");
  }

  async command(line) {
    const [, name, text] = /^\/(\S+) ?(.*)$/s.exec(line);
    const isReply = (notice) => !notice.startsWith("bursar: ");
    await this.call("POST", "command", { name, text });
    await this.#until(() => this.notices.some(isReply));
    return this.notices.splice(this.notices.findIndex(isReply), 1)[0];
  }

  abort() {
    return this.call("POST", "interrupt");
  }

  compact() {
    return this.#run("compact", {});
  }

  remind(text) {
    return this.call("POST", "synthetic", { text, delivery: "steer", resume: false });
  }

  delete() {
    return this.call("DELETE");
  }

  pickModel(id, level) {
    return this.call("POST", "model", { model: ref(id, level) });
  }

  async pickLevel(variant) {
    const { model } = await this.call("GET");
    await this.call("POST", "model", { model: { ...model, variant } });
  }

  async restart() {
    await server.kill();
    await server.start(environment(this.#provider.url));
  }

  /** What `opencode reload` does: every plugin is closed and set up again. */
  reload() {
    return server.call("POST", "/location/reload");
  }

  async fork() {
    return new OpenCodeSession((await this.call("POST", "fork", {})).id, this.#provider);
  }

  async close() {
    server.off("event", this.#observe);
    // The test may have deleted the session.
    await this.abort().catch(() => {});
  }

  /** Resolves when a line is waiting for its place in the transcript. */
  held() {
    return this.#until(() => this.#held.length > 0);
  }

  /** Any of the session's endpoints. */
  call(method, path, body) {
    return server.call(method, `/session/${[this.id, path].filter(Boolean).join("/")}`, body);
  }

  async #run(path, body) {
    const before = this.#runsEnded;
    await this.call("POST", path, body);
    await this.#until(() => this.#runsEnded > before && this.#held.length === 0);
  }

  async #until(condition) {
    while (!condition()) await once(server, "event");
  }

  #observe = ({ type, data }) => {
    if (data?.sessionID !== this.id) return;
    if (/^session\.execution\.(succeeded|failed|interrupted)$/.test(type)) this.#runsEnded++;
    if (type === "rpc.bursar.held") this.#held.push(data.text);
    if (data.item?.payload.metadata?.source === "bursar") {
      this.notices.push(data.item.payload.description);
      if (this.#held[0] === this.notices.at(-1)) this.#held.shift();
    }
  };
}
