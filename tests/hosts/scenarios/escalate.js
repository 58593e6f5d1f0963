import assert from "node:assert/strict";
import { TIERS } from "../models.js";
import {
  ALSO_HARD,
  count,
  decisionsOf,
  EASY,
  FAILING_TEST,
  HARD,
  isParent,
  isSummary,
  levelsOf,
  modelsOf,
  NETWORK_ERROR,
  ORDINARY,
  readLogs,
  silence,
  summaryOf,
} from "../steps.js";
import { scenario } from "../suite.js";

scenario("the parent can ask for the strong child", async ({ open, provider }) => {
  provider.script("cheap", { calls: [["jev_escalate", { task: "Prove the invariant" }]] });
  provider.script("strong", { text: "It holds." });

  await (await open()).prompt(ORDINARY);

  const [, child, parent] = provider.requests;
  assert.ok(child.text.includes(ORDINARY) && child.text.includes("Prove the invariant"));
  assert.deepEqual(
    child.tools.filter((name) => name.startsWith("jev_")),
    ["jev_recall"],
  );
  assert.match(parent.results[0], /It holds\./);
});

scenario("the same failure escalates in mid-task, after higher levels", async ({ open, provider, tools }) => {
  const stuck = (request) => isParent(request) && !request.text.includes("Off by one.");
  provider.always(stuck, { calls: [tools.shell(FAILING_TEST)] });
  provider.script("strong", { text: "Off by one." });

  assert.equal(await (await open()).prompt(ORDINARY), "answer from cheap");

  assert.deepEqual(modelsOf(provider.requests), ["cheap", "cheap", "cheap", "strong", "cheap"]);
  assert.deepEqual(levelsOf(provider.requests.slice(0, 3)), ["medium", "high", "xhigh"]);
  assert.match(provider.to("strong")[0].text, /expected 3 to equal 4/);
});

scenario("network errors escalate nothing", async ({ open, provider, tools }) => {
  provider.script("cheap", ...Array(5).fill({ calls: [tools.shell(NETWORK_ERROR)] }));

  await (await open()).prompt(ORDINARY);

  assert.deepEqual(modelsOf(provider.requests), Array(6).fill("cheap"));
  assert.deepEqual(levelsOf(provider.requests), Array(6).fill("medium"));
});

scenario(
  "one prompt is judged once, on its own words, through steps, a retry and a reminder",
  { settings: { log: { prompts: true } } },
  async ({ open, provider, sandbox, tools }) => {
    const session = await open({ reminders: true });
    const steps = Array.from({ length: 8 }, (_, step) => ({ calls: [tools.shell(`echo step ${step}`)] }));
    const busy = { status: 503, error: { message: "overloaded" }, headers: { "retry-after-ms": "10" } };
    const reminded = () => session.remind(HARD).then(() => steps[4]);
    provider.script("cheap", ...steps.slice(0, 4), busy, reminded, ...steps.slice(5), { text: "Done." });

    assert.equal(await session.prompt(ORDINARY), "Done.");

    assert.ok(provider.requests.at(-1).text.includes(HARD));
    const judged = decisionsOf(sandbox).flatMap(({ job, prompt }) => (job === "escalate" ? [prompt] : []));
    assert.deepEqual(judged, [ORDINARY]);
  },
);

scenario("“use luna” moves the parent for one turn, and its negation does not", async ({ open, provider }) => {
  const session = await open();
  for (const prompt of [`Use luna for this. ${EASY}`, EASY, `Do not use luna for this. ${EASY}`]) {
    await session.prompt(prompt);
  }

  assert.deepEqual(modelsOf(provider.requests), ["strong", "cheap", "cheap"]);
});

scenario("a request for parallel work reaches the parent as a hint", async ({ open, provider }) => {
  const session = await open();
  await session.prompt("Rename the helpers in a.js, b.js and c.js in parallel");
  await session.prompt(EASY);

  const [hinted, next] = provider.requests;
  assert.match(
    hinted.messages
      .filter(({ role }) => role === "user")
      .map(({ text }) => text)
      .join(),
    /call jev_parallel/,
  );
  assert.ok(next.extends(hinted));
});

const spareFirst = { ...TIERS, fast: { model: "mock/spare" }, balanced: { model: "mock/cheap" } };

scenario("a new session starts on the parent tier", { settings: { tiers: spareFirst } }, async ({ open, provider }) => {
  const session = await open();
  await session.prompt(EASY);
  await session.prompt(EASY);

  assert.deepEqual(modelsOf(provider.requests), ["spare", "spare"]);
  assert.ok(provider.requests[1].extends(provider.requests[0]));
  assert.equal(count(session.notices, /Now on mock\/spare/), 1);
});

scenario("a model chosen by flag is kept, with no child if none outranks it", async ({ open, provider }) => {
  await (await open({ model: "mock/strong" })).prompt(HARD);

  assert.deepEqual(modelsOf(provider.requests), ["strong"]);
  assert.ok(isParent(provider.requests[0]));
});

scenario("a picked parent model outlasts an escalation and a compaction", async (scene) => {
  const { open, provider } = scene;
  const session = await open({ keepRecent: 10 });
  await session.prompt(EASY);
  await session.pickModel("mock/spare");
  await session.prompt(HARD);
  await session.prompt(EASY);

  assert.deepEqual(modelsOf(provider.requests), ["cheap", "strong", "spare", "spare"]);
  provider.always(isSummary, summaryOf("They read logs."));
  for (const label of ["a", "b"]) await readLogs({ ...scene, session }, "spare", label, 6);
  await session.compact();
  await session.prompt(EASY);

  assert.deepEqual(new Set(modelsOf(provider.requests.slice(2))), new Set(["spare"]));
  assert.match(await session.command("/jev-status"), /mock\/spare.*pinned/);
});

scenario("a model in no tier gets no child", async ({ open, provider }) => {
  const session = await open({ model: "mock/untiered" });
  await session.prompt(HARD);
  await session.prompt(ALSO_HARD);

  assert.deepEqual(modelsOf(provider.requests), ["untiered", "untiered"]);
  assert.equal(count(session.notices, /in no tier/), 1);
});

scenario("with no settings nothing goes to another model", { settings: null }, async ({ open, provider }) => {
  await (await open()).prompt(HARD);

  assert.deepEqual(modelsOf(provider.requests), ["cheap"]);
  assert.deepEqual(levelsOf(provider.requests), ["high"]);
});

scenario(
  "a strong model that does not exist is named, and nothing stands in",
  { settings: { tiers: { ...TIERS, strong: { model: "mock/stronk" } } } },
  async ({ open, provider }) => {
    const session = await open();
    await session.prompt(HARD);

    assert.deepEqual(modelsOf(provider.requests), ["cheap"]);
    assert.equal(count(session.notices, /mock\/stronk/), 1);
  },
);

scenario(
  "a tier's variant reaches its child",
  { settings: { tiers: { ...TIERS, strong: { model: "mock/backup", variant: "xhigh" } } } },
  async ({ open, provider }) => {
    await (await open()).prompt(HARD);

    assert.deepEqual(levelsOf(provider.to("backup")), ["xhigh"]);
  },
);

scenario(
  "in shadow mode nothing changes, and all is logged",
  { settings: { shadow: true } },
  async ({ open, provider, sandbox }) => {
    const session = await open();
    await session.prompt(HARD);

    assert.deepEqual(modelsOf(provider.requests), ["cheap"]);
    assert.deepEqual(session.notices, []);
    assert.ok(decisionsOf(sandbox).some(({ action }) => action === "escalate"));
  },
);

scenario("an abort stops the child, and the parent learns what it changed", async ({ open, provider, tools }) => {
  provider.script("strong", { calls: [tools.write("half.txt", "done")] }, silence);
  const session = await open();
  const answer = session.prompt(HARD);
  await provider.received("strong", 2);

  await session.abort();
  await Promise.all([answer, provider.to("strong")[1].closed]);
  assert.deepEqual(provider.to("cheap"), []);

  await session.prompt(EASY);
  assert.match(provider.to("cheap")[0].text, /aborted[\s\S]*half\.txt/);
});

scenario("an abort stops parallel children, and the waiting one never starts", async ({ open, provider }) => {
  provider.script(isParent, { calls: [1, 2, 3, 4].map((part) => ["jev_parallel", { task: `Part ${part}` }]) });
  const isSubtask = (request) => !isParent(request);
  provider.always(isSubtask, silence);
  const session = await open();
  const answer = session.prompt(ORDINARY);
  await provider.received(isSubtask, 3);

  await session.abort();
  await Promise.all([answer, ...provider.to(isSubtask).map((request) => request.closed)]);

  assert.equal(await session.prompt(EASY), "answer from cheap");
  assert.equal(provider.to(isSubtask).length, 3);
});

scenario(
  "a read-only parent's child cannot write",
  { needs: "readOnly" },
  async ({ open, provider, sandbox, tools }) => {
    provider.script("strong", { calls: [tools.write("escaped.txt", "out")] });

    await (await open({ readOnly: true })).prompt(HARD);

    assert.equal(provider.to("strong").length, 2);
    assert.ok(!sandbox.has("escaped.txt"));
  },
);

scenario("a hand-over is data: nothing in it is expanded", async ({ open, provider, sandbox, tools }) => {
  sandbox.write("private.txt", "not for the model");
  provider.script("cheap", { calls: [tools.shell("echo see @private.txt")] });
  const session = await open();
  await session.prompt(EASY);
  await session.prompt(HARD);

  assert.match(provider.to("strong")[0].text, /see @private\.txt/);
  assert.doesNotMatch(provider.to("strong")[0].text, /not for the model/);
});

scenario("a child is resumed after a restart", { needs: "restart" }, async ({ open, provider, sandbox }) => {
  const session = await open();
  await session.prompt(HARD);
  sandbox.signalBinary("SIGKILL");
  await session.restart();
  await session.prompt(ALSO_HARD);

  const [first, second] = provider.to("strong");
  assert.ok(second.extends(first));
});

scenario("a fork's child knows nothing of the other branch", { needs: "fork" }, async ({ open, fork, provider }) => {
  const session = await open();
  await session.prompt(HARD);
  const copy = await fork(session);
  await session.prompt(`${ALSO_HARD} Only in the original.`);
  await copy.prompt(ALSO_HARD);

  const { text } = provider.to("strong")[2];
  assert.ok(text.includes(HARD) && !text.includes("Only in the original."));
});

scenario("a child that fails in its work leaves the parent its changes", async ({ open, provider, tools }) => {
  const refusal = { status: 400, error: { type: "invalid_request_error", message: "the content was refused" } };
  provider.script("strong", { calls: [tools.write("half.txt", "done")] }, refusal);

  assert.equal(await (await open()).prompt(HARD), "answer from cheap");

  assert.match(provider.to("cheap")[0].text, /did not finish.*refused[\s\S]*half\.txt/);
});

scenario(
  "a conversation larger than the child's window is handed over compacted",
  { settings: { tiers: { ...TIERS, strong: { model: "mock/small" } }, compact: { enabled: false } } },
  async (scene) => {
    const { open, provider } = scene;
    const session = await open();
    await readLogs({ ...scene, session }, "cheap", "early", 24);
    await session.prompt(HARD);

    const [child] = provider.to("small");
    assert.ok(provider.requests.at(-1).tokens > 60_000 && child.tokens < 45_000, `${child.tokens}`);
    assert.match(child.text, /cat early0\.log[\s\S]*early23 worker 199/);
  },
);
