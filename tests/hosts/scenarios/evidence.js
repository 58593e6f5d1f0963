// What must survive a prune, and how long the archive does.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { screenshot } from "../screenshot.js";
import { EASY, handlesIn, isSummary, logOf, outgrowWindow, readUntilPruned, until } from "../steps.js";
import { archivedCount } from "../store.js";
import { scenario } from "../suite.js";

const keepNothing = { settings: { compact: { keep: 0 } } };

scenario("a pruned turn keeps its prose and each call, and a skill stays whole", keepNothing, async (scene) => {
  const { open, provider, sandbox, tools } = scene;
  const rules = logOf("rule", 40);
  sandbox.write(".opencode/skills/style/SKILL.md", `---\nname: style\ndescription: Our rules\n---\n${rules}`);
  const files = ["one", "two", "three", "four"].map((name) => `${name}.log`);
  for (const file of files) sandbox.write(file, logOf(file));
  const calls = files.map((file) => tools.shell(`cat ${file}`));
  const apart = [{ text: "Now one by one.", calls: [calls[2]] }, { calls: [calls[3]] }];
  provider.script(
    "cheap",
    { calls: [tools.skill("style")] },
    { text: "Both at once.", calls: calls.slice(0, 2) },
    ...apart,
  );
  const session = await open();
  await session.prompt("Show me the four logs");
  const [skill, ...originals] = provider.requests.at(-1).results;
  for (const label of ["a", "b", "c"]) await readUntilPruned({ ...scene, session }, "cheap", label);

  const { body, results } = provider.requests.at(-1);
  assert.ok(skill.includes(rules.split("\n").at(-1)), skill);
  assert.equal(results[0], skill);
  assert.match(JSON.stringify(body), /Both at once.*cat one.log.*cat two.log.*one by one.*cat three.log.*cat four.log/);
  const recalled = results.slice(1, 5).map((text) => sandbox.bursar("recall", handlesIn({ text })[0]));
  assert.deepEqual(recalled, originals);
});

scenario("a session that fits only when pruned outlives a fork, the binary, a restart and a summary", async (scene) => {
  const { fork, provider, sandbox } = scene;
  const session = await outgrowWindow(scene);
  const before = provider.requests.at(-1);
  assert.equal(await (await fork(session)).prompt(EASY), "answer from small");
  sandbox.signalBinary("SIGKILL");
  sandbox.setBinary(null);
  await session.restart();

  for (const branch of [await fork(session), session]) {
    assert.equal(await branch.prompt(EASY), "answer from small");
    assert.deepEqual(provider.requests.at(-1).results, before.results);
  }
  assert.deepEqual(provider.to(isSummary), []);
  await session.compact();
  assert.equal(await session.prompt(EASY), "answer from small");
  assert.match(provider.requests.at(-1).text, /They read logs\./);
});

scenario("forty screenshots stay under the body limit, and none reaches the binary", async (scene) => {
  const { open, provider, sandbox, tools } = scene;
  sandbox.setBinary(`bash -c 'exec "$0" serve < <(tee "$HOME/wire")' '${sandbox.binary}'`);
  const names = Array.from({ length: 40 }, (_, index) => `${index}.png`);
  const picture = screenshot();
  for (const name of names) sandbox.write(name, picture);
  for (let at = 0; at < 40; at += 4) provider.script("cheap", { calls: names.slice(at, at + 4).map(tools.read) });

  assert.equal(await (await open()).prompt("Show me the screenshots"), "answer from cheap");

  const { results, body } = provider.requests.at(-1);
  assert.match(results[0], /picture set aside/);
  assert.match(JSON.stringify(body.messages.at(-1)).slice(0, 500), /image_url/);
  assert.ok(fs.statSync(join(sandbox.folder, "wire")).size < picture.length / 4);
});

scenario("deleting a session deletes its archive", { needs: "delete" }, async (scene) => {
  const session = await scene.open();
  await readUntilPruned({ ...scene, session }, "cheap");
  assert.ok(archivedCount(scene.sandbox) > 0);

  await session.delete();

  await until(() => archivedCount(scene.sandbox) === 0);
});

scenario(
  "the archive of a session that is deleted behind bursar's back goes later",
  { needs: "delete" },
  async (scene) => {
    const { open, sandbox, database } = scene;
    const [session] = [await open(), await open()];
    await readUntilPruned({ ...scene, session }, "cheap");
    const archivedAfterExit = (OPENCODE_DB) => {
      assert.equal(spawnSync(sandbox.binary, ["serve"], { env: { ...sandbox.env, OPENCODE_DB } }).status, 0);
      return archivedCount(sandbox) > 0;
    };
    assert.ok(archivedAfterExit(database));
    sandbox.signalBinary("SIGKILL");
    sandbox.setBinary(null);

    await session.delete();

    assert.ok(!archivedAfterExit(database));
  },
);
