import assert from "node:assert/strict";
import { overflow } from "../provider/chat.js";
import {
  count,
  decisionsOf,
  EASY,
  HARD,
  handlesIn,
  isSummary,
  logOf,
  readLogs,
  recall,
  summaryOf,
  until,
  usdOf,
} from "../steps.js";
import { ledgerUsd } from "../store.js";
import { scenario } from "../suite.js";

const onlyAtCompaction = { settings: { compact: { proactive: false } } };
const actionsOf = (sandbox) => decisionsOf(sandbox).flatMap(({ job, action }) => (job === "compact" ? action : []));
const firstResult = (provider) => provider.requests.find(({ results }) => results.length > 0).results[0];

/** Several tasks, so that every host has a tail to keep and a head to give up. */
async function work(scene, model, label, tasks) {
  for (let task = 0; task < tasks; task++) await readLogs(scene, model, `${label}${task}-`, 4);
}

scenario("the host's compaction keeps the words verbatim, again and again", onlyAtCompaction, async (scene) => {
  const { open, provider, sandbox } = scene;
  const own = { ...scene, session: await open() };
  const rule = "Show me the logs, and never touch the vendor folder";
  await own.session.prompt(rule);

  for (const round of ["a", "b", "c"]) {
    await work(own, "cheap", round, 8);
    const before = provider.requests.at(-1);
    await own.session.compact();
    await own.session.prompt(EASY);

    const after = provider.requests.at(-1);
    assert.ok(after.tokens < before.tokens * 0.55, `${before.tokens} became ${after.tokens}`);
    assert.equal(after.text.split(rule).length, 2);
    assert.match(after.text, /cat a0-0\.log/);
  }

  assert.deepEqual(actionsOf(sandbox), ["checkpoint", "checkpoint", "checkpoint"]);
  const [handle] = handlesIn(provider.requests.at(-1));
  const recalled = await recall(own, { handle });
  assert.ok(provider.requests.slice(0, -1).some(({ results }) => results.includes(recalled)));
});

scenario("a child reads the conversation from before a checkpoint", onlyAtCompaction, async (scene) => {
  const session = await scene.open();
  await work({ ...scene, session }, "cheap", "a", 8);
  await session.compact();
  await session.prompt(HARD);

  assert.match(scene.provider.to("strong")[0].text, /batch a0-[\s\S]*batch a7-/);
});

scenario("prose goes to the host's own summary, and recall works after it", async (scene) => {
  const { open, provider, sandbox } = scene;
  const own = { ...scene, session: await open({ model: "mock/small", compactionReserve: 16_000 }) };
  provider.always(isSummary, summaryOf("They talked at length."));
  await readLogs(own, "small", "early", 1);
  provider.always("small", ({ tokens }) => ({ text: logOf(`essay${tokens}`, 300) }));

  for (let cycle = 0; cycle < 30; cycle++) await own.session.prompt(`Show me essay ${cycle}`);

  assert.match(decisionsOf(sandbox).find(({ action }) => action === "native").reason, /cannot halve|fill half/);
  assert.match(provider.to((request) => !isSummary(request)).at(-1).text, /They talked at length\./);
  assert.equal(count(own.session.notices, /its own summary/), 1);
  assert.equal(count(own.session.notices, /without bursar/), 0);
  const [handle] = (await recall(own, { query: "early0 worker" })).match(/^\w{8}/);
  assert.equal(await recall(own, { handle }), firstResult(provider));
  await until(() => Math.abs(ledgerUsd(sandbox) - usdOf(provider.requests)) < 1e-9);
});

scenario("with the binary gone the host writes its own summary", onlyAtCompaction, async (scene) => {
  const { open, provider, sandbox } = scene;
  const session = await open();
  provider.always(isSummary, summaryOf("They read logs."));
  await work({ ...scene, session }, "cheap", "a", 4);
  sandbox.signalBinary("SIGKILL");
  sandbox.setBinary(null);

  await session.compact();
  await session.prompt(EASY);

  assert.match(provider.requests.at(-1).text, /They read logs\./);
});

scenario(
  "a window that fills in mid-task gets a checkpoint, with every call paired",
  onlyAtCompaction,
  async (scene) => {
    const { open, provider, sandbox, tools } = scene;
    const session = await open({ compactionReserve: 100_000 });
    const steps = Array.from({ length: 28 }, (_, step) => {
      const names = ["x", "y", "z"].map((name) => `${name}${step}`);
      for (const name of names) sandbox.write(name, logOf(name));
      return { calls: names.map((name) => tools.shell(`cat ${name}`)) };
    });
    provider.script((request) => !isSummary(request), ...steps, { text: "Done." });

    assert.equal(await session.prompt("Show me all the logs"), "Done.");

    assert.deepEqual(new Set(actionsOf(sandbox)), new Set(["checkpoint"]));
    assert.match(provider.requests.at(-1).text, /Show me all the logs/);
  },
);

scenario(
  "the host's reserve sets the point of compaction",
  { ...onlyAtCompaction, needs: "compactionReserve" },
  async (scene) => {
    const { open, provider, sandbox } = scene;
    await work({ ...scene, session: await open({ compactionReserve: 130_000 }) }, "cheap", "a", 7);

    assert.deepEqual(actionsOf(sandbox), ["checkpoint"]);
    const largest = Math.max(...provider.requests.map(({ tokens }) => tokens));
    assert.ok(largest > 60_000 && largest < 76_000, `${largest}`);
  },
);

scenario("Chinese output is cut between characters, to half the size", onlyAtCompaction, async (scene) => {
  const { open, provider, sandbox, tools } = scene;
  const session = await open();
  for (let task = 0; task < 30; task++) {
    sandbox.write("log", logOf(`第${task}个工作进程处理了请求𠮷`, 120).replace(/[a-z]+/g, "分片"));
    provider.script("cheap", { calls: [tools.shell("cat log")] });
    await session.prompt(`显示第${task}份日志`);
  }
  const before = provider.requests.at(-1);
  await session.compact();
  await session.prompt(EASY);

  const after = provider.requests.at(-1);
  assert.deepEqual(actionsOf(sandbox), ["checkpoint"]);
  assert.ok(after.tokens < before.tokens * 0.55, `${before.tokens} became ${after.tokens}`);
  assert.ok(after.text.isWellFormed() && !after.text.includes("\ufffd"));
});

scenario("one step that crosses both triggers brings one compaction, and the task goes on", async (scene) => {
  const { open, provider, sandbox, tools } = scene;
  const session = await open({ model: "mock/small", compactionReserve: 16_000 });
  for (let task = 0; !(provider.requests.at(-1)?.tokens > 33_000); task++) {
    await readLogs({ ...scene, session }, "small", `a${task}-`, 1);
  }
  const before = actionsOf(sandbox).length;
  sandbox.write("large.log", logOf("large", 750));
  // The pinned outputs fill most of this window, so the one compaction may be the host's summary.
  provider.always(isSummary, summaryOf("They read logs."));
  provider.script("small", { calls: [tools.shell("cat large.log")] });
  provider.always("small", { text: "Done." });

  assert.equal(await session.prompt("Show me the large log"), "Done.");

  assert.equal(actionsOf(sandbox).length - before, 1, `${actionsOf(sandbox)}`);
  assert.ok(provider.to(isSummary).length <= 2, "Pi summarises a split task in two requests");
});

scenario("a provider's overflow error gets a checkpoint and a retry", onlyAtCompaction, async (scene) => {
  const { open, provider, sandbox } = scene;
  const session = await open();
  await work({ ...scene, session }, "cheap", "a", 8);
  provider.script("cheap", { status: 400, error: overflow(200_001, 200_000) });

  assert.equal(await session.prompt(EASY), "answer from cheap");

  assert.deepEqual(actionsOf(sandbox), ["checkpoint"]);
  assert.match(provider.requests.at(-1).text, /batch a0-/);
});

scenario("calls stay paired when a compaction is asked for while one still runs", onlyAtCompaction, async (scene) => {
  const { open, provider, sandbox, tools } = scene;
  const session = await open();
  provider.always(isSummary, summaryOf("They read logs."));
  for (const round of ["a", "b", "c"]) {
    await work({ ...scene, session }, "cheap", round, 3);
    const slow = `touch ${round}.started; while [ ! -e ${round}.go ]; do sleep 0.05; done`;
    provider.script("cheap", { calls: [tools.shell(`cat ${round}0-0.log`), tools.shell(slow)] });
    const turn = session.prompt("Show me that log and wait");
    await until(() => sandbox.has(`${round}.started`));
    setTimeout(() => sandbox.write(`${round}.go`, ""), 300);
    await Promise.all([session.compact(), turn]);
  }
  await session.restart();

  assert.equal(await session.prompt(EASY), "answer from cheap");
  assert.equal(count(actionsOf(sandbox), /checkpoint|native/), 3);
});

scenario("a system prompt over the host's trigger starts no compaction of bursar's own, and no loop", async (scene) => {
  const { open, provider, sandbox } = scene;
  sandbox.write("AGENTS.md", logOf("rule", 2000));
  provider.always(isSummary, summaryOf("Little happened."));
  const session = await open({ compactionReserve: 180_000, keepRecent: 10 });
  for (let turn = 0; turn < 10; turn++) await session.prompt(EASY);

  assert.equal(count(session.notices, /its own summary/), 1);
  assert.ok(decisionsOf(sandbox).some(({ reason }) => reason.includes("system prompt")));
  const answered = provider.to((request) => !isSummary(request)).length;
  assert.ok(answered >= 10 && answered <= 20, `${answered}`);
  assert.equal(count(actionsOf(sandbox), /prune|checkpoint/), 0);
});
