// `report` and `replay` over a Pi history, as whole processes.

import assert from "node:assert/strict";
import { join } from "node:path";
import { Sandbox, writeFile } from "../tests/hosts/sandbox.js";
import { conversation, piFile } from "./inputs.js";
import { command, ms, PEERS, row } from "./measure.js";

const CCUSAGE = join(PEERS, `node_modules/@ccusage/ccusage-linux-${process.arch}/bin/ccusage`);
const cost = ({ time, megabytes }) => `${ms(time)}, ${megabytes} MB`;

export function run() {
  for (const megabytes of [15, 150, 1500]) {
    const { binary, env, folder, project } = new Sandbox();
    for (let seed = 0, bytes = 0; bytes < megabytes * 1e6; seed++) {
      const text = piFile(conversation(seed, project, (step) => step < 20 + ((seed * 37) % 300)));
      writeFile(join(folder, `.pi/agent/sessions/--project--/2027-01-01T00-00-00-000Z_session-${seed}.jsonl`), text);
      bytes += text.length;
    }
    const own = command(binary, ["report", "--json"], { env });
    const peer = command(CCUSAGE, ["pi", "daily", "--offline", "--json"], { env });
    assert.equal(JSON.parse(own.output).totals.totalTokens, JSON.parse(peer.output).totals.totalTokens);
    row(`\`report\`, ${megabytes} MB of history`, cost(own), `ccusage ${cost(peer)}, the same tokens`);
    if (megabytes > 150) continue;
    const replay = command(binary, ["replay", "--price", "3,15,0.3,3.75", "--json"], { env, runs: 1 });
    row(`\`replay\`, ${megabytes} MB of history`, cost(replay));
  }
}
