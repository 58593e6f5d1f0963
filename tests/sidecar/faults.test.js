// The sidecar and its store under crashes, crowds, a full disk and bad input. `BURSAR_KILLS=1000` runs the long form.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { after, test } from "node:test";
import { TIERS } from "../hosts/models.js";
import { ROOT, Sandbox, writeFile } from "../hosts/sandbox.js";
import { dataOf, ledgerUsd, storeOf } from "../hosts/store.js";
import { Conversation, random, Serve } from "./wire.js";

const KILLS = Number(process.env.BURSAR_KILLS ?? 30);
const SETTINGS = { tiers: TIERS, compact: { pin: 1 } };

after(() => fs.rmSync(ROOT, { recursive: true, force: true }));

const log = (name) => Array.from({ length: 300 }, (_, n) => `${name}: built unit_${n} in naïve 模式\r\n`).join("");

/** A small window, so that every few steps bring a prune. */
function conversation(id, sandbox) {
  const talk = new Conversation(id, sandbox.project);
  talk.host.compactsAt = 24_000;
  talk.addPrompt("build everything");
  return talk;
}

async function work(talk, steps) {
  for (let n = 0; n < steps; n++) {
    const { type } = await talk.step(log(`${talk.id} ${talk.entries.length}`));
    assert.equal(type, "response");
  }
}

/** Reads the store itself: a reopened session would archive from the host's entries again, and hide a loss. */
function assertArchived(sandbox, talk) {
  assert.ok(talk.setAside.size > 0);
  for (const [handle, original] of talk.setAside) assert.equal(sandbox.bursar("recall", handle), original);
}

function assertSound(sandbox) {
  const database = new DatabaseSync(storeOf(sandbox));
  assert.equal(database.prepare("PRAGMA integrity_check").get().integrity_check, "ok");
  database.close();
}

test("killed at random moments, it loses no original that a marker names", async () => {
  const [sandbox, next] = [new Sandbox(SETTINGS), random(7)];
  let [talk, checked] = [conversation("first", sandbox), 0];
  for (let kill = 0; kill < KILLS; kill++) {
    if (talk.entries.length > 100) talk = conversation(`session ${kill}`, sandbox);
    const serve = new Serve(sandbox);
    const opened = talk.open(serve);
    const steps = Math.floor(next() * 8);
    if (steps > 0) assert.equal((await opened).type, "response");
    await work(talk, steps);
    setTimeout(() => serve.process.kill("SIGKILL"), next() * 25);
    await opened;
    while ((await talk.step(log(`${talk.id} ${talk.entries.length}`))).type !== "gone" && talk.entries.length < 140);
    await serve.exited;
    if (talk.setAside.size > 0) assertArchived(sandbox, talk);
    checked += talk.setAside.size;
    talk.setAside.clear();
    assert.deepEqual(talk.warnings, []);
  }
  assert.ok(checked > KILLS);
  assertSound(sandbox);
});

test("eight sidecars share one new store, and each session sees only its own archive", async () => {
  const sandbox = new Sandbox(SETTINGS);
  const talks = Array.from({ length: 8 }, (_, n) => conversation(`session ${n}`, sandbox));
  await Promise.all(talks.map((talk) => talk.open(new Serve(sandbox)).then(() => work(talk, 10))));
  for (const [n, talk] of talks.entries()) {
    assert.deepEqual(talk.warnings, []);
    const [[handle, original]] = talk.setAside;
    assert.equal(await talk.recall(handle), original);
    assert.match(await talks[(n + 1) % 8].recall(handle), /Nothing was set aside/);
  }
  await talks[0].send({ type: "command", name: "jev-exhausted", arguments: "mock/strong" });
  const { effects } = await talks[7].send({ type: "command", name: "jev-quota", arguments: "" });
  assert.match(effects.find((effect) => effect.type === "reply").text, /mock\/strong/);
  assert.deepEqual(await Promise.all(talks.map((talk) => talk.serve.close())), Array(8).fill(0));
  assertSound(sandbox);
});

test("on a disk that fills, every turn is answered and nothing goes that is not archived", async () => {
  const sandbox = new Sandbox(SETTINGS);
  const talk = conversation("filling", sandbox);
  await talk.open(new Serve(sandbox, { before: "trap '' XFSZ; ulimit -f 1400" }));
  await work(talk, 60);
  await talk.send({ type: "command", name: "jev-exhausted", arguments: "mock/strong" });
  assert.match(JSON.stringify(await talk.send({ type: "command", name: "jev-quota", arguments: "" })), /mock\/strong/);
  await talk.serve.close();
  assert.ok(talk.warnings.some((text) => /disk/.test(text)));
  assert.equal(new Set(talk.warnings).size, talk.warnings.length);
  assertArchived(sandbox, talk);
  assertSound(sandbox);
});

const DAMAGE = {
  "is not a database": (file) => fs.writeFileSync(file, "not a database\n".repeat(500)),
  "is cut short": (file) => fs.truncateSync(file, 6000),
  "is of a later format": (file) => {
    const database = new DatabaseSync(file);
    database.exec("PRAGMA user_version = 999");
    database.close();
  },
};
for (const [name, damage] of Object.entries(DAMAGE)) {
  test(`a store that ${name} is left alone, and earlier markers are still served`, async () => {
    const sandbox = new Sandbox(SETTINGS);
    const talk = conversation("damaged", sandbox);
    await talk.open(new Serve(sandbox));
    await work(talk, 10);
    await talk.serve.close();
    damage(storeOf(sandbox));
    const [bytes, markers] = [fs.readFileSync(storeOf(sandbox)), [...talk.setAside]];
    await talk.open(new Serve(sandbox));
    await work(talk, 10);
    assert.equal(talk.setAside.size, markers.length);
    assert.equal(await talk.recall(markers[0][0]), markers[0][1]);
    await talk.serve.close();
    assert.equal(talk.warnings.length, 1);
    assert.ok(talk.warnings[0].includes(storeOf(sandbox)));
    assert.ok(bytes.equals(fs.readFileSync(storeOf(sandbox))));
  });
}

test("where the data folder cannot be written, it says so once and sets nothing aside", async () => {
  const sandbox = new Sandbox(SETTINGS);
  // Permissions do not bind root, but nobody can make a folder inside a file.
  writeFile(sandbox.env.XDG_DATA_HOME, "a file");
  const talk = conversation("homeless", sandbox);
  await talk.open(new Serve(sandbox));
  await work(talk, 12);
  await talk.serve.close();
  assert.equal(talk.setAside.size, 0);
  assert.equal(talk.warnings.length, 1);
  assert.match(talk.warnings[0], /XDG_DATA_HOME/);
});

/** Permissions do not bind root, so there the binary runs as `nobody`, from a copy that it can reach. */
function serveUnprivileged(sandbox) {
  if (process.getuid() !== 0) return () => new Serve(sandbox);
  const [binary, nobody] = [join(sandbox.folder, "bursar"), 65534];
  fs.copyFileSync(sandbox.binary, binary, fs.constants.COPYFILE_FICLONE);
  fs.chmodSync(ROOT, 0o711);
  fs.chownSync(sandbox.folder, nobody, nobody);
  return () => new Serve({ binary, env: sandbox.env }, { uid: nobody, gid: nobody });
}

for (const [what, pathsOf] of Object.entries({
  file: (sandbox) => [storeOf(sandbox)],
  "file and folder": (sandbox) => [storeOf(sandbox), dataOf(sandbox)],
})) {
  test(`a store with a read-only ${what} is left alone, and works again once it is writable`, async () => {
    const sandbox = new Sandbox(SETTINGS);
    const [talk, serve] = [conversation("read-only", sandbox), serveUnprivileged(sandbox)];
    const sitting = async () => {
      await talk.open(serve());
      await work(talk, 10);
      const [[handle, original]] = talk.setAside;
      assert.equal(await talk.recall(handle), original);
      await talk.serve.close();
      return talk.setAside.size;
    };
    const markers = await sitting();
    const bytes = fs.readFileSync(storeOf(sandbox));
    const modes = pathsOf(sandbox).map((path) => [path, fs.statSync(path).mode]);
    for (const [path, mode] of modes) fs.chmodSync(path, mode & ~0o222);

    assert.equal(await sitting(), markers);
    assert.equal(talk.warnings.length, 1, talk.warnings.join("\n"));
    assert.ok(bytes.equals(fs.readFileSync(storeOf(sandbox))));

    for (const [path, mode] of modes) fs.chmodSync(path, mode);
    assert.ok((await sitting()) > markers, talk.warnings.join("\n"));
    assertArchived(sandbox, talk);
  });
}

/** Moves every time that the store holds, and its files' own, into the past: to bursar, the clock has moved on. */
function age(sandbox, ms) {
  const database = new DatabaseSync(storeOf(sandbox));
  database.function("aged", (json) => json?.replace(/\b\d{13}\b/g, (time) => time - ms));
  database.exec(`UPDATE sessions SET opened = opened - ${ms}, state = aged(state)`);
  database.exec(`UPDATE ledger SET time = time - ${ms}, json = aged(json)`);
  database.close();
  const then = new Date(Date.now() - ms);
  for (const name of fs.readdirSync(dataOf(sandbox), { recursive: true })) {
    fs.utimesSync(join(dataOf(sandbox), name), then, then);
  }
}

test("a marker is still served a day later, and a year later", async () => {
  const sandbox = new Sandbox(SETTINGS);
  const talk = conversation("old", sandbox);
  await talk.open(new Serve(sandbox));
  await work(talk, 10);
  await talk.serve.close();
  // With no entries to archive again from, the answers can only come from the store.
  talk.entries = [];
  for (const days of [1, 365]) {
    age(sandbox, days * 86_400_000);
    await new Serve(sandbox).close();
    await talk.open(new Serve(sandbox));
    for (const [handle, original] of talk.setAside) assert.equal(await talk.recall(handle), original);
    await talk.serve.close();
  }
  assertArchived(sandbox, talk);
});

test("the store is for its owner alone, and an unsaved session leaves no text in it", async () => {
  const sandbox = new Sandbox(SETTINGS);
  const talk = conversation("unsaved-session", sandbox);
  await talk.open(new Serve(sandbox), { saved: false });
  await work(talk, 10);
  const [[handle, original]] = talk.setAside;
  assert.equal(await talk.recall(handle), original);
  const files = fs.readdirSync(dataOf(sandbox), { recursive: true }).map((name) => join(dataOf(sandbox), name));
  for (const file of [dataOf(sandbox), ...files]) {
    assert.equal(fs.statSync(file).mode & 0o077, 0, file);
    assert.ok(fs.statSync(file).isDirectory() || !fs.readFileSync(file).includes("unsaved-session"), file);
  }
  await talk.serve.close();
});

test("Pi's summaries and cache warming are billed once, and a child's usage is not billed again", async () => {
  const sandbox = new Sandbox(SETTINGS);
  const talk = conversation("billed", sandbox);
  await talk.open(new Serve(sandbox));
  const usage = { input: 1_000_000, output: 0, cacheRead: 0, cacheWrite: 0 };
  const kinds = [{ kind: "cache_warm" }, { kind: "bursar_child" }, { type: "compaction", summary: "So far." }];
  talk.entries.push(...kinds.map((kind, id) => ({ id: `${id}`, type: "usage", usage, ...kind })));
  await talk.send({ type: "refresh" });
  await talk.open(talk.serve);
  await talk.serve.close();
  assert.equal(ledgerUsd(sandbox), 2);
});

test("an archive goes when the host's file does", async () => {
  const sandbox = new Sandbox(SETTINGS);
  const [talk, file] = [conversation("deleted", sandbox), join(sandbox.folder, "session.jsonl")];
  writeFile(file, "");
  await talk.open(new Serve(sandbox), { file });
  await work(talk, 10);
  await talk.serve.close();
  assertArchived(sandbox, talk);
  fs.rmSync(file);
  await new Serve(sandbox).close();
  assert.throws(() => sandbox.bursar("recall", [...talk.setAside.keys()][0]));
});

test("opening a session again keeps its child at work", async () => {
  const sandbox = new Sandbox(SETTINGS);
  const talk = conversation("reopened", sandbox);
  await talk.open(new Serve(sandbox));
  const { effects } = await talk.send({ type: "tool", name: "jev_escalate", input: { task: "find the cause" } });
  const { run } = effects.find((effect) => effect.type === "startChild");
  await talk.open(talk.serve);
  const ended = await talk.send({ type: "childEnd", run, end: { outcome: "timedOut" } });
  assert.match(ended.effects.find((effect) => effect.type === "toolResult").text, /mock\/strong did not finish/);
  await talk.serve.close();
});

test("a bad request is refused by itself, and the session goes on", async () => {
  const sandbox = new Sandbox(SETTINGS);
  const [serve, talk] = [new Serve(sandbox), conversation("patient", sandbox)];
  assert.equal((await serve.request({ session: "other", event: { type: "prompt", text: "hi" } })).type, "notOpen");
  await talk.open(serve);
  const deep = `${"[".repeat(100_000)}${"]".repeat(100_000)}`;
  const events = ['{"type":"dance"}', '{"type":"prompt"}', `{"type":"tool","name":"jev_recall","input":${deep}}`];
  for (const event of events) {
    const { type, problem } = await serve.requestLine((id) => `{"id":${id},"session":"patient","event":${event}}`);
    assert.equal(type, "failure");
    assert.match(problem, /cannot be read/);
  }
  assert.equal((await talk.prompt("half an emoji \ud83d and a line separator \u2028")).type, "response");
  assert.equal((await talk.step("cut in a character \ud83d")).type, "response");
  assert.equal(await serve.close(), 0);
});

test("an entry nested past the limit is refused by name, and other sessions go on", async () => {
  const sandbox = new Sandbox(SETTINGS);
  const [serve, talk] = [new Serve(sandbox), conversation("nested", sandbox)];
  talk.addStep("done");
  talk.entries.at(-2).message.content[0].arguments.data = JSON.parse(`${"[".repeat(500)}${"]".repeat(500)}`);
  assert.match((await talk.open(serve)).problem, /recursion limit/);
  assert.equal((await conversation("other", sandbox).open(serve)).type, "response");
  await serve.close();
});

test("an endless line is refused within a bound on memory", async () => {
  const serve = new Serve(new Sandbox(), { before: "ulimit -v 1500000" });
  const chunk = Buffer.alloc(1 << 20, "x");
  for (let sent = 0; sent < 300; sent++) serve.process.stdin.write(chunk);
  assert.equal(await serve.exited, 2);
  assert.match(serve.stderr, /longer than 256 MiB/);
});
