import assert from "node:assert/strict";
import { TIERS } from "../models.js";
import { ALSO_HARD, count, HARD, isParent, isSummary, logOf, ORDINARY, silence, summaryOf, usdOf } from "../steps.js";
import { ledgerUsd, savedState } from "../store.js";
import { scenario } from "../suite.js";

const capped = (escalate) => ({ settings: { escalate } });
const escalation = (task) => ({ calls: [["jev_escalate", { task }]] });

scenario(
  "child starts stop at the cap, and no child starts another",
  capped({ maxChildStarts: 3 }),
  async ({ open, provider }) => {
    provider.script(isParent, ...Array.from({ length: 50 }, (_, round) => escalation(`Round ${round}`)));
    provider.always("strong", ({ messages }) =>
      messages.at(-1).resultOf ? { text: "Done." } : escalation("Go deeper"),
    );
    const session = await open();
    await session.prompt(ORDINARY);

    const { results } = provider.to(isParent).at(-1);
    assert.equal(count(results, /Done\./), 3);
    assert.equal(count(results, /maxChildStarts/), 47);
    assert.equal(provider.to("strong").length, 6);
    assert.equal(count(session.notices, /maxChildStarts/), 1);
  },
);

scenario("a child is stopped after its requests", capped({ maxChildSteps: 3 }), async ({ open, provider, tools }) => {
  provider.always("strong", ({ results }) => ({ calls: [tools.write(`${results.length}.txt`, "more")] }));

  await (await open()).prompt(HARD);

  assert.equal(provider.to("strong").length, 3);
  assert.match(provider.to("cheap")[0].text, /maxChildSteps[\s\S]*0\.txt.*2\.txt/);
});

scenario("children stop spending at the cap", capped({ maxChildUsd: 0.2 }), async ({ open, provider, tools }) => {
  provider.always("strong", { calls: [tools.shell("seq 1 1500")] });
  const session = await open();
  await session.prompt(HARD);
  await session.prompt(ALSO_HARD);

  const requests = provider.to("strong");
  assert.ok(usdOf(requests) >= 0.2 && usdOf(requests.slice(0, -1)) < 0.2, `${usdOf(requests)}`);
  assert.equal(provider.to("cheap").length, 2);
});

scenario(
  "a child's summary counts against the cap",
  { settings: { tiers: { ...TIERS, strong: { model: "mock/small" } } } },
  async ({ open, provider, sandbox, tools }) => {
    const session = await open({ compactionReserve: 16_000 });
    provider.always(isSummary, summaryOf("It read logs."));
    provider.always("small", () => {
      sandbox.write("next.log", logOf(`part${provider.requests.length}`, 500));
      return provider.to(isSummary).length > 0 ? { text: "Done." } : { calls: [tools.shell("cat next.log")] };
    });
    await session.prompt(HARD);

    assert.ok(provider.to(isSummary).length > 0);
    assert.ok(Math.abs(savedState(sandbox).jobs.escalation.children.usd - usdOf(provider.to("small"))) < 1e-9);
    assert.ok(Math.abs(ledgerUsd(sandbox) - usdOf(provider.requests)) < 1e-9);
  },
);

scenario(
  "a silent child times out and the parent carries on",
  capped({ childIdleSeconds: 3 }),
  async ({ open, provider }) => {
    provider.script("strong", silence);

    assert.equal(await (await open()).prompt(HARD), "answer from cheap");

    await provider.to("strong")[0].closed;
    assert.match(provider.to("cheap")[0].text, /no activity/);
  },
);
