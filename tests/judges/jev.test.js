// System One over HTTP: addresses, keys, retries, errors and nonsense.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { JudgeServer } from "./server.js";
import { reads, User } from "./user.js";

async function setUp(context, jev = {}, env = {}) {
  const server = await JudgeServer.start(context);
  return { server, user: new User(context, { jev: { url: server.url, deadlineMs: 30_000, ...jev } }, env) };
}

test("prompts go as typed choices over one connection", async (context) => {
  const { server, user } = await setUp(context, { apiKey: "made-up" });

  await user.difficulty("jev", "One", "Two", "Three");

  const [{ path, headers, body }] = server.requests;
  assert.deepEqual([server.requests.length, server.connections], [3, 1]);
  assert.deepEqual([path, headers.authorization, body.model], ["/v1/systemone", "Bearer made-up", "jev-latest"]);
  assert.match(headers["user-agent"], /^bursar\//);
  assert.equal(body.state.request, "One");
  assert.deepEqual(Object.keys(body.questions.level.criteria), ["low", "medium", "high", "xhigh"]);
});

test("an address may be an origin, a base or a full URL", async (context) => {
  const server = await JudgeServer.start(context);
  const paths = {
    "/": "/v1/systemone",
    "/v1/": "/v1/systemone",
    "/zen/v1": "/zen/v1/systemone",
    "/proxy/systemone?team=7": "/proxy/systemone?team=7",
    "/api/alpha/decisions": "/api/alpha/decisions",
  };
  for (const written of Object.keys(paths))
    await new User(context, { jev: { url: server.url + written } }).difficulty("jev");

  assert.deepEqual(
    server.requests.map(({ path }) => path),
    Object.values(paths),
  );
});

test("the SDK's and the older plugins' variables and files work", async (context) => {
  const server = await JudgeServer.start(context);
  const keyFile = ".config/opencode/opencode-jev-orchestrator.key";
  const cases = [
    [{ TYPESAFE_API_KEY: "wanted" }],
    [{ JEV_KEY: " wanted\n", TYPESAFE_API_KEY: "other" }],
    [{ JEV_API_KEY: "wanted", JEV_KEY: "other" }, keyFile, "other"],
    [{ JEV_API_KEY: "" }, keyFile, "\ufeff# Jev\r\n\r\nwanted\r\n"],
    [{}, keyFile, Buffer.from("\ufeffwanted\r\n", "utf16le")],
    [{}, ".config/opencode/.env", '\ufeff# keys\r\nOTHER=a b c\r\nexport TYPESAFE_API_KEY="wanted"\r\n'],
  ];
  for (const [env, file, content] of cases) {
    const user = new User(context, {}, { ...env, TYPESAFE_BASE_URL: server.url, TYPESAFE_DEFAULT_MODEL: "jev-1.13.0" });
    if (file) user.write(file, content);
    await user.difficulty("jev");
  }

  const sent = server.requests.map(({ headers, body }) => [headers.authorization, body.model]);
  assert.deepEqual(sent, Array(cases.length).fill(["Bearer wanted", "jev-1.13.0"]));
});

test("each provider gets its own key and model, and never TypeSafe's key", async (context) => {
  const env = {
    TYPESAFE_API_KEY: "typesafe",
    OPENCODE_API_KEY: "zen",
    OPENROUTER_API_KEY: "or",
    AI_GATEWAY_API_KEY: "ai",
  };
  const expected = {
    zen: ["Bearer zen", "jev-1.13"],
    openrouter: ["Bearer or", "~typesafe/jev-latest"],
    vercel: ["Bearer ai", "typesafe-ai/jev"],
    ollama: [undefined, "nimble"],
  };
  for (const [provider, sent] of Object.entries(expected)) {
    const { server, user } = await setUp(context, { provider }, env);
    await user.difficulty("jev");
    assert.deepEqual([server.requests[0].headers.authorization, server.requests[0].body.model], sent);
  }
});

test("settings that cannot work are explained and send nothing", async (context) => {
  const cases = [
    [{ apiKeyEnv: "MY_KEY" }, /`jev.apiKeyEnv` names is not set/],
    [{ apiKey: "two words" }, /key from `jev.apiKey` holds a space/],
    [{ url: "localhost:1" }, /`jev.url` is not a URL that starts with http/],
    [{ provider: "host" }, /inside a host/],
    [{ url: null }, /no key for Jev is set.*TYPESAFE_API_KEY/],
  ];
  for (const [jev, message] of cases) {
    const { server, user } = await setUp(context, jev);
    const { code, stderr } = await user.difficulty("jev");
    assert.match(stderr, message);
    assert.deepEqual([code, server.connections], [2, 0]);
  }
});

test("the verdict comes from the probabilities, as live replies round them", async (context) => {
  const { server, user } = await setUp(context);
  const replies = {
    a: { long: 0.33, easy: 0.33, hard: 0.33 },
    b: { easy: 0.5, hard: 0.5 },
    c: { easy: 1, hard: 0, long: 0 },
  };
  server.choose = (labels, { request }) => (labels.includes("hard") ? replies[request] : "low");

  const { answers } = await user.difficulty("jev", "a", "b", "c");

  const got = answers.map(({ verdict, probabilities }) => `${verdict} ${probabilities.hard.toFixed(2)}`);
  assert.deepEqual(got, ["hard 0.67", "unsure 0.50", "easy 0.00"]);
});

const ERRORS = [
  [401, { detail: "Invalid API key" }, /refused the key \(HTTP 401: Invalid API key\)\. Check the key/, 1],
  [402, { error: { message: "Insufficient credits" } }, /no credit.*Add credit/, 1],
  [403, { message: "Forbidden" }, /denied access/, 1],
  [404, "<html>Not here</html>", /is the wrong path \(HTTP 404\)\. Check `jev.url`/, 1],
  [400, { detail: { error_type: "api_usage_error", message: "No such thing" } }, /does not have the model/, 1],
  [422, { detail: [{ type: "missing", loc: ["body"], msg: "Field required" }] }, /HTTP 422: Field required/, 1],
  [200, { error: { message: "Upstream broke" } }, /an error in place of an answer \(HTTP 200: Upstream broke/, 1],
  [200, "not json", /not JSON/, 1],
  [200, [], /`difficulty` is missing/, 1],
  [408, {}, /failed \(HTTP 408/, 3],
  [429, {}, /limiting requests/, 3],
  [529, { error: "Overloaded\u001b[2J" }, /HTTP 529: Overloaded \[2J/, 3],
];
for (const [status, body, message, tries] of ERRORS) {
  test(`HTTP ${status} with ${JSON.stringify(body)} is explained after ${tries} tries`, async (context) => {
    const { server, user } = await setUp(context);
    server.interfere = () => ({ status, body, headers: { "retry-after-ms": "1", "retry-after": "600" } });

    const { code, stdout, stderr } = await user.difficulty("jev");

    assert.match(stderr, message);
    assert.deepEqual([code, stdout, server.requests.length], [2, "", tries]);
  });
}

test("a passing error is retried, unless the server's hint lies past the deadline", async (context) => {
  const later = new Date(Date.now() + 3_600_000).toUTCString();
  for (const [headers, code, requests] of [
    [{}, 0, 2],
    [{ "retry-after": "0" }, 0, 2],
    [{ "retry-after": "45" }, 2, 1],
    [{ "retry-after": later }, 2, 1],
  ]) {
    const { server, user } = await setUp(context);
    server.interfere = () => (server.requests.length === 1 ? { status: 503, headers } : undefined);
    assert.deepEqual([(await user.difficulty("jev")).code, server.requests.length], [code, requests]);
  }
});

test("HTTPS takes the certificates that the system trusts, and no other", {
  skip: process.platform !== "linux" && "only Linux takes its certificates from a variable",
}, async (context) => {
  const request = "req -x509 -newkey rsa:2048 -nodes -keyout - -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  const pem = execFileSync("openssl", `${request} -addext basicConstraints=CA:FALSE`.split(" "), { stdio: "pipe" });
  const server = await JudgeServer.start(context, { key: pem, cert: pem });
  const user = new User(context, { jev: { url: server.url, retries: 0, deadlineMs: 30_000 } });
  assert.match((await user.difficulty("jev")).stderr, /cannot be reached.*certificate/);
  assert.equal(server.requests.length, 0);

  user.write("trusted.pem", pem);
  user.env.SSL_CERT_FILE = "trusted.pem";
  assert.equal((await user.difficulty("jev")).answers.length, 1);
});

test("a proxy is never used for a server on this machine", async (context) => {
  const proxy = await JudgeServer.start(context);
  const { user } = await setUp(context, {}, { ALL_PROXY: proxy.url, HTTP_PROXY: proxy.url });

  assert.deepEqual([(await user.difficulty("jev")).code, proxy.connections], [0, 0]);
});

test("a redirect is not followed", async (context) => {
  const [{ server, user }, other] = [await setUp(context), await JudgeServer.start(context)];
  server.interfere = () => ({ status: 307, headers: { location: `${other.url}/v1/systemone` } });

  assert.match((await user.difficulty("jev")).stderr, /redirects/);
  assert.equal(other.connections, 0);
});

test("a server that is down is named without the address's secrets", async (context) => {
  const server = await JudgeServer.start(context);
  server.stop();
  const url = `${server.url.replace("//", "//me:opensesame@")}/v1?key=opensesame`;

  const { stderr } = await new User(context, { jev: { url, retries: 0 } }).difficulty("jev");

  assert.ok(stderr.includes(`${server.url}/v1/systemone cannot be reached`), stderr);
  assert.doesNotMatch(stderr, /opensesame/);
});

test("answers that were paid for are printed when a later call fails", async (context) => {
  const { server, user } = await setUp(context);
  server.interfere = ({ body }) => (body.state.request === "Three" ? { status: 402 } : undefined);

  const { code, answers } = await user.difficulty("jev", "One", "Two", "Three", "Four");

  assert.deepEqual([code, answers.length, server.requests.length], [2, 2, 3]);
});

test("a request that is too long is sent again in smaller parts", async (context) => {
  const { server, user } = await setUp(context);
  const refusal = { status: 400, body: { error: { message: 'Upstream said {"error_type":"max_tokens_exceeded"}' } } };
  server.interfere = ({ text }) => (text.length > 15_000 ? refusal : undefined);

  const { code, stderr } = await user.compact("jev", reads(60), 0.25);

  assert.equal(code, 0, stderr);
  assert.match(stderr, /answered 60 of 60/);
});

test("the cost is the billed one, else the list price of the tokens", async (context) => {
  const { server, user } = await setUp(context, { apiKey: "made-up" });
  assert.match((await user.difficulty("jev", "One", "Two")).stderr, /jev-1\.14\.0.* 2000 tokens.*\$0\.000084/);

  server.interfere = (_, usual) => ({ body: { ...usual(), usage: { input_tokens: null, cost: 0.01 } } });
  assert.match((await user.difficulty("jev", "One", "Two")).stderr, /\$0\.020000/);
});
