// What leaves the process.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { JudgeServer } from "./server.js";
import { reads, User } from "./user.js";

const madeUp = (seed, length, encoding = "base64url") =>
  createHash("sha512").update(`${seed}`).digest(encoding).slice(0, length);

/** Each secret, in the text that it is planted in. */
const PLANTED = [
  [`sk-ant-${madeUp(1, 40)}`, "use % for the call"],
  ["ghp_abcdefghijklmnopqrstuvwxyz", "git push with %"],
  [`AKIA${"QWERTYUIOP".repeat(2).slice(0, 16)}`, "id %"],
  [madeUp(2, 40, "base64"), "aws said % is wrong"],
  [madeUp(3, 32, "hex"), "twilio: %"],
  ["plumcake", "psql postgres://admin:%@db.example/app"],
  ["gooseberry", "curl -H 'Authorization: Basic %' example.test"],
  ["marmalade", "curl -u admin:% example.test"],
  ["quincejam", "mysql -h db -p%"],
  ["figgy pudding", 'login --password "%"'],
  ["tangerine", '{"clientSecret": "%"}'],
  ["persimmon", "db:\n  password: %\n"],
  ["clementine", "export STRIPE=% && deploy"],
  ["damsonplum", "My password is % by the way"],
  ["mulberry42", "log in with token % please"],
  ["elderflower", "-----BEGIN RSA PRIVATE KEY-----\n%\n-----END RSA PRIVATE KEY-----"],
  ["loganberry", "the variable held % then"],
  ["boysenberry", "bursar's own was % too"],
];

async function setUp(context) {
  const server = await JudgeServer.start(context);
  const jev = { url: server.url, apiKey: "boysenberry", deadlineMs: 30_000 };
  const sent = () => server.requests.map(({ text }) => text).join("\n");
  return { server, sent, user: new User(context, { jev }, { DEPLOY_TOKEN: "loganberry" }) };
}

test("no planted secret reaches the judge from a prompt, a command or an output", async (context) => {
  const { server, sent, user } = await setUp(context);
  const texts = PLANTED.map(([secret, text]) => text.replace("%", secret));
  const filler = "all is well\n".repeat(30);
  const calls = texts.map((text) => ({
    type: "tool",
    name: "bash",
    input: { command: text },
    output: `${text}\n${filler}`,
  }));
  const dotenv = { type: "tool", name: "read", input: { path: "app/.env.local" }, output: `rosehip\n${filler}` };
  const written = { ...dotenv, name: "bash", input: { command: "echo rosehip >> .env" } };

  await user.difficulty("jev", ...texts);
  await user.judge(
    "failure",
    "jev",
    [...texts, "cat .env # rosehip"].map((text) => ({ command: text, output: text })),
  );
  await user.compact("jev", [{ type: "user", text: texts.join("\n") }, ...calls, dotenv, written], 0.5);

  assert.equal(server.requests.length, 2 * texts.length + 2);
  for (const [secret] of [...PLANTED, ["rosehip"]]) assert.ok(!sent().includes(secret), secret);
});

test("no part of a secret shows where a preview cuts it", async (context) => {
  const { sent, user } = await setUp(context);
  const secret = "Z".repeat(40);
  const [first, call] = reads(1);
  const planted = (_, at) => ({
    ...call,
    output: `${"é ".repeat(at * 3)}password=${secret} ${"é ".repeat(400 - at * 3)}`,
  });

  await user.compact("jev", [first, ...Array.from({ length: 133 }, planted)], 0.25);

  assert.match(sent(), /\[redacted] \[…]/);
  assert.match(sent(), /\[…] \[redacted]/);
  assert.doesNotMatch(sent(), /Z/);
});

test("ordinary code and paths reach the judge as they are", async (context) => {
  const { server, user } = await setUp(context);
  const text = [
    "KeyError: 'name' in packages/user-profile2/src/components/AccountSettingsPanel.tsx:120",
    "the token is expired, so refreshAccessTokenIfNeeded() throws at http://localhost:3000/api/v2",
    "if (key === other) return task-runner-configuration;",
  ].join("\n");

  await user.difficulty("jev", text);

  assert.equal(server.requests[0].body.state.request, text);
});

test("an error that echoes the key or the prompt is shown without them", async (context) => {
  const { server, user } = await setUp(context);
  server.interfere = ({ headers, body }) => ({
    status: 400,
    body: { error: `Bad ${headers.authorization.slice(7)} for: ${body.state.request}` },
  });

  const { stderr } = await user.difficulty("jev", "Plan the merger with the company next door");

  assert.match(stderr, /HTTP 400: Bad \[redacted] for:\)/);
});

test("a key and an address in the environment send nothing by themselves", async (context) => {
  const server = await JudgeServer.start(context);
  const user = new User(context, {}, { TYPESAFE_API_KEY: "made-up", TYPESAFE_BASE_URL: server.url });

  const results = [await user.difficulty(null), await user.compact(null, reads(20), 0.25)];

  assert.deepEqual([...results.map(({ code }) => code), server.connections], [0, 0, 0]);
});
