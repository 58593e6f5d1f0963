// How a remote judge's answers become a ranking.

import assert from "node:assert/strict";
import { test } from "node:test";
import { JudgeServer } from "./server.js";
import { partOf, reads, User } from "./user.js";

async function setUp(context, jev = {}, settings = {}) {
  const server = await JudgeServer.start(context);
  return { server, user: new User(context, { judge: "jev", jev: { url: server.url, ...jev }, ...settings }) };
}

test("the best five stay though every score is low", async (context) => {
  const { server, user } = await setUp(context);
  for (const stride of [1, 3, 7, 9, 19]) {
    const rank = (part) => (part * stride + 4) % 20;
    server.needs = (call) => 0.25 - (0.15 * rank(partOf(call))) / 19;

    const { whole } = await user.compact("jev", reads(20), 0.29);

    assert.deepEqual(
      whole.map(rank).sort((a, b) => a - b),
      [0, 1, 2, 3, 4],
    );
  }
});

for (const [provider, maxBytes, maxQuestions] of [
  ["typesafe", 30_000 * 3, 800],
  ["ollama", 64 * 1024, 64],
]) {
  test(`each of 600 calls is asked about in a window that holds it and that ${provider} takes`, async (context) => {
    const { server, user } = await setUp(context, { provider, compactDeadlineMs: 120_000 });
    const talk = (at) => ({ type: at % 30 ? "assistant" : "user", text: `第${at}步 ${"on we go ".repeat(400)}` });
    const events = reads(600).flatMap((event, at) => (at % 3 ? [event, talk(at - 1)] : [event]));

    const { code, stderr } = await user.compact("jev", events, 0.25);

    assert.equal(code, 0, stderr);
    const asked = server.requests.flatMap(({ text, body: { state, questions } }) => {
      assert.ok(Buffer.byteLength(text) <= maxBytes && Object.keys(questions).length <= maxQuestions);
      return Object.entries(questions).map(([id, { instructions }]) => {
        const call = state.old_calls.find((call) => call.id === id);
        assert.ok(instructions.includes(id));
        assert.ok(call.output.startsWith(`export const ${call.call.match(/part\d+/)}`));
        return partOf(call);
      });
    });
    assert.deepEqual([events.length > 1000, asked.length, new Set(asked).size], [true, 600, 600]);
  });
}

test("an invalid answer drops nothing, and the cause is given", async (context) => {
  const { server, user } = await setUp(context);
  const [events, keep] = [reads(20), 0.29];
  server.needs = () => 0.5;
  const kept = (await user.compact("jev", events, keep)).outputs;
  const size = (part) => kept[part].length;
  const best = [...kept.keys()].sort((a, b) => size(b) - size(a))[0];
  const nonsense = [
    [-1, /holds -1, which is not from 0 to 1/],
    [7, /holds 7, which is not from 0 to 1/],
    [null, /holds no number/],
    ["0.9", /holds no number/],
    ["missing", /is missing/],
  ];
  for (const [value, cause] of nonsense) {
    server.needs = (call) => (partOf(call) === best ? value : 0.5);
    server.interfere = (_, usual) => {
      const answers = Object.entries(usual().answers).filter(([, { noul }]) => noul !== "missing");
      return { body: { answers: Object.fromEntries(answers) } };
    };

    const { outputs, stderr } = await user.compact("jev", events, keep);

    assert.deepEqual(outputs, kept);
    assert.match(stderr, cause);
  }
});

test("when the judge of the settings fails, embedded ranks, or by a setting nothing is set aside", async (context) => {
  const { server, user } = await setUp(context);
  server.interfere = () => ({ body: '{"answers": {"t1": ' });

  const { outputs, stderr } = await user.compact(null, reads(20), 0.29);

  assert.deepEqual(outputs, (await user.compact("embedded", reads(20), 0.29)).outputs);
  assert.match(stderr, /The jev judge failed: the reply is not JSON/);
  const strict = new User(context, { judge: "jev", jev: { url: server.url }, compact: { onJudgeFailure: "summary" } });
  for (const result of [await strict.compact(null, reads(20), 0.29), await user.compact("jev", reads(20), 0.29)]) {
    assert.deepEqual([result.code, result.stdout], [2, ""]);
  }
});

test("a slow model is asked about the doubtful outputs, and embedded settles the rest", async (context) => {
  const server = await JudgeServer.start(context);
  const user = new User(context, { local: { url: server.url, concurrency: 1, compactDeadlineMs: 3000 } });
  // One block to an output, so that each stays whole or goes.
  const events = reads(20, 6);
  const own = (await user.compact("embedded", events, 0.6)).whole;
  const asked = [];
  server.needs = (call) => {
    asked.push(partOf(call));
    return own.includes(partOf(call)) ? 0.1 : 0.9;
  };
  server.interfere = () => (asked.length === 8 ? "hang" : undefined);

  const { whole, stderr } = await user.compact("local", events, 0.6);

  assert.match(stderr, /answered 8 of 20/);
  assert.doesNotMatch(stderr, /warning/);
  const unasked = (parts) => parts.filter((part) => !asked.includes(part));
  assert.deepEqual(unasked(whole), unasked(own));
  assert.ok(unasked(own).length > 0 && whole.some((part) => !own.includes(part)), `${own}; ${asked}; ${whole}`);
});
