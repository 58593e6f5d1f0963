// A user with an empty home, the three real hosts on the PATH, and no network but loopback.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { after } from "node:test";
import * as v1 from "../hosts/drivers/opencode-v1.js";
import * as v2 from "../hosts/drivers/opencode-v2/server.js";
import * as pi from "../hosts/drivers/pi.js";
import { Provider } from "../hosts/provider/index.js";
import { BINARY, ROOT, writeFile } from "../hosts/sandbox.js";

export const HOSTS = ["pi", "opencode-v1", "opencode-v2"];
export const HARD_PROMPT = "Find the root cause of the intermittent deadlock between the scheduler and the worker pool";

export const provider = await new Provider().start();
after(() => {
  provider.stop();
  if (process.env.BURSAR_KEEP) console.log(`The homes are in ${ROOT}`);
  else fs.rmSync(ROOT, { recursive: true, force: true, maxRetries: 3 });
});

export class User {
  home = fs.mkdtempSync(join(ROOT, "the usér-"));
  project = this.path("project");
  binary = BINARY;
  /** What the host said in the latest `modelsAskedBy`. */
  printed = "";
  #commands = {};

  /** The hosts get the suite's providers from its drivers, but not the drivers' adapters or binary. */
  constructor(hosts = HOSTS) {
    fs.mkdirSync(this.project);
    const sandbox = { folder: this.home, project: this.project };
    const forPi = pi.install({ sandbox, provider, hostSettings: { extensions: undefined } });
    const forV1 = v1.install({ sandbox, provider, hostSettings: { plugin: undefined } });
    fs.cpSync(join(forV1.env.HOME, ".config"), this.path(".config"), { recursive: true });
    fs.renameSync(this.path("opencode.json"), this.path("v1.json"));
    const { OPENCODE_CONFIG_CONTENT, ...forV2 } = v2.environment(provider.url);
    this.write("v2.json", OPENCODE_CONFIG_CONTENT);
    const launchers = {
      pi: ["pi", `exec '${process.execPath}' '${forPi.args[0]}'`],
      "opencode-v1": ["opencode", `OPENCODE_CONFIG=~/v1.json OPENCODE_DB=~/v1.db exec '${v1.EXECUTABLE}'`],
      "opencode-v2": ["opencode", `OPENCODE_CONFIG_CONTENT=$(cat ~/v2.json) OPENCODE_DB=~/v2.db exec '${v2.BINARY}'`],
    };
    for (const host of hosts) this.addProgram(host, ...launchers[host]);
    this.env = { ...forPi.options.env, ...forV1.env, ...forV2, HOME: this.home, BURSAR_BINARY: undefined };
  }

  /** Puts a shell command on the PATH, in a folder of its own. */
  addProgram(host, name, command) {
    this.#commands[host] = this.path(`bin/${host}/${name}`);
    writeFile(this.#commands[host], `#!/bin/sh\n${command} "$@"\n`, { mode: 0o755 });
  }

  path(path) {
    return join(this.home, path);
  }

  write(path, content) {
    writeFile(this.path(path), content);
  }

  read(path) {
    return fs.readFileSync(this.path(path), "utf8");
  }

  has(path) {
    return fs.existsSync(this.path(path));
  }

  /** Runs a host or any other program; `text` is both streams. */
  run(program, args, input = "") {
    // Only the tools that the hosts need: a developer's own `pi` or `bursar` must not be found.
    const folders = [...Object.values(this.#commands).map(dirname), TOOLS];
    const env = { ...this.env, PWD: this.project, PATH: folders.join(delimiter) };
    return new Promise((resolve) => {
      const done = (error, stdout, stderr) => resolve({ code: error ? error.code : 0, stdout, text: stdout + stderr });
      const options = { cwd: this.project, env, timeout: 180_000, maxBuffer: Infinity };
      const { stdin } = execFile(this.#commands[program] ?? program, args, options, done);
      // A program need not read its input.
      stdin.on("error", () => {}).end(input);
    });
  }

  /** Runs a program that must succeed, and returns what it said. */
  async must(program, args, input) {
    const { code, text } = await this.run(program, args, input);
    assert.equal(code, 0, text);
    return text;
  }

  bursar(args, input) {
    return this.must(this.binary, args.split(" "), input);
  }

  /** Gives a host a hard prompt, and returns the models that were asked. */
  async modelsAskedBy(host, ...flags) {
    const args = { pi: ["-p"], "opencode-v1": ["run"], "opencode-v2": ["run", "--standalone"] }[host];
    provider.requests = [];
    this.printed = await this.must(host, [...args, ...flags, HARD_PROMPT]);
    assert.match(this.printed, /answer from/);
    assert.deepEqual(
      provider.requests.flatMap((request) => request.rejected ?? []),
      [],
    );
    return [...new Set(provider.requests.map((request) => request.model))].sort();
  }

  async setTiers() {
    await this.bursar("config set tiers.fast.model mock/cheap");
    await this.bursar("config set tiers.strong.model mock/strong");
  }
}

const TOOLS = join(ROOT, "tools");
fs.mkdirSync(TOOLS);
for (const tool of ["node", "npm", "sh", "cat", "sleep"]) {
  const found = process.env.PATH.split(delimiter).map((folder) => join(folder, tool));
  fs.symlinkSync(
    found.find((path) => fs.existsSync(path)),
    join(TOOLS, tool),
  );
}
