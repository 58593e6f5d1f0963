// The real servers, as scripts/judge-servers installs them.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { REPOSITORY } from "../paths.js";

const TOOLS = join(REPOSITORY, ".tools/judges");

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Resolves to the server's address once it is ready. It stops with the test. */
async function start(context, program, args, healthPath, env) {
  assert.ok(existsSync(join(TOOLS, program)), `${program} is missing. Run scripts/judge-servers`);
  const port = await freePort();
  const place = ["--host", "127.0.0.1", "--port", `${port}`];
  const server = spawn(join(TOOLS, program), [...args, ...place], { env, stdio: "ignore" });
  context.after(() => server.kill("SIGKILL"));
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(url + healthPath).catch(() => undefined))?.ok) {
    assert.equal(server.exitCode ?? server.signalCode, null, `${program} ended before it was ready`);
    await sleep(100);
  }
  return url;
}

/** Hashed answers behind the makers' own validation. */
export function jevStyle(context, key) {
  return start(context, "python/bin/jev-style", ["serve", "--fake", "--api-key-env", "KEY"], "/healthz", { KEY: key });
}

export function llamaServer(context, tokens = 2048) {
  const args = ["--model", join(TOOLS, "smollm2.gguf"), "--ctx-size", `${tokens}`, "--parallel", "1", "--threads", "1"];
  return start(context, "llama/bin/llama-server", [...args, "--jinja"], "/health", {});
}
