// The delay that a plugin adds in each real host: from a prompt to the provider's request. Sessions with and without
// it take turns, and the figure is the median of the differences.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { TIERS } from "../tests/hosts/models.js";
import { Provider } from "../tests/hosts/provider/index.js";
import { ROOT, Sandbox, writeFile } from "../tests/hosts/sandbox.js";
import { median, ms, PEERS, quantile, row } from "./measure.js";

const WITHOUT = { pi: { extensions: [] }, "opencode-v1": { plugin: [] }, "opencode-v2": { plugins: [] } };
const TURNS = Number(process.env.BURSAR_TURNS ?? 61);
const DEPTHS = (process.env.BURSAR_DEPTHS ?? "0,500").split(",").map(Number);

export async function run() {
  const provider = await new Provider().start();
  const judge = await instantJev();
  for (const host of process.env.BURSAR_HOSTS?.split(",") ?? Object.keys(WITHOUT)) {
    const driver = await import(`../tests/hosts/drivers/${host}.js`);
    try {
      await compare(host, driver, provider, judge);
    } finally {
      await driver.stop?.();
    }
  }
  provider.stop();
  judge.close().closeAllConnections();
}

async function compare(host, driver, provider, judge) {
  const open = async (hostSettings, tool) => {
    const sandbox = new Sandbox({ tiers: TIERS });
    const session = await driver.open({ sandbox, provider, hostSettings });
    await session.prompt("Say hello");
    const ours = provider.requests.at(-1).tools.filter((name) => name.startsWith("jev_"));
    assert.ok(tool ? ours.includes(tool) : ours.length === 0, `${host} offers ${ours}`);
    return { session, sandbox };
  };
  const arms = [await open(WITHOUT[host]), await open({}, "jev_recall")];
  if (host === "opencode-v1") arms.push(await open({ plugin: [orchestrator(judge)] }, "jev_parallel"));
  for (const depth of DEPTHS) {
    for (const arm of arms) await deepen(arm, depth, driver, provider);
    const delays = arms.map(() => []);
    for (let turn = 0; turn < TURNS; turn++) {
      // The order turns, since the work that a host does after one turn slows the next.
      for (const n of arms.keys()) {
        const at = (n + turn) % arms.length;
        delays[at].push(await delay(arms[at].session, provider));
      }
    }
    const added = (at) => {
      const differences = delays[at].map((time, turn) => time - delays[0][turn]);
      const margin = 1 / Math.sqrt(TURNS);
      const [low, high] = [0.5 - margin, 0.5 + margin].map((share) => quantile(differences, share).toFixed(1));
      return `${ms(median(differences))} (${low} to ${high})`;
    };
    const work = `Added to a turn in ${host}, ${depth} requests in (alone ${ms(median(delays[0]))})`;
    row(work, added(1), arms[2] && `opencode-jev-orchestrator ${added(2)}`);
  }
  if (arms[2]) assert.ok(judge.calls >= TURNS);
  for (const { session } of arms) await session.close();
}

async function delay(session, provider) {
  provider.requests.length = 0;
  const start = performance.now();
  const arrived = provider.received("cheap").then(() => provider.requests[0].arrived - start);
  await session.prompt("Add a flag that lists the open files");
  await new Promise((resolve) => setTimeout(resolve, 50));
  return arrived;
}

async function deepen({ session, sandbox }, requests, driver, provider) {
  for (let done = 0; done < requests; done += 20) {
    const files = Array.from({ length: 19 }, (_, n) => `part${done + n}.txt`);
    for (const file of files) sandbox.write(file, `the text of ${file}\n`.repeat(8));
    provider.requests.length = 0;
    provider.script("cheap", ...files.map((file) => ({ calls: [driver.tools.read(join(sandbox.project, file))] })));
    await session.prompt("Read the next parts");
  }
}

async function instantJev() {
  const answers = { model_tier: { type: "choice", choice: "fast", confidence: 0.9, probabilities: { fast: 1 } } };
  const server = createServer((request, response) => {
    server.calls++;
    request.resume().on("end", () => {
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ model: "jev", answers }));
    });
  });
  server.calls = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

/** The older plugin as published, pointed at the instant judge and the scripted models. */
function orchestrator(judge) {
  const tier = (model) => ({ model: `mock/${model}`, fallbacks: [] });
  const tiers = { fast: tier("cheap"), balanced: tier("spare"), strong: tier("strong") };
  writeFile(join(ROOT, "opencode-v1/.config/opencode/opencode-jev-orchestrator.json"), { tiers });
  const env = { JEV_KEY: "unused", TYPESAFE_BASE_URL: `http://127.0.0.1:${judge.address().port}` };
  const entry = pathToFileURL(join(PEERS, "node_modules/opencode-jev-orchestrator/dist/index.js"));
  const file = join(ROOT, "orchestrator.mjs");
  writeFile(file, `Object.assign(process.env, ${JSON.stringify(env)});\nexport { default } from "${entry}";\n`);
  return pathToFileURL(file).href;
}
