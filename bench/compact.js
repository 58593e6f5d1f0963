// bursar is timed as a whole process, reading and writing included; the peers only around their call.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { Sandbox, writeFile } from "../tests/hosts/sandbox.js";
import { conversation, piFile } from "./inputs.js";
import { command, ms, PEERS, row } from "./measure.js";

export function run() {
  const { binary, env, folder, project } = new Sandbox();
  for (const megabytes of [0.1, 1, 10]) {
    const file = join(folder, `${megabytes}.jsonl`);
    writeFile(file, piFile(conversation(1, project, (_, bytes) => bytes < megabytes * 1e6)));
    const own = command(binary, ["compact", "--json", file], { env });
    const python = [join(PEERS, "python/bin/python"), [join(import.meta.dirname, "peers.py"), file]];
    const peers = JSON.parse(execFileSync(...python, { env: { ...env, HEADROOM_OFFLINE: "1" }, stdio: "pipe" }));
    const figures = Object.entries(peers).map(([name, time]) => `${name} ${time === null ? "gives up" : ms(time)}`);
    row(`\`compact\`, ${megabytes} MB of output`, `${ms(own.time)}, ${own.megabytes} MB`, figures.join("; "));
  }
}
