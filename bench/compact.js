// bursar is timed as a whole process, reading and writing included; the peers only around their call.
// The figure "net" is nearer to theirs: bursar's time less that of the same process on a session with no output.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { Sandbox, writeFile } from "../tests/hosts/sandbox.js";
import { conversation, piFile } from "./inputs.js";
import { command, ms, PEERS, row } from "./measure.js";

export function run() {
  const { binary, env, folder, project } = new Sandbox();
  const compact = (talk, runs) => {
    const file = join(folder, "session.jsonl");
    writeFile(file, piFile(talk));
    return { file, ...command(binary, ["compact", "--json", file], { env, runs }) };
  };
  const promptOnly = conversation(1, project, () => false);
  promptOnly.addPrompt("Hello");
  const empty = compact(promptOnly, 21);
  for (const megabytes of [0.1, 1, 10]) {
    const talk = conversation(1, project, (_, bytes) => bytes < megabytes * 1e6);
    const { file, ...own } = compact(talk, megabytes < 10 ? 21 : 5);
    const python = [join(PEERS, "python/bin/python"), [join(import.meta.dirname, "peers.py"), file]];
    const peers = JSON.parse(execFileSync(...python, { env: { ...env, HEADROOM_OFFLINE: "1" }, stdio: "pipe" }));
    const figures = Object.entries(peers).map(([name, time]) => `${name} ${time === null ? "gives up" : ms(time)}`);
    const times = `${ms(own.time)} (net ${ms(own.time - empty.time)})`;
    row(`\`compact\`, ${megabytes} MB of output`, `${times}, ${own.megabytes} MB`, figures.join("; "));
  }
}
