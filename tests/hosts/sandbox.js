// One test's folders, settings and binary.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { BINARY } from "../paths.js";

export { BINARY, REPOSITORY } from "../paths.js";

/** Lives as long as the run. Drivers keep their shared files here. */
export const ROOT = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "bursar-hosts-")));

/**
 * What every host gets as `BURSAR_BINARY`. Each test rewrites it to start the binary with that test's settings and
 * data, so a host process can outlive a test.
 */
export const LAUNCHER = join(ROOT, "bursar");

export function writeFile(path, content, options) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, content.constructor === Object ? JSON.stringify(content) : content, options);
}

export class Sandbox {
  binary = BINARY;
  folder = fs.mkdtempSync(join(ROOT, "test-"));
  project = join(this.folder, "project");
  settingsFile = join(this.folder, "config/bursar/bursar.jsonc");
  #pids = join(this.folder, "pids");
  env = {
    HOME: this.folder,
    XDG_CONFIG_HOME: join(this.folder, "config"),
    XDG_DATA_HOME: join(this.folder, "data"),
    XDG_STATE_HOME: join(this.folder, "state"),
    XDG_CACHE_HOME: join(this.folder, "cache"),
  };

  constructor(settings) {
    fs.cpSync(join(import.meta.dirname, "project"), this.project, { recursive: true });
    writeFile(this.#pids, "");
    if (settings) writeFile(this.settingsFile, settings);
    this.setBinary(`'${BINARY}' "$@"`);
  }

  /** Puts a shell command in the binary's place or, with `null`, nothing. */
  setBinary(command) {
    fs.rmSync(LAUNCHER, { force: true });
    if (command === null) return;
    const exports = Object.entries(this.env).map(([name, value]) => `export ${name}='${value}'`);
    const lines = ["#!/bin/sh", ...exports, `echo $$ >> '${this.#pids}'`, `exec ${command}`, ""];
    writeFile(LAUNCHER, lines.join("\n"), { mode: 0o755 });
  }

  /** Signals the binaries that this test's host has started. */
  signalBinary(signal) {
    const pids = fs.readFileSync(this.#pids, "utf8").split("\n").filter(Boolean);
    if (signal === "SIGKILL") writeFile(this.#pids, "");
    for (const pid of pids) {
      try {
        process.kill(Number(pid), signal);
      } catch (error) {
        if (error.code !== "ESRCH") throw error;
      }
    }
  }

  /** Runs the command line on this test's data. */
  bursar(...args) {
    return execFileSync(BINARY, args, { env: this.env, cwd: this.project, encoding: "utf8" });
  }

  write(path, content) {
    writeFile(join(this.project, path), content);
  }

  has(path) {
    return fs.existsSync(join(this.project, path));
  }
}
