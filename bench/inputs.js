// Sessions made of real source files and docs, those of the pinned Pi packages. Nothing was trained or tuned on them.

import fs from "node:fs";
import { join, relative } from "node:path";
import { REPOSITORY } from "../tests/hosts/sandbox.js";
import { Conversation, random } from "../tests/sidecar/wire.js";

const FOLDER = join(REPOSITORY, "node_modules/@earendil-works");
const FILES = fs
  .globSync(`${FOLDER}/**/*.{js,md,d.ts}`)
  .filter((file) => !file.includes("/bundle/") && fs.statSync(file).isFile() && fs.statSync(file).size > 2000)
  .sort();
const texts = new Map();

/** Each call gives a command and its output, of about 3 kB on average. */
export function outputs(seed) {
  const next = random(seed);
  return () => {
    const file = FILES[Math.floor(next() * FILES.length)];
    if (!texts.has(file)) texts.set(file, fs.readFileSync(file, "utf8").split("\n"));
    const lines = texts.get(file);
    const first = Math.floor(next() * lines.length * 0.5);
    const output = lines.slice(first, first + 10 + Math.floor(next() ** 2 * 250)).join("\n");
    return [output.slice(0, 40_000).toWellFormed(), `sed -n '${first + 1},+250p' ${relative(FOLDER, file)}`];
  };
}

/** A prompt every ten requests, for as long as `more` says so. */
export function conversation(seed, directory, more) {
  const [talk, next] = [new Conversation(`session-${seed}`, directory), outputs(seed)];
  for (let step = 0, bytes = 0; more(step, bytes); step++) {
    const [output, command] = next();
    if (step % 10 === 0) talk.addPrompt(`Explain what ${command.split("/").at(-1)} does`);
    talk.addStep(output, command);
    if (talk.tokens > 150_000) talk.tokens = 20_000;
    bytes += output.length;
  }
  return talk;
}

export function piFile({ id, directory, entries }) {
  const header = { type: "session", version: 3, id, timestamp: entries[0].timestamp, cwd: directory };
  return `${[header, ...entries].map((entry) => JSON.stringify(entry)).join("\n")}\n`;
}
