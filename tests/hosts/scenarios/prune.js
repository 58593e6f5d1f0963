import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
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
  usdOf,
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
  assert.deepEqual(results.slice(-2), firstSeen.slice(-2));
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

scenario("an old write keeps its path, and a copy of that call harms no file", { needs: "restart" }, async (scene) => {
  const { open, provider, sandbox, tools } = scene;
  const [content, own] = [`"naïve"\r\n\t${logOf("body", 40)}\n`, { ...scene, session: await open() }];
  provider.script("cheap", {
    calls: [tools.write("notes.txt", content), tools.write("other.txt", logOf("other", 40))],
  });
  await own.session.prompt("Write the notes");
  await readUntilPruned(own, "cheap");

  const before = provider.requests.at(-1);
  const [call] = before.body.messages.find((message) => message.tool_calls).tool_calls;
  const input = JSON.parse(call.function.arguments);
  assert.match(Object.values(input).join(), /^[^,]*notes\.txt$/);
  assert.doesNotMatch(JSON.stringify(before.body), /(body|other) worker/);

  sandbox.signalBinary("SIGKILL");
  await own.session.restart();
  assert.ok((await recall(own, { handle: handlesIn({ text: before.results[0] })[0] })).includes(content));
  assert.ok(provider.requests.at(-1).extends(before));

  provider.script("cheap", { calls: [[call.function.name, input]] });
  await own.session.prompt("Write the notes again");
  assert.equal(readFileSync(join(sandbox.project, "notes.txt"), "utf8"), content);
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

const CARRYING = "claude-opus-4-8";

scenario(
  "a prune leaves out finished tasks' thinking, and the report counts it",
  { needs: "signedThinking", settings: { escalate: { enabled: false }, think: { enabled: false } } },
  async ({ open, provider, sandbox, tools, database }) => {
    if (database) sandbox.env.OPENCODE_DB = database;
    const work = async (session, run) => {
      const first = provider.requests.length;
      for (let task = 0; task < 4; task++) {
        for (let step = 0; step < 10; step++) {
          const name = `${run}${task}-${step}`;
          sandbox.write(`${name}.log`, logOf(name, 60));
          const call =
            step === 0 ? tools.write(`${name}.txt`, logOf(`text${name}`, 40)) : tools.shell(`cat ${name}.log`);
          provider.script(CARRYING, { thinking: logOf(`thought${name}`, 50), calls: [call] });
        }
        await session.prompt(`Show me the next logs, run ${run}`);
      }
      return provider.requests.slice(first);
    };
    const plain = await open({ model: `signing/${CARRYING}` });
    await plain.command("/bursar off");
    const without = await work(plain, "a");
    const { usd } = JSON.parse(sandbox.bursar("replay", "--json").trim().split("\n").at(-1));
    const requests = await work(await open({ model: `signing/${CARRYING}` }), "b");

    const sent = JSON.stringify(requests.at(-1).body);
    assert.doesNotMatch(sent, /(thought|text)b0-0 /);
    assert.equal(new Set(sent.match(/thoughtb3-\d /g)).size, 10);
    const prunes = decisionsOf(sandbox).filter(({ action }) => action === "prune");
    assert.equal(cacheBreaks(requests).length, prunes.length);

    const tokens = (list) => list.reduce((sum, request) => sum + request.tokens, 0);
    const { estimate } = JSON.parse(sandbox.bursar("report", "session", "--json")).sessions.at(-1);
    const ratios = [estimate.notSentTokens / (tokens(without) - tokens(requests)), usd.with / usdOf(requests)];
    assert.ok(Math.abs(ratios[0] - 1) < 0.15 && Math.abs(ratios[1] - 1) < 0.05, `${ratios}`);
  },
);
