// A long sync, which the client sends in parts.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, test } from "node:test";
import { ServeProcess } from "../../packages/client/src/process.ts";
import { LAUNCHER, ROOT, Sandbox } from "../hosts/sandbox.js";
import { Conversation, Serve } from "./wire.js";

after(() => fs.rmSync(ROOT, { recursive: true, force: true }));

const log = (step) => Array.from({ length: 20 }, (_, n) => `step ${step}: built unit_${n}\n`).join("");

function longConversation(sandbox) {
  const talk = new Conversation("long", sandbox.project);
  talk.addPrompt("build everything");
  for (let step = 0; step < 300; step++) talk.addStep(log(step));
  return talk;
}

/** The real client, in the place of the tests' own. */
function client(t) {
  const serve = new ServeProcess(LAUNCHER);
  t.after(() => serve.close());
  return { requestInParts: async (body) => ({ effects: await serve.request(body, 30_000) }) };
}

test("in parts, a session leads to the same decisions and records as in one line", async (t) => {
  const run = async (serveIn) => {
    const sandbox = new Sandbox();
    const talk = longConversation(sandbox);
    talk.host.compactsAt = talk.tokens + 1000;
    await talk.open(serveIn(sandbox));
    const { effects } = await talk.step(log("last"));
    for (let step = 300; step < 400; step++) talk.addStep(log(step));
    await talk.send({ type: "refresh" });
    const report = await talk.send({ type: "command", name: "bursar", arguments: "report" });
    return { prune: effects.find(({ type }) => type === "replace"), report: report.effects };
  };
  const whole = await run((sandbox) => {
    const serve = new Serve(sandbox);
    t.after(() => serve.close());
    return { requestInParts: (body) => serve.request(body) };
  });
  assert.ok(whole.prune.outputs.length > 200);
  assert.deepEqual(await run(() => client(t)), whole);
});

test("a part that cannot be read fails the request, and the session opens once it is mended", async (t) => {
  const [talk, serve] = [longConversation(new Sandbox()), client(t)];
  const [sound] = talk.entries.splice(200, 1, { type: 7 });
  await assert.rejects(talk.open(serve), /an entry of this session cannot be read/);
  talk.entries[200] = sound;
  const { effects } = await talk.open(serve);
  assert.ok(effects.some(({ type }) => type === "ready"));
});
