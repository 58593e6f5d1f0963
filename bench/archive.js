// Searches an archive that sessions have filled through the host's compaction.

import assert from "node:assert/strict";
import { Sandbox } from "../tests/hosts/sandbox.js";
import { Conversation, Serve } from "../tests/sidecar/wire.js";
import { outputs } from "./inputs.js";
import { command, ms, row } from "./measure.js";

export async function run() {
  const [sandbox, next] = [new Sandbox(), outputs(1)];
  const serve = new Serve(sandbox);
  let [bytes, count] = [0, 0];
  for (const megabytes of [10, 100, 1000]) {
    while (bytes < megabytes * 1e6) {
      const talk = new Conversation(`archive-${count}`, sandbox.project);
      for (let step = 0; step < 1000; step++) {
        const [output, line] = next();
        talk.addStep(`${output}\nstamp_${count++}_end`, line);
        bytes += output.length;
      }
      talk.entries.push({ id: "summary", type: "compaction", summary: "Files were read." });
      await talk.open(serve);
      await talk.send({ type: "close", deleted: false });
    }
    const search = (...words) => command(sandbox.binary, ["recall", "--search", ...words], sandbox);
    const [rare, common] = [search("stamp_1234_end"), search("export", "function")];
    assert.match(rare.output, /stamp_1234_end/);
    row(
      `Search an archive of ${megabytes} MB: a word found once; common words`,
      `${ms(rare.time)}; ${ms(common.time)}`,
    );
  }
  await serve.close();
}
