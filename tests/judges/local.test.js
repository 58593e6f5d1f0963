// The two read-outs, and the quirks of the servers that cannot run in the suite.

import assert from "node:assert/strict";
import { test } from "node:test";
import { JudgeServer } from "./server.js";
import { User } from "./user.js";

const RESULT = { command: "make", exit_code: 2, output: "é failed" };

async function setUp(context, local = {}, env = {}) {
  const server = await JudgeServer.start(context);
  const user = new User(context, { local: { url: `${server.url}/v1`, deadlineMs: 30_000, ...local } }, env);
  return { server, ask: (result = RESULT) => user.judge("failure", "local", [result]) };
}

const letters = (shares) => {
  const top_logprobs = Object.entries(shares).map(([token, share]) => ({ token, logprob: Math.log(share) }));
  return { body: { choices: [{ logprobs: { content: [{ top_logprobs }] } }] } };
};

test("the letter prompt has the frame that the model was trained on", async (context) => {
  const { server, ask } = await setUp(context);
  await ask();

  const [instruction, state, question, options, end] = server.requests[0].body.messages[0].content.split("\n\n");
  assert.equal(
    instruction,
    "You are a decision function. Read the state, then answer the question by choosing exactly one option.",
  );
  assert.equal(state, '[State]\n{"command":"make","exit_code":2,"output":"é failed"}');
  assert.match(question, /^\[Question]\n.+\?$/);
  assert.match(options, /^\[Options]\nA\. none: .+\nB\. environment: .+\nC\. reasoning: .+$/);
  assert.equal(end, "Answer:");
});

test("spellings of a letter add up, and an absent letter lies five below the last token", async (context) => {
  const { server, ask } = await setUp(context);
  server.interfere = () => letters({ "": 0.4, " A": 0.1, " C": 0.2, C: 0.1, " Option": 0.05 });

  const { probabilities } = (await ask()).answers[0];

  const absent = 0.05 * Math.exp(-5);
  const expected = { none: 0.1, environment: absent, reasoning: 0.3 };
  for (const [label, mass] of Object.entries(expected)) {
    assert.ok(Math.abs(probabilities[label] - mass / (0.4 + absent)) < 1e-5, label);
  }
});

test("the verdict prompt is tokenised piece by piece", async (context) => {
  const { server, ask } = await setUp(context, { server: "llama-cpp" });
  server.loadedModel = "Jev-Style-0.8B-Decision-v3-Q8_0.gguf";
  await ask();

  const completions = server.requests.filter(({ path }) => path === "/completion");
  const pieces = server.detokenize(completions.at(-1).body.prompt).map((piece) => piece.replace(/^(\w+): .*/, "$1"));
  const labels = ["none", "environment", "reasoning"];
  assert.deepEqual(pieces, [
    ...["State:\n", '{"command": "make", "exit_code": 2, "output": "é failed"}', "\n\n"],
    "Question [choice]: What made the tool call that gave `output` fail?\nOptions:\n",
    ...labels.flatMap((label) => ["- ", label, "\n"]),
    "Judge each option:\n",
    ...labels.flatMap((label) => [label, " ->", "\n"]).slice(0, -1),
  ]);
  assert.equal(completions.length, 3);
  const { add_special, parse_special } = server.requests.find(({ path }) => path === "/tokenize").body;
  assert.deepEqual([add_special, parse_special], [false, false]);
});

test("the hosted key never goes to the local server", async (context) => {
  for (const [local, sent] of [
    [{}, undefined],
    [{ server: "jev-style" }, undefined],
    [{ apiKeyEnv: "MINE" }, "Bearer mine"],
  ]) {
    const { server, ask } = await setUp(context, local, { TYPESAFE_API_KEY: "hosted", MINE: "mine" });
    await ask();
    assert.equal(server.requests[0].headers.authorization, sent);
  }
});

test("a prompt that Ollama cut silently is asked again, shorter", async (context) => {
  const { server, ask } = await setUp(context, { server: "ollama" });
  server.interfere = ({ body }, usual) =>
    body.prompt.length > 2000 ? { body: { ...usual(), prompt_eval_count: body.options.num_ctx } } : undefined;

  const { code } = await ask({ output: "something went wrong\n".repeat(500) });

  assert.deepEqual([code, server.requests.length], [0, 2]);
});

const FAILURES = [
  [
    "no log-probabilities",
    {},
    { body: { choices: [{ logprobs: null }] } },
    /no log-probabilities\. Use the model's GGUF/,
  ],
  ["an old Ollama", { server: "ollama" }, { body: { response: " A" } }, /no log-probabilities/],
  ["no letter", {}, letters({ Sure: 0.9 }), /no option's letter/],
  ["letters past certainty", {}, letters({ A: 7 }), /sum to more than 1/],
  ["LM Studio's wrong path", {}, { body: { error: "Unexpected endpoint or method." } }, /wrong path \(HTTP 200/],
  [
    "LM Studio with no model",
    {},
    { status: 400, body: { error: { message: "No models loaded." } } },
    /Set `local.model`/,
  ],
  [
    "Ollama's missing model",
    { server: "ollama" },
    { status: 404, body: { error: "model 'x' not found" } },
    /Set `local.model`/,
  ],
  [
    "a tiny context",
    {},
    { status: 400, body: { error: { type: "exceed_context_size_error" } } },
    /lower `local.contextTokens`/,
  ],
  [
    "the 0.8B on a chat server",
    { model: "jev-style-0.8b-decision-v3" },
    undefined,
    /Set `local.server` to `llama-cpp`/,
  ],
];
for (const [name, local, reply, message] of FAILURES) {
  test(`${name} is explained`, async (context) => {
    const { server, ask } = await setUp(context, local);
    server.interfere = () => reply;

    const { code, stdout, stderr } = await ask();

    assert.match(stderr, message);
    assert.deepEqual([code, stdout], [2, ""]);
  });
}

test("doctor makes one real call and explains a failure", async (context) => {
  const server = await JudgeServer.start(context);
  const user = new User(context, { judge: "local", local: { url: server.url } });
  assert.match((await user.run(["doctor"])).stdout, /ok +The local judge works/);
  assert.equal(server.requests.length, 1);

  server.interfere = () => ({ body: { choices: [{}] } });
  const { code, stdout } = await user.run(["doctor"]);

  assert.match(stdout, /FAULT +The local judge failed: the reply has no log-probabilities/);
  assert.equal(code, 1);
});
