import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import {
  ALSO_HARD,
  cacheBreaks,
  count,
  decisionsOf,
  EASY,
  FAILING_TEST,
  HARD,
  isChild,
  isParent,
  levelsOf,
  modelsOf,
  NETWORK_ERROR,
  ORDINARY,
  readUntilPruned,
  recall,
} from "../steps.js";
import { scenario } from "../suite.js";

scenario("one session shows all three jobs", async ({ open, provider, sandbox, tools }) => {
  const session = await open();
  const turn = async (prompt) => {
    const before = provider.requests.length;
    await session.prompt(prompt);
    return provider.requests.slice(before);
  };

  // An easy turn stays.
  assert.deepEqual(modelsOf(await turn(EASY)), ["cheap"]);

  // A hard one escalates, though the parent calls no tool.
  provider.script("strong", { calls: [tools.write("locks.txt", "ordered")] }, { text: "The locks were out of order." });
  const hard = await turn(HARD);
  assert.deepEqual(modelsOf(hard), ["strong", "strong", "cheap"]);
  assert.ok(hard[0].text.includes(EASY) && hard[0].text.includes(HARD));
  assert.ok(sandbox.has("locks.txt"));
  assert.match(hard[2].text, /Files changed: .*locks\.txt/);
  assert.match(hard[2].text, /The locks were out of order\./);
  assert.equal(count(session.notices, /mock\/strong.*\$/), 1);

  // The next resumes that child with only what is new.
  const [resumed, ...relay] = await turn(ALSO_HARD);
  assert.deepEqual(modelsOf([resumed, ...relay]), ["strong", "cheap"]);
  assert.ok(resumed.extends(hard[1]));
  const delta = resumed.messages.at(-1).text;
  assert.ok(delta.includes(ALSO_HARD) && !delta.includes(EASY) && !delta.includes(HARD), delta);

  // An easy one releases it.
  assert.deepEqual(modelsOf(await turn(EASY)), ["cheap"]);
  assert.equal(count(session.notices, /Released mock\/strong/), 1);

  // Three children run at once and a fourth waits.
  const gate = Promise.withResolvers();
  const subtasks = ["north", "east", "south", "west"];
  const isSubtask = (request) => isChild(request) && request.model === "cheap";
  provider.script(isParent, { calls: subtasks.map((name) => ["jev_parallel", { task: `Tidy ${name}` }]) });
  provider.always(isSubtask, async ({ text }) => {
    await gate.promise;
    return { text: `Tidied ${text.match(/Tidy (\w+)\W*$/)[1]}` };
  });
  const parallel = turn("Tidy the four folders");
  await provider.received(isSubtask, 3);
  await delay(1000);
  assert.equal(provider.to(isSubtask).length, 3);
  gate.resolve();
  const { results } = (await parallel).at(-1);
  assert.deepEqual(
    results.slice(-4).map((result) => result.match(/Tidied (\w+)/)?.[1]),
    subtasks,
  );

  // A network error leaves the level alone and a failing test raises it.
  provider.script(isParent, { calls: [tools.shell(NETWORK_ERROR)] }, { calls: [tools.shell(FAILING_TEST)] });
  assert.deepEqual(levelsOf(await turn(ORDINARY)), ["medium", "medium", "high"]);

  // Old output is pruned, and recalled byte for byte.
  const scene = { session, provider, sandbox, tools };
  const { handle, original } = await readUntilPruned(scene, "cheap");
  assert.ok(!provider.requests.at(-1).results.includes(original));
  assert.equal(await recall(scene, { handle }), original);

  // Between prunes every parent request extends the one before.
  const prunes = decisionsOf(sandbox).filter(({ job, action }) => job === "compact" && action === "prune");
  assert.equal(cacheBreaks(provider.to(isParent)).length, prunes.length);
});
