import assert from "node:assert/strict";
import {
  cacheBreaks,
  decisionsOf,
  EASY,
  HARD,
  handlesIn,
  isParent,
  isSummary,
  logOf,
  readLogs,
  readUntilPruned,
  recall,
} from "../steps.js";
import { scenario } from "../suite.js";

scenario("over sixty requests the prefix changes rarely, and only at logged prunes", async (scene) => {
  const { open, provider, sandbox } = scene;
  const session = await open();
  for (let task = 0; task < 6; task++) await readLogs({ ...scene, session }, "cheap", `task${task}-`, 9);

  const prunes = decisionsOf(sandbox).filter(({ action }) => action === "prune");
  assert.equal(provider.requests.length, 60);
  assert.ok(prunes.length >= 1 && prunes.length <= 6, `${prunes.length} prunes`);
  assert.equal(cacheBreaks(provider.requests).length, prunes.length);

  // Every call is still there, and its result is whole or says how to get it.
  const { body, results } = provider.requests.at(-1);
  const firstSeen = provider.requests.flatMap(({ messages }) => (messages.at(-1).resultOf ? messages.at(-1).text : []));
  assert.equal(JSON.stringify(body).match(/cat task\d-\d\.log/g).length, 54);
  results.forEach((text, index) => {
    assert.ok(text === firstSeen[index] || handlesIn({ text }).length > 0, text);
  });
  assert.deepEqual(results.slice(-6), firstSeen.slice(-6));
});

scenario("instruction files and skills are never pruned", { settings: { compact: { keep: 0 } } }, async (scene) => {
  const { open, provider, sandbox, tools } = scene;
  const files = ["docs/AGENTS.md", "skills/house-style/SKILL.md"];
  for (const [index, file] of files.entries()) sandbox.write(file, logOf(`rule${index}`, 40));
  provider.script("cheap", { calls: files.map(tools.read) });
  const session = await open();
  await session.prompt("Show me our conventions");
  const conventions = provider.requests.at(-1).results;

  for (const label of ["a", "b", "c"]) await readUntilPruned({ ...scene, session }, "cheap", label);

  assert.deepEqual(provider.requests.at(-1).results.slice(0, 2), conventions);
});

scenario("recall takes line ranges and searches, in its own session only", async (scene) => {
  const own = { ...scene, session: await scene.open() };
  const { handle, original } = await readUntilPruned(own, "cheap");
  const lines = original.split("\n");

  assert.equal((await recall(own, { handle, lines: "3-4" })).trimEnd(), lines.slice(2, 4).join("\n"));
  assert.ok((await recall(own, { query: lines[150] })).includes(handle));
  assert.match(await recall({ ...scene, session: await scene.open() }, { handle }), /Nothing was set aside/);
  assert.equal(scene.sandbox.bursar("recall", handle).trimEnd(), original.trimEnd());
});

scenario("a child gets what its parent had set aside, and can recall", async (scene) => {
  const { open, provider } = scene;
  const session = await open();
  const { handle, original } = await readUntilPruned({ ...scene, session }, "cheap");
  provider.script("strong", { calls: [["jev_recall", { handle }]] });
  await session.prompt(HARD);

  assert.equal(provider.to("strong")[1].results[0], original);
});

scenario("a restart forgets no prune and no original", { needs: "restart" }, async (scene) => {
  const { open, provider, sandbox } = scene;
  const session = await open();
  const { handle, original } = await readUntilPruned({ ...scene, session }, "cheap");
  const before = provider.requests.at(-1);

  sandbox.signalBinary("SIGKILL");
  await session.restart();

  assert.equal(await recall({ session, provider }, { handle }), original);
  assert.ok(provider.requests.at(-1).extends(before));
});

scenario("what was pruned stays pruned with the binary gone", async (scene) => {
  const { open, provider, sandbox } = scene;
  const session = await open();
  await readUntilPruned({ ...scene, session }, "cheap");
  const before = provider.requests.at(-1);

  sandbox.signalBinary("SIGKILL");
  sandbox.setBinary(null);
  await session.prompt(EASY);

  assert.ok(provider.requests.at(-1).extends(before));
});

scenario("a fork keeps the prunes before it, and not those after", { needs: "fork" }, async (scene) => {
  const { open, fork, provider } = scene;
  const session = await open();
  const { handle, original } = await readUntilPruned({ ...scene, session }, "cheap");
  const before = provider.requests.at(-1);

  const copy = await fork(session);
  assert.equal(await recall({ session: copy, provider }, { handle }), original);
  assert.deepEqual(provider.requests.at(-1).results.slice(0, -1), before.results);
  await readUntilPruned({ ...scene, session: copy }, "cheap", "copy");

  await session.prompt(EASY);
  assert.ok(provider.requests.at(-1).extends(before));
});

scenario("pruning keeps a small window from overflowing, with no summary", async (scene) => {
  const { open, provider } = scene;
  const session = await open({ model: "mock/small" });

  await readLogs({ ...scene, session }, "small", "long", 30);

  assert.deepEqual(provider.to(isSummary), []);
});

const SIGNING = "claude-opus-5-6";
const signingTiers = { fast: { model: `signing/${SIGNING}` }, strong: { model: "mock/strong" } };

scenario(
  "a prune and an escalation leave signed thinking acceptable",
  { needs: "signedThinking", settings: { tiers: signingTiers } },
  async ({ open, provider, sandbox, tools }) => {
    const session = await open({ model: `signing/${SIGNING}` });
    const thoughts = [];
    const think = () => thoughts[thoughts.push(`Thought ${thoughts.length}.`) - 1];
    for (let task = 0; !provider.requests.some((request) => handlesIn(request).length > 0); task++) {
      assert.ok(task < 8, "nothing was pruned");
      for (let step = 0; step < 6; step++) {
        sandbox.write(`${task}-${step}.log`, logOf(`t${task}s${step}`));
        provider.script(SIGNING, { thinking: think(), calls: [tools.shell(`cat ${task}-${step}.log`)] });
      }
      provider.script(SIGNING, { thinking: think(), text: "Read." });
      assert.equal(await session.prompt("Show me the next logs"), "Read.");
    }

    assert.equal(await session.prompt(HARD), `answer from ${SIGNING}`);
    assert.equal(provider.to("strong").length, 1);
    const sent = provider.to(isParent).flatMap(({ messages }) => messages.flatMap(({ thinking }) => thinking ?? []));
    assert.ok(sent.length > 0 && sent.every((thought) => thoughts.includes(thought)));
  },
);
