// On exit the sidecar discards the archives of sessions that OpenCode has deleted, and no others.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { after, test } from "node:test";
import { ROOT, Sandbox } from "../hosts/sandbox.js";
import { archivedCount, storeOf } from "../hosts/store.js";
import { Conversation, Serve } from "./wire.js";

after(() => fs.rmSync(ROOT, { recursive: true, force: true }));

function run(file, sql) {
  const database = new DatabaseSync(file);
  database.exec(sql);
  database.close();
}

const table = (name, id) => `CREATE TABLE ${name} AS SELECT '${id}' id, NULL parent_id, '/' directory,
  1 time_created, 1 time_updated;`;

/** Whether a V2 session that was seen in its database still has its archive after `change`. */
async function survives(change) {
  const sandbox = new Sandbox({ compact: { pin: 1 } });
  const [own, backup] = ["opencode.db", "backup.db"].map((name) => join(sandbox.folder, name));
  run(backup, table("session_v2", "other"));
  const talk = new Conversation("ours", sandbox.project);
  talk.host.compactsAt = 24_000;
  await talk.open(new Serve(sandbox));
  for (let step = 0; talk.setAside.size === 0; step++) await talk.step(`built unit ${step}\n`.repeat(500));
  await talk.serve.close();
  run(storeOf(sandbox), `UPDATE sessions SET format = '"opencode-v2"'`);
  run(
    own,
    `${table("session", "v1")}${table("session_v2", "ours")}INSERT INTO session_v2 VALUES ('next', NULL, '/', 2, 2)`,
  );
  sandbox.env.OPENCODE_DB = own;
  await new Serve(sandbox).close();
  change({ own, backup, sandbox });
  await new Serve(sandbox).close();
  return archivedCount(sandbox) > 0;
}

test("a deleted session's archive goes", async () => {
  assert.equal(await survives(({ own }) => run(own, "DELETE FROM session_v2 WHERE id = 'ours'")), false);
});

for (const [name, change] of Object.entries({
  "nothing changes": () => {},
  "its table is renamed": ({ own }) => run(own, "ALTER TABLE session_v2 RENAME TO session_v3"),
  "a backup is moved into its database's place": ({ own, backup }) => fs.renameSync(backup, own),
  "another database is in use": ({ backup, sandbox }) => Object.assign(sandbox.env, { OPENCODE_DB: backup }),
})) {
  test(`a session's archive stays when ${name}`, async () => assert.ok(await survives(change)));
}
