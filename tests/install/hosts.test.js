// `bursar install`, `doctor` and `uninstall` with the real hosts.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { count, handlesIn, isParent, isSummary, logOf, summaryOf } from "../hosts/steps.js";
import { HOSTS, provider, User } from "./user.js";

async function doctor(user, ...args) {
  const { code, stdout } = await user.run(user.binary, ["doctor", "--json", ...args]);
  const { findings } = JSON.parse(stdout);
  const faults = findings.filter(({ status }) => status === "fault");
  assert.equal(code, faults.length > 0 ? 1 : 0);
  return { findings, faults: faults.map(({ subject, detail, remedy }) => `${subject}: ${detail}; ${remedy}`) };
}

test("one command installs for all three hosts, and one takes it out again", async (t) => {
  const user = new User();
  const said = await user.bursar("install --yes");
  assert.match(said, /Found Pi 1.*Found OpenCode 1.*Found OpenCode 2.*mock\/strong +10\.00 +50\.00/s);
  await user.setTiers();
  assert.match(await user.bursar("install --yes"), /nothing to change/);

  for (const host of HOSTS) {
    await t.test(`${host} escalates a hard prompt and prunes, with no bursar on its PATH`, async () => {
      const { tools } = await import(`../hosts/drivers/${host}.js`);
      const steps = Array.from({ length: 30 }, (_, step) => {
        user.write(`project/${step}.log`, logOf(`step${step}`, 400));
        return { calls: [tools.shell(`cat ${step}.log`)] };
      });
      provider.reset();
      provider.script(isParent, ...steps);
      assert.deepEqual(await user.modelsAskedBy(host), ["cheap", "strong"]);
      assert.ok(handlesIn(provider.requests.at(-1)).length > 0);
      assert.ok(user.printed.split("step0 worker 0 ").length <= 2, "a pruned output was printed again");
    });
  }
  await t.test("doctor sees the plugin load in each, and asks no model", async () => {
    provider.reset();
    const { findings, faults } = await doctor(user);
    assert.deepEqual([faults, provider.requests], [[], []]);
    assert.equal(findings.filter(({ detail }) => detail === "the plugin loads").length, 3);
  });

  await user.bursar("uninstall --yes");
  assert.deepEqual(fs.readdirSync(user.path(".pi/agent/extensions")), []);
  assert.deepEqual(fs.readdirSync(user.path(".config/opencode/plugins")), []);
  for (const host of HOSTS) {
    await t.test(`${host} goes on with the pruned session, without bursar`, async () => {
      provider.always(isSummary, summaryOf("They read logs."));
      assert.deepEqual(await user.modelsAskedBy(host, "--continue"), ["cheap"]);
      const { tools, text, body } = provider.requests.at(-1);
      assert.equal(count(tools, /^jev_/), 0);
      assert.ok(JSON.stringify(body).includes("cat 29.log") || text.includes("They read logs."));
      if (host === "opencode-v1") assert.match(text, /Old tool result content cleared/);
    });
  }
  await t.test("doctor then misses it in each", async () => {
    const { faults } = await doctor(user);
    assert.equal(faults.filter((fault) => /not installed; run `bursar install/.test(fault)).length, 3);
  });
});

test("doctor names a plugin that is switched off, a missing model and a judge that is down", async () => {
  const user = new User(["pi"]);
  await user.bursar("install --yes --host pi --tiers none");
  const settings = JSON.parse(user.read(".pi/agent/settings.json"));
  user.write(".pi/agent/settings.json", { ...settings, extensions: ["-extensions/bursar.ts"] });
  const jev = { url: `${provider.url}/no-judge-here` };
  user.write(".config/bursar/bursar.jsonc", { judge: "jev", jev, tiers: { strong: { model: "mock/nonesuch" } } });

  const { faults } = await doctor(user, "--host", "pi");

  assert.equal(faults.length, 3, faults.join("\n"));
  assert.match(faults.join("\n"), /jev judge failed.*does not load; switch it on.*has no mock\/nonesuch/s);
});

test("each host's own catalogue gives the presets their models and prices", async () => {
  for (const host of HOSTS) {
    const user = new User([host]);
    user.write("v1.json", {});
    user.env.ANTHROPIC_API_KEY = "unused";
    const config = '{\n\t"share": "disabled" // mine\n}\n';
    user.write(".config/opencode/opencode.jsonc", config);

    const said = await user.bursar("install --dry-run --tiers claude");

    assert.match(said, /strong +anthropic\/claude-opus-5-\d +4\.00 +20\.00/, host);
    assert.match(said, /\+ tiers\.fast\.model = "anthropic\/claude-haiku-5-5"/, host);
    assert.equal(user.read(".config/opencode/opencode.jsonc"), config);
    assert.ok(!user.has(".config/bursar") && !user.has(".config/opencode/plugins"));
  }
});
