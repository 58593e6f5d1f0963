// What a released version stored opens whole.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { after, test } from "node:test";
import { ROOT, Sandbox } from "../hosts/sandbox.js";
import { decisionsOf } from "../hosts/steps.js";
import { dataOf, storeOf } from "../hosts/store.js";
import { Conversation, Serve } from "./wire.js";

after(() => fs.rmSync(ROOT, { recursive: true, force: true }));

test("a store of format 1 keeps its archive, state and ledger", async () => {
  const sandbox = new Sandbox();
  fs.mkdirSync(dataOf(sandbox), { recursive: true });
  const database = new DatabaseSync(storeOf(sandbox));
  database.exec(fs.readFileSync(join(import.meta.dirname, "stores/format-1.sql"), "utf8"));
  database.close();

  const talk = new Conversation("stored", sandbox.project);
  await talk.open(new Serve(sandbox));
  const recalled = await talk.recall("1d49213m");
  const { effects } = await talk.send({ type: "command", name: "bursar", arguments: "status" });
  await talk.serve.close();

  assert.equal(recalled, "naïve 模式 1234; ".repeat(600));
  assert.match(effects.find(({ type }) => type === "reply").text, /think off.* in 1 prunes/s);
  assert.match(sandbox.bursar("recall", "--search", "naïve"), /1d49213m/);
  assert.deepEqual(
    decisionsOf(sandbox).map(({ action }) => action),
    ["stay", "hold", "prune", "mark", "recall"],
  );
  const [{ usd }] = JSON.parse(sandbox.bursar("report", "session", "--json")).sessions;
  assert.equal(usd.toFixed(6), "0.006999");
  assert.deepEqual(talk.warnings, []);
});
