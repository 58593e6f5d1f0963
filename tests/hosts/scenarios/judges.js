import assert from "node:assert/strict";
import { JudgeServer } from "../../judges/server.js";
import { BINARY } from "../../paths.js";
import { TIERS } from "../models.js";
import { writeFile } from "../sandbox.js";
import {
  count,
  decisionsOf,
  EASY,
  FAILING_TEST,
  HARD,
  levelsOf,
  logOf,
  modelsOf,
  ORDINARY,
  readLogs,
  readUntilPruned,
} from "../steps.js";
import { scenario } from "../suite.js";

/** A wait that a test would time out on. */
const FOR_EVER = 600_000;
const PATIENT = { deadlineMs: 30_000, compactDeadlineMs: 30_000 };

const favouring =
  (...wanted) =>
  (labels) =>
    labels.find((label) => wanted.includes(label)) ?? labels[0];

/** Starts a loopback Jev and makes it the judge of every job. */
async function useJev({ context, sandbox }, jev = {}, settings = {}) {
  const judge = await JudgeServer.start(context);
  const section = { url: judge.url, apiKey: "made-up-key", ...PATIENT, ...jev };
  writeFile(sandbox.settingsFile, { tiers: TIERS, judge: "jev", jev: section, ...settings });
  return judge;
}

/** Each answer is the opposite of what the embedded judge would say. */
async function followsJev(scene, judge, session) {
  const { provider, sandbox, tools } = scene;
  judge.choose = favouring("hard");
  await session.prompt(EASY);
  assert.deepEqual(modelsOf(provider.requests), ["strong", "cheap"]);

  judge.choose = favouring("easy", "low", "environment");
  provider.script("cheap", { calls: [tools.shell(FAILING_TEST)] });
  await session.prompt(HARD);
  assert.deepEqual(modelsOf(provider.requests.slice(2)), ["cheap", "cheap"]);
  assert.deepEqual(levelsOf(provider.requests.slice(2)), ["low", "low"]);

  judge.choose = favouring("easy", "low");
  judge.needs = ({ call }) => (call.includes("batch0-1.log") ? 0.2 : 0.1);
  await readUntilPruned({ ...scene, session }, "cheap");
  const { results } = provider.requests.at(-1);
  assert.ok(results.some((result) => result.includes(logOf("batch0-1"))));
  assert.ok(!results.some((result) => result.includes(logOf("batch0-2"))));
  assert.equal(decisionsOf(sandbox).find(({ action }) => action === "prune").judge, "jev");
  assert.equal(count(session.notices, /judge failed|without bursar/), 0);
}

scenario("Jev decides what escalates, the level and what stays", async (scene) => {
  const judge = await useJev(scene);
  const session = await scene.open();

  await followsJev(scene, judge, session);

  const calls = decisionsOf(scene.sandbox).filter(({ action }) => action === "judge-answered");
  assert.equal(calls.length, judge.requests.length);
  assert.ok(calls.every((call) => call.judgeModel === "jev-1.14.0" && call.judgeUsage.input === 1000));
  assert.ok(calls.every((call) => call.judgeUsd > 0 && call.latencyMs >= 0));
  assert.equal(judge.connections, 1);
  assert.match(await session.command("/bursar status"), /jev \(jev-latest at http:\S+, key from `jev.apiKey`\)/);
});

scenario("Jev is asked through the host's own client and key", { needs: "jevClient" }, async (scene) => {
  const judge = await useJev(scene, { url: null, apiKey: null });
  const session = await scene.open({ jevUrl: judge.url });

  await followsJev(scene, judge, session);

  assert.ok(judge.requests.every(({ headers }) => headers.authorization === "Bearer the-hosts-key"));
  assert.match(await session.command("/bursar status"), /\/jev-[\d.]+ through the host's own client/);
  judge.interfere = () => ({ status: 402, body: { error: { message: "Insufficient credits" } } });
  assert.match(await session.command("/bursar test"), /the host's Jev client failed.*Insufficient credits/);
});

scenario("with no key anywhere, the user is told once and the parent answers", async (scene) => {
  await useJev(scene, { url: null, apiKey: null, provider: "host" });
  const session = await scene.open();

  await session.prompt(HARD);
  await session.prompt(EASY);

  assert.deepEqual(modelsOf(scene.provider.requests), ["cheap", "cheap"]);
  assert.equal(count(session.notices, /no key for Jev is set/), 1);
});

const TROUBLES = {
  hangs: [() => "hang", "timeout"],
  fails: [() => ({ status: 500, body: { error: "Boom" } }), "server-error"],
  "talks nonsense": [() => ({ body: { answers: { difficulty: { probabilities: { hard: 7 } } } } }), "invalid-answer"],
};
for (const [name, [interfere, fault]] of Object.entries(TROUBLES)) {
  scenario(`the session carries on when Jev ${name}`, async (scene) => {
    const { provider, sandbox, tools } = scene;
    const judge = await useJev(scene, { deadlineMs: 1000, compactDeadlineMs: 1000, retries: 0 });
    judge.interfere = interfere;
    const session = await scene.open();

    provider.script("cheap", { calls: [tools.shell(FAILING_TEST)] });
    await session.prompt(ORDINARY);
    await session.prompt(HARD);
    await readUntilPruned({ ...scene, session }, "cheap");

    assert.deepEqual(levelsOf(provider.requests.slice(0, 2)), ["medium", "high"]);
    assert.deepEqual(provider.to("strong"), []);
    assert.equal(count(session.notices, /The jev judge failed/), 1);
    assert.equal(count(session.notices, /without bursar/), 0);
    const decisions = decisionsOf(sandbox);
    assert.equal(decisions.find(({ action }) => action === "prune").judge, "embedded");
    const failures = decisions.filter(({ action }) => action === "judge-failed");
    assert.ok(failures.every((failure) => failure.fault === fault));
    // After three failures the judge is left alone for 30 s, then tried once; a slow machine may get that far.
    assert.ok(failures.length >= 3 && failures.length <= 5, `${failures.length} failures`);
  });
}

scenario("a judge that fails every other turn never moves the level", async (scene) => {
  const judge = await useJev(scene, { retries: 0 });
  judge.choose = favouring("easy", "low");
  judge.interfere = () => (judge.requests.length % 2 ? undefined : { status: 500 });
  const session = await scene.open();

  for (let turn = 0; turn < 11; turn++) await session.prompt(ORDINARY);

  assert.deepEqual(levelsOf(scene.provider.requests), Array(11).fill("low"));
  assert.equal(judge.requests.length, 11);
});

scenario("cancelling a turn ends its wait for the judge", async (scene) => {
  const { provider, sandbox, tools } = scene;
  const judge = await useJev(scene, { deadlineMs: FOR_EVER });
  judge.interfere = ({ body }) => (body.questions.failure ? "hang" : undefined);
  const session = await scene.open();
  provider.script("cheap", { calls: [tools.shell(FAILING_TEST)] });

  const turn = session.prompt(ORDINARY);
  await judge.received(2);
  await session.abort();
  await turn;

  assert.equal(await session.prompt(EASY), "answer from cheap");
  assert.equal(decisionsOf(sandbox).filter(({ fault }) => fault === "cancelled").length, 1);
  assert.equal(count(session.notices, /judge failed|without bursar/), 0);
});

scenario("cancelling a turn ends the wait for its prompt's judge", { only: "opencode-v2" }, async (scene) => {
  const { provider, sandbox } = scene;
  const tiers = { ...TIERS, fast: { model: "mock/spare" }, balanced: { model: "mock/cheap" } };
  const judge = await useJev(scene, { deadlineMs: FOR_EVER }, { tiers });
  judge.choose = favouring("easy", "low");
  judge.interfere = () => (judge.requests.length === 2 ? "hang" : undefined);
  const session = await scene.open();
  await session.prompt(EASY);

  const turn = session.prompt(HARD);
  await judge.received(2);
  await session.abort();
  await turn;
  await session.prompt(`Use luna for this. ${EASY}`);
  await session.prompt(EASY);

  assert.deepEqual(modelsOf(provider.requests), ["spare", "strong", "spare"]);
  assert.equal(levelsOf(provider.requests)[0], "low");
  assert.equal(decisionsOf(sandbox).filter(({ fault }) => fault === "cancelled").length, 1);
});

scenario("a slow judge that is chosen in mid-session is waited for", async (scene) => {
  const session = await scene.open();
  await session.prompt(EASY);
  const judge = await useJev(scene);
  judge.choose = favouring("hard");
  // Longer than the adapter waits for a binary that asks no judge.
  judge.interfere = () => new Promise((resolve) => setTimeout(resolve, 4000));

  await session.prompt(EASY);

  assert.deepEqual(modelsOf(scene.provider.requests), ["cheap", "strong", "cheap"]);
});

scenario("a job that is switched off sends nothing to its judge", async (scene) => {
  const judge = await useJev(scene, {}, { judge: "embedded", escalate: { judge: "jev" } });
  const session = await scene.open();

  await session.prompt(EASY);
  await session.command("/jev-off");
  await session.prompt(EASY);

  assert.deepEqual(
    judge.requests.map(({ body }) => Object.keys(body.questions)),
    [["difficulty"]],
  );
});

scenario("by a setting, the host's summary stands in for a judge that fails", async (scene) => {
  const judge = await useJev(scene, {}, { compact: { proactive: false, onJudgeFailure: "summary" } });
  const session = await scene.open();
  for (let task = 0; task < 6; task++) await readLogs({ ...scene, session }, "cheap", `a${task}-`, 4);
  judge.interfere = () => ({ body: "{" });

  await session.compact();

  const { action, reason } = decisionsOf(scene.sandbox).findLast((one) => one.job === "compact" && !one.fault);
  assert.equal(action, "native");
  assert.match(reason, /not JSON/);
});

scenario("/bursar test makes one real call and explains a failure", async (scene) => {
  const judge = await useJev(scene);
  const session = await scene.open();

  assert.match(await session.command("/bursar test"), /works: jev-1\.14\.0 answered in \d+ ms, for 1000 tokens/);
  judge.interfere = () => ({ status: 401, body: { detail: "Key made-up-key is revoked" } });
  assert.match(await session.command("/bursar test"), /refused the key \(HTTP 401: Key \[redacted] is revoked/);
  assert.match(await session.command("/bursar status"), /left alone for \d+ s/);
  judge.interfere = () => undefined;
  assert.match(await session.command("/bursar test"), /works/);

  assert.deepEqual([judge.requests.length, scene.provider.requests.length], [3, 0]);
});

scenario("planted keys reach neither the judge nor the log", async (scene) => {
  const { provider, sandbox, tools } = scene;
  const keys = ["sk-live-madeUpForThePrompt", "ghp_madeUpForTheCommand", "madeUpForTheFile"];
  const judge = await useJev(scene, {}, { log: { prompts: true } });
  sandbox.write(".env", `SHOP=${keys[2]}\n${logOf("env", 20)}`);
  const session = await scene.open();

  provider.script("cheap", { calls: [tools.shell("cat .env"), tools.shell(`echo ${keys[1]}; ${FAILING_TEST}`)] });
  await session.prompt(`${ORDINARY}, using ${keys[0]}`);
  await readUntilPruned({ ...scene, session }, "cheap");

  const sent = judge.requests.map(({ text }) => text).join("\n");
  assert.match(sent, /using \[redacted].*echo \[redacted].*withheld/s);
  assert.match(sandbox.bursar("log"), /using \[redacted]/);
  for (const key of [...keys, "made-up-key"]) assert.ok(!`${sent}${sandbox.bursar("log")}`.includes(key), key);
});

scenario("by default there is no connection, even with a key at hand", async (scene) => {
  const { context, provider, sandbox, tools } = scene;
  const trap = await JudgeServer.start(context);
  const variables = ["TYPESAFE_BASE_URL", "ALL_PROXY"].map((name) => `${name}=${trap.url}`).join(" ");
  sandbox.setBinary(`env TYPESAFE_API_KEY=made-up-key ${variables} '${BINARY}' "$@"`);
  const session = await scene.open();

  provider.script("cheap", { calls: [tools.shell(FAILING_TEST)] });
  await session.prompt(ORDINARY);
  await session.prompt(HARD);
  await readUntilPruned({ ...scene, session }, "cheap");

  assert.match(await session.command("/bursar status"), /embedded.*key from TYPESAFE_API_KEY is unused/);
  assert.match(await session.command("/bursar test"), /makes no call/);
  assert.equal(trap.connections, 0);
});
