import assert from "node:assert/strict";
import fs from "node:fs";
import { EASY, FAILING_TEST, HARD, levelsOf, ORDINARY } from "../steps.js";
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

scenario("a level picked together with a model holds too, and one that only comes with it does not", async (scene) => {
  const session = await scene.open();
  await session.prompt(EASY);
  await session.pickModel("mock/spare", "xhigh");
  await session.prompt(EASY);
  await session.prompt(EASY);
  await session.pickModel("mock/untiered");
  await session.prompt(HARD);
  await session.restart();
  await session.pickModel("mock/spare", "xhigh");
  await session.prompt(EASY);

  assert.deepEqual(levelsOf(scene.provider.requests), ["low", "xhigh", "low", "high", "xhigh"]);
});

scenario("a level given by flag holds for the first task", async ({ open, provider }) => {
  const session = await open({ level: "high" });
  await session.prompt(EASY);
  await session.prompt(EASY);

  assert.deepEqual(levelsOf(provider.requests), ["high", "low"]);
});

scenario("a routed level stays in its own session", async ({ open, provider, tools, settingsFiles }) => {
  const [raised, other] = [await open(), await open()];
  const readSettings = () => settingsFiles.map((file) => fs.existsSync(file) && fs.readFileSync(file, "utf8"));
  await other.command("/bursar off think");
  await other.prompt(ORDINARY);
  const settings = readSettings();
  provider.script("cheap", { calls: [tools.shell(FAILING_TEST)] });
  await raised.prompt(ORDINARY);
  await other.prompt(ORDINARY);
  assert.deepEqual(readSettings(), settings);
  const fresh = await open();
  await fresh.command("/bursar off think");
  await fresh.prompt(ORDINARY);

  const [before, , high, after, anew] = levelsOf(provider.requests);
  assert.deepEqual([high, after, anew], ["high", before, before]);
  assert.notEqual(after, "high");
});
