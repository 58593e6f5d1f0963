import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { REPOSITORY, ROOT } from "../tests/hosts/sandbox.js";

export const PEERS = join(REPOSITORY, ".tools/peers");

export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
export const median = (values) => quantile(values, 0.5);
export const ms = (value) => `${Math.abs(value) < 10 ? value.toFixed(1) : Math.round(value)} ms`;
export const row = (work, own, peers = "") => console.log(`| ${work} | ${own} | ${peers} |`);

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** A whole process's median wall time, its peak memory and its output. */
export function command(file, args, { env, runs = 5 }) {
  const usage = join(ROOT, "usage");
  const results = Array.from({ length: runs }, () => {
    const start = performance.now();
    const options = { env, cwd: ROOT, maxBuffer: 1 << 30, stdio: ["ignore", "pipe", "ignore"] };
    const output = execFileSync("/usr/bin/time", ["-f", "%M", "-o", usage, file, ...args], options);
    return { time: performance.now() - start, output };
  });
  const megabytes = Math.round(Number(fs.readFileSync(usage, "utf8")) / 1024);
  return { time: median(results.map(({ time }) => time)), megabytes, output: results[0].output.toString() };
}
