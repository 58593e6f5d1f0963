// Mutates valid input and looks for panics and hangs, in the debug binary with its overflow checks. Not part of CI.
//
//   node tests/fuzz/run.js [SECONDS] [SESSION_FILE...]     BURSAR_SEED chooses the run
//
// Session files in any format that bursar reads are further starting points for the importers.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { TIERS } from "../hosts/models.js";
import { ROOT, Sandbox } from "../hosts/sandbox.js";
import { JudgeServer } from "../judges/server.js";
import { reads, User } from "../judges/user.js";
import { Conversation, random, Serve } from "../sidecar/wire.js";

const [seconds = 60, ...files] = process.argv.slice(2);
const next = random(Number(process.env.BURSAR_SEED ?? 1));
const pick = (list) => list[Math.floor(next() * list.length)];
const NUMBERS = [0, -1, 0.5, 2 ** 31, 2 ** 32 - 1, 2 ** 53, -(2 ** 63), 1e308, -1e308];
const TEXTS = ["", " ", "\n", "\0", "\ud83d", "İ变😀".repeat(900), "[set aside: jev_recall ", "[bursar checkpoint x]"];
const OTHERS = [null, true, [], {}, [[]], [null]];
const cleanUps = [];
const context = { after: (work) => cleanUps.push(work) };
let findings = 0;

/** A copy with a few values changed, mostly for others of their own type so that they get past the parser. */
function mutated(value) {
  const root = { value: structuredClone(value) };
  const places = (node) =>
    node && typeof node === "object" ? Object.keys(node).flatMap((key) => [[node, key], ...places(node[key])]) : [];
  const all = places(root.value);
  for (let count = 1 + Math.floor(next() * 3); count > 0 && all.length > 0; count--) {
    const [node, key] = pick(all);
    const alike = { number: NUMBERS, string: [...TEXTS, `${node[key]}`.slice(next() * 9)] }[typeof node[key]];
    node[key] = alike && next() < 0.8 ? pick(alike) : pick([...OTHERS, undefined]);
  }
  return root.value;
}

function found(target, input, problem) {
  const file = join(tmpdir(), `bursar-fuzz-${target}-${++findings}`);
  fs.writeFileSync(file, input);
  console.log(`${file}: ${problem.trim().split("\n").slice(0, 2).join(" ")}`);
}

function sample(sandbox, id = "fuzz") {
  const talk = new Conversation(id, sandbox.project);
  talk.addPrompt("Fix the deadlock in `pool.rs`");
  for (const { output } of reads(8, 60).slice(1)) talk.addStep(output, "sed -n 1,60p src/pool.rs | grep -n lock");
  return talk;
}

const sandbox = new Sandbox({ tiers: TIERS, compact: { pin: 1 } });
const error = { message: 'usage limit "resets_at": 1', status: 429, retryAfterSeconds: 90 };
const EVENTS = [
  { type: "prompt", text: "The workers deadlock, use luna; then fix these in parallel" },
  { type: "stepEnd", continues: true },
  { type: "providerError", ...error },
  { type: "hostCompaction", instructions: "locks" },
  { type: "tool", name: "jev_escalate", input: { task: "find it" } },
  { type: "tool", name: "jev_recall", input: { handle: "abcdefgh", lines: "1-9", page: 1 } },
  { type: "tool", name: "jev_recall", input: { query: "compute", page: 1 } },
  { type: "childStep", run: 1 },
  { type: "childEnd", run: 1, end: { outcome: "failed", error, child: "one" } },
  ...["status", "explain", "report", "log", "quota", "reset", "exhausted strong 1"].map((words) => ({
    type: "command",
    name: "bursar",
    arguments: words,
  })),
  { type: "taskEnd", aborted: false },
];

async function protocol(round) {
  const [serve, talk, sent] = [new Serve(sandbox), sample(sandbox, `fuzz-${round}`), []];
  const timer = setTimeout(() => serve.process.kill("SIGKILL"), 60_000);
  const requestInParts = async (body) => {
    sent.push({ ...(next() < 0.6 ? mutated(body) : body), session: talk.id });
    const answer = await serve.request(sent.at(-1));
    // A mutated id names nothing in the conversation.
    const isKnown = ({ id }) => talk.entries.some((entry) => entry.id === id && entry.message?.role === "toolResult");
    for (const effect of answer.effects ?? []) effect.outputs &&= effect.outputs.filter(isKnown);
    return answer;
  };
  let answer = await talk.open({ requestInParts });
  for (let step = 0; step < 60 && answer.type !== "gone"; step++) {
    if (next() < 0.4) talk.addStep(reads(1, 60)[1].output + step);
    answer = await (answer.type === "notOpen" ? talk.open({ requestInParts }) : talk.send(pick(EVENTS)));
  }
  const code = await serve.close();
  clearTimeout(timer);
  const lines = sent.map((body, id) => `${JSON.stringify({ id, ...body })}\n`).join("");
  if (code !== 0 || /panicked/.test(serve.stderr)) found("protocol", lines, serve.stderr || `exit ${code}`);
}

const recordsOf = (text) =>
  text.startsWith("{\n") ? [JSON.parse(text)] : text.split("\n").filter(Boolean).slice(0, 40).map(JSON.parse);
const SESSIONS = [
  [{ type: "session", version: 3, id: "pi", cwd: "/" }, ...sample(sandbox).entries],
  [
    {
      id: "neutral",
      events: reads(8).flatMap((event) => [event, { type: "assistant", time: 1, usage: { input: 9 } }]),
    },
  ],
  ...files.map((file) => recordsOf(fs.readFileSync(file, "utf8"))),
];
const COMMANDS = [
  ["compact", "--pin", "1"],
  ["compact", "--json", "--budget", "300"],
  ["replay", "--price", "3,15,0.3,3.75"],
  ["replay", "--html", "--"],
];

function importers() {
  const lines = mutated(pick(SESSIONS)).map((record) => JSON.stringify(record));
  const input = Buffer.from(lines.join("\n"));
  if (next() < 0.1) input[Math.floor(next() * input.length)] = next() * 256;
  const args = [...pick(COMMANDS), "-"];
  const options = { input, env: sandbox.env, timeout: 60_000, maxBuffer: 1 << 28, encoding: "utf8" };
  const { status, stderr } = spawnSync(sandbox.binary, args, options);
  if (status !== 0 && status !== 2) found("importer", input, `${args.join(" ")}: ${stderr.trim() || "no end"}`);
}

const server = await JudgeServer.start(context);
const USERS = [
  ["jev", { provider: "ollama" }],
  ...["lm-studio", "ollama", "llama-cpp"].map((name) => ["local", { server: name }]),
  ["local", { server: "llama-cpp", readout: "verdict" }],
].map(([judge, section]) => [judge, new User(context, { [judge]: { ...section, url: server.url } })]);

async function readouts() {
  const [[judge, user], replies] = [pick(USERS), []];
  server.requests.length = 0;
  server.interfere = ({ path }, usual) => {
    if (/tokenize|models/.test(path)) return undefined;
    replies.push(JSON.stringify(mutated(usual())));
    return { body: replies.at(-1) };
  };
  const { code, stderr, answers } = await (next() < 0.5 ? user.difficulty(judge) : user.compact(judge, reads(3), 0.5));
  const isProbability = (value) => typeof value === "number" && value >= 0 && value <= 1;
  const sound = (answers ?? []).every((answer) => Object.values(answer.probabilities).every(isProbability));
  if ((code !== 0 && code !== 2) || !sound) found("readout", replies.join("\n"), stderr || JSON.stringify(answers));
}

for (const target of [protocol, importers, readouts]) {
  let rounds = 0;
  for (const end = Date.now() + (seconds * 1000) / 3; Date.now() < end; ) await target(rounds++);
  console.log(`${target.name}: ${rounds} rounds`);
}
for (const work of cleanUps) work();
fs.rmSync(ROOT, { recursive: true, force: true });
process.exitCode = findings > 0 ? 1 : 0;
