import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { count, EASY, HARD, isParent, levelsOf, modelsOf } from "../steps.js";
import { scenario } from "../suite.js";

const COMPLAINT = /Carrying on without bursar/;

for (const [state, command, cause] of [
  ["missing", null, /cannot start/],
  ["crashing", "sh -c 'echo no good >&2; exit 3'", /no good/],
  ["hung", "sleep 100", /no answer/],
  [
    "of another version",
    `sh -c 'echo {\\"type\\":\\"hello\\",\\"protocol\\":0}; cat >/dev/null'`,
    /different versions/,
  ],
]) {
  scenario(`with the binary ${state} the host works as without it`, async ({ open, provider, sandbox, tools }) => {
    sandbox.setBinary(command);
    provider.script("cheap", { calls: [tools.shell("echo alive")] }, { text: "Done." });
    const session = await open();

    assert.equal(await session.prompt(HARD), "Done.");
    assert.equal(await session.prompt(EASY), "answer from cheap");

    assert.deepEqual(modelsOf(provider.requests), ["cheap", "cheap", "cheap"]);
    assert.match(provider.requests[1].results[0], /alive/);
    assert.equal(session.notices.length, 1);
    assert.match(session.notices[0], COMPLAINT);
    assert.match(session.notices[0], cause);
    assert.match(await session.command("/bursar status"), /not working/);
  });
}

for (const [state, signal] of [
  ["killed", "SIGKILL"],
  ["frozen", "SIGSTOP"],
]) {
  scenario(
    `a binary ${state} in a task costs one notice, and starts again`,
    async ({ open, provider, sandbox, tools }) => {
      const step = () => {
        sandbox.signalBinary(signal);
        return { calls: [tools.shell("echo alive")] };
      };
      provider.script("cheap", step, { text: "Done." });
      const session = await open();

      assert.equal(await session.prompt(EASY), "Done.");
      await session.prompt(HARD);

      assert.deepEqual(modelsOf(provider.requests), ["cheap", "cheap", "strong", "cheap"]);
      assert.equal(count(session.notices, COMPLAINT), 1);
    },
  );
}

scenario("when the binary dies for good the user's own level comes back", async ({ open, provider, sandbox }) => {
  const session = await open();
  await session.pickLevel("xhigh");
  await session.prompt(EASY);
  await session.prompt(EASY);
  sandbox.signalBinary("SIGKILL");
  sandbox.setBinary(null);
  await session.prompt(EASY);

  assert.deepEqual(levelsOf(provider.requests), ["xhigh", "low", "xhigh"]);
});

scenario("a child stops when the binary that holds its caps dies", async ({ open, provider, sandbox, tools }) => {
  provider.always("strong", () => {
    sandbox.signalBinary("SIGKILL");
    return { calls: [tools.shell("echo more")] };
  });
  const session = await open();

  assert.equal(await session.prompt(HARD), "answer from cheap");

  assert.ok(provider.to("strong").length <= 2);
  assert.match(provider.to(isParent).at(-1).text, /may have changed files/);
});

scenario("a data folder that cannot be written is told once", async ({ open, sandbox }) => {
  fs.writeFileSync(join(sandbox.folder, "data"), "a file where the folder belongs");
  const session = await open();

  assert.equal(await session.prompt(EASY), "answer from cheap");
  assert.equal(await session.prompt(EASY), "answer from cheap");

  assert.equal(count(session.notices, /data/), 1, session.notices.join("\n"));
});

for (const [fault, settings, place] of [
  ["an unknown key", '// mine\n{ "notises": false }\n', /notises/],
  ["a syntax error", '// mine\n{\n  "notices": = false\n}\n', /:3|line 3/],
]) {
  scenario(`settings with ${fault} are named and left unchanged`, { settings }, async ({ open, sandbox }) => {
    const session = await open();

    assert.equal(await session.prompt(EASY), "answer from cheap");
    assert.equal(await session.prompt(EASY), "answer from cheap");

    const told = session.notices.filter((notice) => notice.includes(sandbox.settingsFile));
    assert.equal(told.length, 1);
    assert.match(told[0], place);
    assert.equal(fs.readFileSync(sandbox.settingsFile, "utf8"), settings);
  });
}
