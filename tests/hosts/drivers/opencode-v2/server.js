// `opencode serve` of OpenCode V2, in a home of its own, reaching nothing but the scripted provider.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { get } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { readLines } from "../../../../packages/client/src/lines.ts";
import { DEFAULT_MODEL, LEVELS, PROVIDERS } from "../../models.js";
import { LAUNCHER, REPOSITORY, ROOT } from "../../sandbox.js";

export const BINARY = join(REPOSITORY, `node_modules/@opencode/cli-${process.platform}-${process.arch}/bin/opencode`);
const HOME = join(ROOT, "opencode-v2");
export const DATABASE = join(HOME, ".local/share/opencode/opencode.db");
export const ADAPTER = join(REPOSITORY, "packages/opencode-v2");
/** These would look for servers on their default ports, or online. */
const OTHER_PROVIDERS = ["ollama", "lmstudio", "vllm", "opencode"].map((name) => `-opencode.provider.${name}`);

export function environment(providerUrl) {
  const config = {
    update: "disable",
    share: "disabled",
    snapshots: false,
    model: DEFAULT_MODEL,
    plugins: OTHER_PROVIDERS,
    providers: catalogue(providerUrl),
  };
  const switches = ["AUTOUPDATE", "MODELS_FETCH", "FREE_MODELS", "FILEWATCHER"];
  return {
    PATH: process.env.PATH,
    HOME,
    TMPDIR: ROOT,
    BURSAR_BINARY: LAUNCHER,
    OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
    ...Object.fromEntries(switches.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
  };
}

function catalogue(url) {
  const wires = { chat: ["openai-compatible", "reasoningEffort"], anthropic: ["anthropic", "effort"] };
  const provider = ({ wire, models }) => {
    const [name, option] = wires[wire];
    const describe = ({ price: { input, output, cacheRead, cacheWrite }, window, maxOutput }) => ({
      limit: { context: window, output: maxOutput },
      cost: { input, output, cache: { read: cacheRead, write: cacheWrite } },
      variants: LEVELS.map((id) => ({ id, settings: { [option]: id } })),
    });
    return {
      package: `@opencode/ai/providers/${name}`,
      settings: { baseURL: `${url}/v1`, apiKey: "unused" },
      models: Object.fromEntries(models.map((model) => [model.name, describe(model)])),
    };
  };
  return Object.fromEntries(Object.entries(PROVIDERS).map(([id, one]) => [id, provider(one)]));
}

/** Runs `opencode` to its end, with a server of its own. */
export async function opencode({ provider, sandbox }, ...args) {
  const options = { cwd: sandbox.project, env: environment(provider.url), stdio: ["ignore", "pipe", "pipe"] };
  const child = spawn(BINARY, [...args, "--standalone"], options);
  const [output, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  return { output, errors, code };
}

/** Emits each of the host's events as `event`. */
export class Server extends EventEmitter {
  #password = randomUUID();
  #headers = { authorization: `Basic ${btoa(`opencode:${this.#password}`)}`, "content-type": "application/json" };
  #process;
  #exited;
  #url;

  async start(env) {
    const args = ["serve", "--stdio", "--hostname", "127.0.0.1", "--port", "0"];
    const options = {
      cwd: ROOT,
      env: { ...env, OPENCODE_PASSWORD: this.#password },
      stdio: ["pipe", "pipe", "inherit"],
    };
    this.setMaxListeners(0);
    this.#process = spawn(BINARY, args, options);
    this.#exited = once(this.#process, "exit");
    const failed = this.#exited.then(([code]) => Promise.reject(new Error(`OpenCode exited with ${code}`)));
    this.#url = JSON.parse(await Promise.race([once(this.#process.stdout, "data"), failed])).url;
    const [events] = await once(get(`${this.#url}/api/event`, { headers: this.#headers }), "response");
    // The stream breaks off when the server is killed.
    events.on("error", () => {});
    readLines(events, (line) => line.startsWith("data:") && this.emit("event", JSON.parse(line.slice(5))));
    await once(this, "event");
  }

  async kill() {
    this.#process.kill("SIGKILL");
    await this.#exited;
  }

  async call(method, path, body) {
    const request = { method, headers: this.#headers, body: body && JSON.stringify(body) };
    const response = await fetch(`${this.#url}/api${path}`, request);
    const answer = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${answer}`);
    return answer && JSON.parse(answer).data;
  }
}
