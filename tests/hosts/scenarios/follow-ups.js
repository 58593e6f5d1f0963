// Prompts that arrive while OpenCode is at work, or that bring more than words.

import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { EASY, HARD, isParent, readLogs } from "../steps.js";
import { scenario } from "../suite.js";

const V1 = { only: "opencode-v1" };
const V2 = { only: "opencode-v2", settings: { compact: { proactive: false } } };

async function queue(session, text) {
  const done = session.prompt(text);
  while (!JSON.stringify(await session.messages()).includes(text)) await delay(20);
  return { done };
}

scenario("a child gets the files attached to its prompt", V1, async ({ open, provider, sandbox }) => {
  sandbox.write("lock.txt", "the order of the locks");
  const file = { type: "file", mime: "text/plain", filename: "lock.txt", url: `file://${sandbox.project}/lock.txt` };
  await (await open()).prompt(HARD, { parts: [{ type: "text", text: HARD }, file] });

  assert.match(provider.to("strong")[0].text, /the order of the locks/);
});

scenario("a follow-up lets the child finish", V1, async ({ open, provider, tools }) => {
  const session = await open();
  let followUp;
  const firstStep = async () => {
    followUp = await queue(session, EASY);
    return { calls: [tools.shell("echo halfway")] };
  };
  provider.script("strong", firstStep, { text: "The whole report." });
  await session.prompt(HARD);
  await followUp.done;

  assert.match(provider.requests.at(-1).text, /The whole report/);
});

scenario("a tool does not wait for the child of a queued prompt", V1, async ({ open, provider }) => {
  const session = await open();
  let followUp;
  provider.script("cheap", async () => {
    followUp = await queue(session, HARD);
    return { calls: [["jev_escalate", { task: "Look into it" }]] };
  });
  await session.prompt(EASY);
  await followUp.done;

  assert.equal(provider.to("strong").length, 1);
  assert.match(provider.requests.at(-1).text, /answer from strong/);
});

scenario("a checkpoint keeps a prompt that arrived just before it", V2, async (scene) => {
  const { open, provider, sandbox, tools } = scene;
  const session = await open({ compactionReserve: 120_000 });
  await readLogs({ ...scene, session }, "cheap", "early", 20);
  sandbox.write("large.log", "a long line of the last log that fills the window\n".repeat(900));
  provider.script(isParent, async () => {
    await session.call("POST", "prompt", { text: "Also rename the marmalade helper", delivery: "steer" });
    return { calls: [tools.shell("cat large.log"), tools.shell("tac large.log")] };
  });
  await session.prompt(EASY);

  assert.match(provider.requests.at(-1).text, /bursar checkpoint/);
  assert.match(provider.requests.at(-1).text, /marmalade helper/);
});
