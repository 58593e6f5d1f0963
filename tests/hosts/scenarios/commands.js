import assert from "node:assert/strict";
import fs from "node:fs";
import { ALSO_HARD, EASY, HARD, levelsOf, modelsOf, usdOf } from "../steps.js";
import { scenario } from "../suite.js";

scenario("no command costs a request or reaches the model", async ({ open, provider }) => {
  const session = await open();
  await session.prompt(HARD);
  const replies = [];
  for (const [line, expected] of [
    ["/bursar", /Parent: mock\/cheap/],
    ["/bursar status", /embedded/],
    ["/jev-status", /Tier strong: mock\/strong, mock\/backup/],
    ["/jev-explain", /escalate: escalated.*hard/],
    ["/jev-quota", /No model/],
    ["/bursar report", /\$\d/],
    ["/bursar log", /looks hard/],
    ["/bursar test", /embedded/],
    ["/bursar help", /exhausted/],
    ["/bursar nonsense", /`nonsense` is not/],
    ["/bursar off everything", /not a job/],
    ["/jev-exhausted strong soon", /hours must be a number/],
    ["/jev-exhausted nobody/knows", /neither a tier/],
    ["/thinking-router status", /Thinking: /],
    ["/thinking-router set maxStepsUp many", /maxStepsUp/],
  ]) {
    replies.push(await session.command(line));
    assert.match(replies.at(-1), expected, line);
  }
  await session.prompt(EASY);

  assert.deepEqual(modelsOf(provider.requests), ["strong", "cheap", "cheap"]);
  const [before, after] = provider.to("cheap");
  assert.ok(after.extends(before));
  assert.deepEqual(
    after.messages.slice(before.messages.length).map(({ role }) => role),
    ["assistant", "user"],
  );
  assert.deepEqual(
    replies.filter((reply) => after.text.includes(reply)),
    [],
  );
});

scenario("/jev-off stops escalation alone, and /jev-on brings it back", async ({ open, provider }) => {
  const session = await open();
  await session.command("/jev-off");
  provider.script("cheap", { calls: [["jev_escalate", { task: "Try anyway" }]] });
  await session.prompt(HARD);
  await session.command("/jev-on");
  await session.prompt(ALSO_HARD);

  assert.deepEqual(modelsOf(provider.requests), ["cheap", "cheap", "strong", "cheap"]);
  assert.equal(provider.requests[0].level, "high");
  assert.match(provider.requests[1].results[0], /switched off/);
});

scenario("/thinking-router off gives the user's level back, and is saved", async ({ open, provider, sandbox }) => {
  const session = await open({ level: "high" });
  await session.prompt(EASY);
  await session.prompt(EASY);
  await session.command("/thinking-router off");
  await session.prompt(EASY);

  assert.deepEqual(levelsOf(provider.requests), ["high", "low", "high"]);
  assert.equal(JSON.parse(fs.readFileSync(sandbox.settingsFile, "utf8")).think.enabled, false);
});

scenario("/bursar off outlasts a restart", { needs: "restart" }, async ({ open, provider, sandbox }) => {
  const session = await open();
  await session.prompt(EASY);
  await session.command("/bursar off");
  sandbox.signalBinary("SIGKILL");
  await session.restart();
  await session.prompt(HARD);

  assert.deepEqual(modelsOf(provider.requests), ["cheap", "cheap"]);
});

scenario("/jev-exhausted skips a model until /jev-reset", async ({ open, provider }) => {
  const session = await open();
  await session.command("/jev-exhausted mock/strong 2");
  await session.prompt(HARD);
  await session.command("/jev-exhausted strong");
  await session.prompt(ALSO_HARD);
  await session.command("/jev-reset mock/strong");
  await session.prompt(HARD);

  assert.deepEqual(modelsOf(provider.requests), ["backup", "cheap", "cheap", "strong", "cheap"]);
});

scenario("/bursar set takes effect at once", async ({ open, provider }) => {
  const session = await open();
  await session.command("/bursar set tiers.strong.model mock/untiered");
  await session.prompt(HARD);

  assert.deepEqual(modelsOf(provider.requests), ["untiered", "cheap"]);
});

scenario("the report counts what the children spent", async ({ open, provider }) => {
  const session = await open();
  await session.prompt(HARD);
  const report = await session.command("/bursar report");

  const amounts = [...report.matchAll(/\$([\d.]+)/g)].map(([, amount]) => Number(amount));
  const total = usdOf(provider.requests);
  for (const usd of [usdOf(provider.to("strong")), total]) {
    assert.ok(
      amounts.some((amount) => Math.abs(amount - usd) < usd * 0.05 + 0.005),
      `${usd} in ${report}`,
    );
  }
});
