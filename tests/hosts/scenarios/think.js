import assert from "node:assert/strict";
import { EASY, FAILING_TEST, levelsOf, ORDINARY } from "../steps.js";
import { scenario } from "../suite.js";

scenario("the level goes up on a failure and back down when stable", async ({ open, provider, tools }) => {
  const commands = [FAILING_TEST, "echo one", "echo two"];
  provider.script("cheap", ...commands.map((command) => ({ calls: [tools.shell(command)] })));

  await (await open()).prompt(ORDINARY);

  assert.deepEqual(levelsOf(provider.requests), ["medium", "high", "high", "medium"]);
});

scenario("a failure that a pipe hides counts, and an empty search does not", async ({ open, provider, tools }) => {
  const commands = ["echo text | grep absent", `${FAILING_TEST} | tail -5`];
  provider.script("cheap", ...commands.map((command) => ({ calls: [tools.shell(command)] })));

  await (await open()).prompt(ORDINARY);

  assert.deepEqual(levelsOf(provider.requests), ["medium", "medium", "high"]);
});

scenario("a level picked between tasks holds for the next one only", async ({ open, provider, tools }) => {
  const session = await open();
  await session.prompt(EASY);
  await session.pickLevel("high");
  provider.script("cheap", { calls: [tools.shell(FAILING_TEST)] });
  await session.prompt(ORDINARY);
  await session.prompt(EASY);

  assert.deepEqual(levelsOf(provider.requests), ["low", "high", "high", "low"]);
});

scenario("a level given by flag holds for the first task", async ({ open, provider }) => {
  const session = await open({ level: "high" });
  await session.prompt(EASY);
  await session.prompt(EASY);

  assert.deepEqual(levelsOf(provider.requests), ["high", "low"]);
});

scenario("a routed level stays in its own session", async ({ open, provider, tools }) => {
  const [raised, other] = [await open(), await open()];
  await other.command("/bursar off think");
  await other.prompt(ORDINARY);
  provider.script("cheap", { calls: [tools.shell(FAILING_TEST)] });
  await raised.prompt(ORDINARY);
  await other.prompt(ORDINARY);

  const [before, , high, after] = levelsOf(provider.requests);
  assert.equal(high, "high");
  assert.equal(after, before);
  assert.notEqual(after, "high");
});
