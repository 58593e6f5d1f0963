// Runs each scenario on each host.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { TIERS } from "./models.js";
import { Provider } from "./provider/index.js";
import { ROOT, Sandbox, writeFile } from "./sandbox.js";

const TIMEOUT_MS = 120_000;
const scenarios = [];

/**
 * Options: `settings` (bursar's, over the usual tiers; a string is the whole file, `null` is no file), `needs` (a key
 * of the driver's `can`), `only` (a host's name), `mayReject` (the provider may refuse requests).
 */
export function scenario(name, ...rest) {
  scenarios.push({ name, run: rest.pop(), ...rest[0] });
}

export async function runOn(drivers) {
  const provider = await new Provider().start();
  for (const [hostName, driver] of drivers) {
    describe(hostName, () => {
      after(() => driver.stop?.());
      for (const one of scenarios.filter(({ only = hostName }) => only === hostName)) {
        const skip = one.needs && !driver.can[one.needs] && `the host has no ${one.needs}`;
        test(one.name, { skip, timeout: TIMEOUT_MS }, (context) => play(one, driver, provider, context));
      }
    });
  }
  after(() => {
    provider.stop();
    if (process.env.BURSAR_KEEP) console.log(`The hosts' files are in ${ROOT}`);
    else fs.rmSync(ROOT, { recursive: true, force: true, maxRetries: 3 });
  });
}

async function play({ run, settings = {}, mayReject }, driver, provider, context) {
  provider.reset();
  const sandbox = new Sandbox(settings?.constructor === Object ? { tiers: TIERS, ...settings } : settings);
  const sessions = [];
  const track = (session) => {
    sessions.push(session);
    return session;
  };
  context.after(async () => {
    const bodies = provider.requests.map(({ body }) => JSON.stringify(body));
    if (process.env.BURSAR_KEEP) writeFile(join(sandbox.folder, "requests.jsonl"), bodies.join("\n"));
    for (const session of sessions) await session.close();
    sandbox.signalBinary("SIGKILL");
  });
  const open = async (options = {}) => track(await driver.open({ sandbox, provider, ...options }));
  const fork = async (session) => track(await session.fork());
  await run({
    context,
    open,
    fork,
    provider,
    sandbox,
    tools: driver.tools,
    can: driver.can,
    database: driver.DATABASE,
    settingsFiles: driver.settingsFiles(sandbox),
  });
  const rejections = provider.requests.flatMap((request) => request.rejected ?? []);
  if (!mayReject) assert.deepEqual(rejections, []);
}
