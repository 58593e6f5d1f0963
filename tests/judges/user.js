// A user's home folder, and the command line run in it with nothing else in the environment.

import { execFile } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { BINARY } from "../paths.js";

const jsonLines = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export class User {
  home = fs.mkdtempSync(join(tmpdir(), "bursar-judges-"));

  constructor(context, settings = {}, env = {}) {
    context.after(() => fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 3 }));
    this.env = { HOME: this.home, ...env };
    this.write(".config/bursar/bursar.jsonc", JSON.stringify(settings));
  }

  write(path, content) {
    fs.mkdirSync(dirname(join(this.home, path)), { recursive: true });
    fs.writeFileSync(join(this.home, path), content);
  }

  /** `records` go to standard input, one to a line. */
  run(args, records = []) {
    return new Promise((resolve) => {
      const options = { env: this.env, cwd: this.home, maxBuffer: 1 << 26 };
      const child = execFile(BINARY, args, options, (error, stdout, stderr) => {
        resolve({ code: error?.code ?? 0, stdout, stderr });
      });
      child.stdin.on("error", () => {});
      child.stdin.end(records.map((record) => `${JSON.stringify(record)}\n`).join(""));
    });
  }

  /** `judge` is the flag's value; `null` leaves the choice to the settings. */
  async judge(question, judge, records) {
    const numbered = records.map((record, id) => ({ id, ...record }));
    const result = await this.run(["judge", question, ...(judge ? ["--judge", judge] : []), "-"], numbered);
    return { ...result, answers: jsonLines(result.stdout) };
  }

  difficulty(judge, ...texts) {
    const records = (texts.length ? texts : ["Fix the login"]).map((text) => ({ text }));
    return this.judge("difficulty", judge, records);
  }

  /** `whole` has the positions, among the tool calls, of the outputs that stay as they are. */
  async compact(judge, events, keep) {
    const flags = [...(judge ? ["--judge", judge] : []), "--keep", `${keep}`, "--pin", "0", "--json"];
    const result = await this.run(["compact", ...flags, "-"], [{ id: "session", events }]);
    const outputsOf = (list) => list.filter(({ type }) => type === "tool").map(({ output }) => output);
    const [before, outputs] = [outputsOf(events), outputsOf(jsonLines(result.stdout)[0]?.events ?? [])];
    return { ...result, outputs, whole: outputs.flatMap((output, at) => (output === before[at] ? [at] : [])) };
  }
}

/** A session of `count` reads with outputs of one size. */
export function reads(count, lines = 30) {
  const name = (at) => `part${String(at).padStart(3, "0")}`;
  const line = (at, number) => `export const ${name(at)}_v${100 + number} = compute(${100 + number});\n`;
  const read = (_, at) => ({
    type: "tool",
    name: "read",
    input: { path: `src/${name(at)}.ts` },
    output: Array.from({ length: lines }, (_, number) => line(at, number)).join(""),
  });
  return [{ type: "user", text: "Tidy the exports" }, ...Array.from({ length: count }, read)];
}

/** Which of `reads` a call in a judge's window is. */
export const partOf = ({ call }) => Number(call.match(/part(\d+)/)[1]);
