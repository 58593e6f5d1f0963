// `bursar serve`, timed from outside: each figure includes the pipe and the store's commit; a start and a resume also the client's JSON.

import assert from "node:assert/strict";
import fs from "node:fs";
import { TIERS } from "../tests/hosts/models.js";
import { Sandbox } from "../tests/hosts/sandbox.js";
import { Conversation, Serve } from "../tests/sidecar/wire.js";
import { conversation, outputs } from "./inputs.js";
import { median, ms, quantile, row, timed } from "./measure.js";

const sandbox = new Sandbox({ tiers: TIERS });
const resident = (serve) => fs.readFileSync(`/proc/${serve.process.pid}/status`, "utf8").match(/VmRSS:\s+(\d+)/)[1];

export async function run() {
  await start();
  for (const requests of [50, 500, 5000]) await resume(await decide(requests), `${requests} requests`);
  await decide(5000, false);
  const untouched = conversation(5000, sandbox.project, (step) => step < 5000);
  await resume(untouched, "5000 requests, never pruned or compacted");
}

async function start() {
  const [times, firsts, sizes] = [[], [], []];
  for (let n = 0; n < 21; n++) {
    const talk = new Conversation(`start-${n}`, sandbox.project);
    times.push(await timed(() => talk.open(new Serve(sandbox))));
    firsts.push(await timed(() => talk.prompt("Add a flag that lists the open files")));
    await talk.step("done");
    sizes.push(resident(talk.serve) / 1024);
    await talk.serve.close();
  }
  row("Sidecar: start to first answer; first prompt", `${ms(median(times))}; ${ms(median(firsts))}`);
  row("Sidecar: idle memory", `${Math.round(median(sizes))} MB`);
}

/** Without a `window` the host never compacts and the context grows to the end: a worst case that no model allows. */
async function decide(requests, window = true) {
  const [talk, next] = [new Conversation(`decide-${requests}-${window}`, sandbox.project), outputs(requests)];
  const [plain, prunes, compactions] = [[], [], []];
  const time = async (ask) => {
    const { effects } = await ask();
    (effects.some(({ type }) => type === "replace") ? prunes : plain).push(talk.serve.latency);
  };
  if (!window) talk.host.compactsAt = undefined;
  await talk.open(new Serve(sandbox));
  for (let step = 0; step < requests; step++) {
    const [output, command] = next();
    if (step % 10 === 0) await time(() => talk.prompt(`Explain what ${command.split("/").at(-1)} does`));
    await time(() => talk.step(output, command));
    if (talk.tokens > talk.host.compactsAt) compactions.push(await timed(() => talk.compact()));
  }
  await talk.serve.close();
  const usual = `${median(plain).toFixed(2)} ms; ${quantile(plain, 0.99).toFixed(2)} ms`;
  const rare = Object.entries({ prunes, compactions })
    .filter(([, times]) => times.length > 0)
    .map(([name, times]) => `${times.length} ${name}, median ${ms(median(times))}`);
  const work = `Decision over ${requests} requests${window ? "" : ", never compacted"}: median; 99th percentile`;
  row(work, [usual, ...rare].join("; "));
  return talk;
}

async function resume(talk, name) {
  const times = [];
  for (let n = 0; n < 5; n++) {
    const serve = new Serve(sandbox);
    times.push(await timed(async () => assert.equal((await talk.open(serve)).type, "response")));
    await serve.close();
  }
  row(`Resume ${name} (${(JSON.stringify(talk.entries).length / 1e6).toFixed(1)} MB)`, ms(median(times)));
}
