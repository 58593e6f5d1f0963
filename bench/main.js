// Run by scripts/bench. Each part prints rows of a Markdown table.

import fs from "node:fs";
import { ROOT } from "../tests/hosts/sandbox.js";

const PARTS = ["sidecar", "compact", "report", "archive", "hosts"];
const chosen = process.argv.length > 2 ? process.argv.slice(2) : PARTS;

console.log("| Work | bursar | Peers |\n|---|---|---|");
try {
  for (const part of chosen) await (await import(`./${part}.js`)).run();
} finally {
  fs.rmSync(ROOT, { recursive: true, force: true, maxRetries: 3 });
}
