import assert from "node:assert/strict";
import { ALSO_HARD, count, EASY, HARD, modelsOf, OUT_OF_QUOTA } from "../steps.js";
import { scenario } from "../suite.js";

scenario("a child out of quota falls back within the turn, and all sessions know", async ({ open, provider }) => {
  provider.always("strong", { ...OUT_OF_QUOTA, headers: { "retry-after": "7200" } });
  const session = await open();
  await session.prompt(HARD);

  assert.deepEqual(modelsOf(provider.requests), ["strong", "backup", "cheap"]);
  assert.match(provider.to("cheap")[0].text, /answer from backup/);
  assert.match(await session.command("/jev-quota"), /mock\/strong.*2\.0 h/);

  await (await open()).prompt(HARD);
  assert.deepEqual(modelsOf(provider.requests.slice(3)), ["backup", "cheap"]);
});

scenario("with every strong model out of quota each is tried once", async ({ open, provider }) => {
  const error = { type: "rate_limit_error", message: "The usage limit has been reached" };
  provider.always(({ model }) => model !== "cheap", { status: 429, error });
  const session = await open();

  assert.equal(await session.prompt(HARD), "answer from cheap");
  assert.equal(await session.prompt(ALSO_HARD), "answer from cheap");

  assert.deepEqual(modelsOf(provider.requests), ["strong", "backup", "cheap", "cheap"]);
  assert.equal(count(session.notices, /out of quota/), 1);
});

scenario("a parent out of quota finishes on its fall-back, and returns after a reset", async ({ open, provider }) => {
  provider.script("cheap", OUT_OF_QUOTA);
  const session = await open();

  assert.equal(await session.prompt(EASY), "answer from spare");
  await session.prompt(EASY);
  await session.command("/jev-reset");
  await session.prompt(EASY);

  assert.deepEqual(modelsOf(provider.requests), ["cheap", "spare", "spare", "cheap"]);
  assert.equal(count(session.notices, /mock\/cheap is out of quota/), 1);
});

scenario("a parent with no fall-back left stops, and does not move up", async ({ open, provider }) => {
  provider.always(() => true, OUT_OF_QUOTA);
  const session = await open();
  await session.prompt(EASY);

  assert.deepEqual([...new Set(modelsOf(provider.requests))], ["cheap", "spare"]);
  assert.equal(count(session.notices, /no fall-back/), 1);
});

scenario("a passing rate limit marks nothing", async ({ open, provider }) => {
  const error = { type: "rate_limit_error", message: "Rate limit reached: 60 requests per minute" };
  provider.script("cheap", { status: 429, error, headers: { "retry-after": "1" } });
  const session = await open();

  assert.equal(await session.prompt(EASY), "answer from cheap");
  assert.doesNotMatch(await session.command("/jev-quota"), /mock\//);
});
