// One suite, on every backend.

import assert from "node:assert/strict";
import { test } from "node:test";
import { jevStyle, llamaServer } from "./real.js";
import { JudgeServer } from "./server.js";
import { partOf, reads, User } from "./user.js";

const PATIENT = { deadlineMs: 300_000, compactDeadlineMs: 300_000 };
const FAILED_TEST = { command: "cargo test", exit_code: 101, output: "assertion failed: left == right" };

const near = (actual, expected, margin) =>
  assert.ok(Math.abs(actual - expected) < margin, `${actual}, not ${expected}`);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** What holds whatever the model thinks. Resolves to the answers. */
async function suite(context, judge, section) {
  const user = new User(context, section && { [judge]: { ...PATIENT, ...section } });
  const difficulty = await user.difficulty(judge, "Rename foo to bar");
  const failure = await user.judge("failure", judge, [FAILED_TEST]);
  const events = reads(3, 12);
  const compacted = await user.compact(judge, events, 0.5);

  for (const { code, stderr } of [difficulty, failure, compacted]) {
    assert.equal(code, 0, stderr);
    assert.doesNotMatch(stderr, /warning/);
  }
  assert.match(difficulty.answers[0].verdict, /^(hard|easy|unsure)$/);
  assert.match(failure.answers[0].verdict, /^(reasoning|environment|none)$/);
  for (const { answers } of [difficulty, failure]) {
    assert.equal(answers[0].judge, judge);
    near(sum(Object.values(answers[0].probabilities)), 1, 1e-4);
  }
  assert.ok(compacted.outputs.join("").length <= 1.5 * events[1].output.length);
  assert.equal(compacted.whole.length, 1);
  return { difficulty: difficulty.answers[0], failure: failure.answers[0], whole: compacted.whole };
}

test("embedded", (context) => suite(context, "embedded"));

const SCRIPTED = {
  TypeSafe: ["jev", { provider: "typesafe", apiKey: "made-up" }],
  "OpenCode Zen": ["jev", { provider: "zen", apiKey: "made-up" }],
  OpenRouter: ["jev", { provider: "openrouter", apiKey: "made-up" }],
  Vercel: ["jev", { provider: "vercel", apiKey: "made-up" }],
  "Ollama's System One": ["jev", { provider: "ollama" }],
  "LM Studio": ["local", { server: "lm-studio" }],
  "Ollama's letters": ["local", { server: "ollama" }],
  "llama.cpp's letters": ["local", { server: "llama-cpp" }],
  "llama.cpp's verdicts": ["local", { server: "llama-cpp", readout: "verdict" }],
  "jev-style": ["local", { server: "jev-style" }],
};

for (const [name, [judge, section]] of Object.entries(SCRIPTED)) {
  test(`a mock of ${name}`, async (context) => {
    const server = await JudgeServer.start(context);
    server.choose = (labels) => labels.find((label) => ["hard", "xhigh", "environment"].includes(label));
    server.needs = (call) => [0.9, 0.2, 0.1][partOf(call)];

    const { difficulty, failure, whole } = await suite(context, judge, { ...section, url: server.url });

    assert.deepEqual(
      [difficulty.verdict, difficulty.level, failure.verdict, whole],
      ["hard", "xhigh", "environment", [0]],
    );
    near(failure.probabilities.environment, 0.85, 0.01);
  });
}

test("the real jev-style serve", async (context) => {
  const url = await jevStyle(context, "made-up");

  await context.test("as jev", (context) => suite(context, "jev", { provider: "jev-style", url, apiKey: "made-up" }));
  await context.test("as local", (context) => suite(context, "local", { server: "jev-style", url, apiKey: "made-up" }));
  await context.test("takes the windows of a long session, sized as for hosted Jev", async (context) => {
    const user = new User(context, { jev: { ...PATIENT, url, apiKey: "made-up" } });
    const { code, stderr } = await user.compact("jev", reads(150), 0.25);
    assert.equal(code, 0, stderr);
    assert.match(stderr, /answered 150 of 150/);
  });
  await context.test("refuses a wrong key", async (context) => {
    const { stderr } = await new User(context, { jev: { url, apiKey: "another" } }).difficulty("jev");
    assert.match(stderr, /refused the key \(HTTP 401/);
  });
});

test("the real llama-server", async (context) => {
  const url = await llamaServer(context);
  const section = { server: "llama-cpp", url, concurrency: 1 };

  await context.test("by letters", (context) => suite(context, "local", section));
  await context.test("by verdicts", (context) => suite(context, "local", { ...section, readout: "verdict" }));
  await context.test("is no System One server", async (context) => {
    const { stderr } = await new User(context, { jev: { ...PATIENT, url } }).difficulty("jev");
    assert.match(stderr, /\/v1\/systemone is the wrong path \(HTTP 404/);
  });
  await context.test("gives verdicts that agree with its plain log-probabilities", async (context) => {
    const post = async (path, body) => (await fetch(url + path, { method: "POST", body: JSON.stringify(body) })).json();
    const recorder = await JudgeServer.start(context);
    recorder.interfere = async ({ path, body }) => ({ body: await post(path, body) });
    const user = new User(context, { local: { ...PATIENT, ...section, url: recorder.url, readout: "verdict" } });
    const { answers } = await user.judge("failure", "local", [FAILED_TEST]);

    const weights = [];
    for (const { body } of recorder.requests.filter(({ path }) => path === "/completion")) {
      const plain = await post("/completion", { prompt: body.prompt, n_predict: 1, n_probs: 5000 });
      const logprob = (word) =>
        plain.completion_probabilities[0].top_logprobs.find(({ token }) => token === word).logprob;
      weights.push(Math.exp((logprob(" yes") - logprob(" no")) / 0.975));
    }
    ["none", "environment", "reasoning"].forEach((label, at) => {
      near(answers[0].probabilities[label], weights[at] / sum(weights), 0.02);
    });
  });
});
