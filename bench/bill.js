// The saving on a corpus, each source replayed with a ranker that was trained without it.
// Usage: cargo build --release -p bursar -p bursar-train && node bench/bill.js CORPUS

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const [corpus, binaries = "target/release"] = process.argv.slice(2);
const home = fs.mkdtempSync(join(tmpdir(), "bursar-bill-"));
const run = (name, args, env) =>
  execFileSync(resolve(binaries, name), args, { cwd: home, env: { HOME: home, ...env }, maxBuffer: Infinity });

const USUAL = ["--price", "3,15,0.3,3.75"];
const CHEAP = ["--price", "0.15,0.6,0.003,0.15"];
const NO_THINKING = { BURSAR_COMPACT_OLD_THINKING: "false" };
/** Options and settings. */
const COLUMNS = [
  [USUAL],
  [[...USUAL, "--no-idle-gaps"]],
  [CHEAP],
  [[...CHEAP, "--no-idle-gaps"]],
  [USUAL, NO_THINKING],
  [USUAL, { ...NO_THINKING, BURSAR_COMPACT_OLD_EDITS: "false" }],
];
/** Sources with the same authors or tasks are left out together. */
const foldOf = (source) => ["entire-cli,git-sync", "swe-"].find((f) => f.split(",").some((s) => source.startsWith(s)));

const rows = new Map();
function add(name, column, { usd, requests, decisions }) {
  if (!rows.has(name))
    rows.set(
      name,
      COLUMNS.map(() => ({ sessions: 0, dearer: 0, with: 0, without: 0, requests: 0, recalls: 0 })),
    );
  const cell = rows.get(name)[column];
  cell.sessions += 1;
  cell.dearer += usd.with > usd.without ? 1 : 0;
  cell.requests += requests;
  cell.recalls += new Set(decisions.filter(({ action }) => action === "recall").map(({ event }) => event)).size;
  cell.with += usd.with;
  cell.without += usd.without;
}

try {
  const folder = resolve(corpus, "transcripts");
  for (const file of fs.readdirSync(folder).filter((name) => name.endsWith(".jsonl.xz"))) {
    const source = file.split(".")[0];
    const fold = foldOf(source) ?? source;
    const models = join(home, fold);
    if (!fs.existsSync(models)) run("bursar-train", [resolve(corpus), "--leave-out", fold, "--out", models, "keep"]);
    // The other two jobs are not in the bill.
    const env = { BURSAR_MODELS: models, BURSAR_THINK_ENABLED: "false", BURSAR_ESCALATE_ENABLED: "false" };
    COLUMNS.forEach(([options, settings], column) => {
      const lines = String(
        run("bursar", ["replay", "--json", ...options, join(folder, file)], { ...env, ...settings }),
      );
      for (const session of lines.trim().split("\n").map(JSON.parse)) {
        const people = session.requests >= 50 ? ["People, 50+ requests", `50+: ${source}`] : ["People, shorter"];
        for (const name of fold === "swe-" ? ["Benchmark runs"] : people) add(name, column, session);
      }
    });
  }
} finally {
  fs.rmSync(home, { recursive: true });
}

const heading = ([options, settings = {}]) => [...options.slice(1), ...Object.entries(settings).flat()].join(" ");
console.log(`| Sessions | Count | ${COLUMNS.map(heading).join(" | ")} | Requests after a recall |`);
for (const [name, cells] of [...rows].sort(([a], [b]) => b.localeCompare(a))) {
  const savings = cells.map((cell) => `${(100 * (1 - cell.with / cell.without)).toFixed(1)}% (${cell.dearer} dearer)`);
  const [{ sessions, recalls, requests }] = cells;
  console.log(`| ${name} | ${sessions} | ${savings.join(" | ")} | ${((100 * recalls) / requests).toFixed(1)}% |`);
}
