// Checks replay and the report against what the provider billed.

import assert from "node:assert/strict";
import { decisionsOf, usdOf } from "../steps.js";
import { scenario } from "../suite.js";

const [TASKS, STEPS, LINES] = [4, 11, 120];
const nameOf = (file, line) => `worker_${file}_${line}`;

/** The arguments that recall the gap around `line` of a pruned result. */
function gapAround(result, line) {
  const [, handle] = result.match(/jev_recall ([a-z0-9]{8})/);
  const ranges = [...result.matchAll(/ (\d+)-(\d+)\]/g)];
  const gap = ranges.find(([, first, last]) => Number(first) <= line && line <= Number(last));
  return { handle, lines: gap ? `${gap[1]}-${gap[2]}` : `1-${LINES}` };
}

/** An agent that reads logs, and in each later task goes back to a name in an early one, recalling it if it must. */
async function work({ provider, sandbox, tools }, session, label) {
  const before = provider.requests.length;
  let [task, steps] = [0, []];
  const reply = (request) => {
    if (steps.length === 0) return { text: "Done." };
    const name = task > 0 && steps.length === 5 ? nameOf(task, 70) : "";
    if (!request.text.includes(name)) return { calls: [["jev_recall", gapAround(request.results[task], 71)]] };
    const file = steps.shift();
    const line = (_, at) => `${nameOf(file, at)} handled request ${(at * 7919) % 1000} without any trouble at all`;
    sandbox.write(`${file}.log`, Array.from({ length: LINES }, line).join("\n"));
    return { calls: [tools.shell(`cat ${file}.log; : ${name}`)] };
  };
  provider.always((request) => request.tools.length > 0 && request.text.includes(label), reply);
  for (; task < TASKS; task++) {
    steps = Array.from({ length: STEPS }, (_, step) => task * STEPS + step);
    await session.prompt(`${label}: show me the next logs, batch ${task}`);
  }
  return usdOf(provider.requests.slice(before));
}

const onlyCompaction = { settings: { escalate: { enabled: false }, think: { enabled: false } } };

scenario("replay predicts the bill, and the report finds the saving", onlyCompaction, async (scene) => {
  const { context, open, sandbox, database } = scene;
  if (database) sandbox.env.OPENCODE_DB = database;
  const close = (what, usd, billed, scale = billed) => {
    context.diagnostic(`${what}: $${usd.toFixed(4)}, billed $${billed.toFixed(4)}`);
    assert.ok(Math.abs(usd - billed) <= 0.05 * scale, `${what}: ${usd}, billed ${billed}`);
  };

  const plain = await open();
  await plain.command("/bursar off");
  const without = await work(scene, plain, "RUN-A");
  const { usd, decisions } = JSON.parse(sandbox.bursar("replay", "--json").trim().split("\n").at(-1));
  const withBursar = await work(scene, await open(), "RUN-B");

  assert.ok(withBursar < 0.9 * without, `${withBursar} against ${without}`);
  assert.ok([decisions, decisionsOf(sandbox)].every((list) => list.some(({ action }) => action === "recall")));
  close("replay without bursar", usd.without, without);
  close("replay with bursar", usd.with, withBursar);
  const reported = JSON.parse(sandbox.bursar("report", "session", "--json")).sessions.at(-1);
  close("reported cost", reported.usd, withBursar);
  close("reported saving", reported.estimate.netSavingUsd, without - withBursar, without / 2);
});
