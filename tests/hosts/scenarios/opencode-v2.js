// What only OpenCode V2 has: an inbox, a server that outlives sessions, and a history that bursar cannot edit.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { opencode } from "../drivers/opencode-v2/server.js";
import { configure } from "../drivers/opencode-v2.js";
import { BINARY } from "../sandbox.js";
import {
  ALSO_HARD,
  cacheBreaks,
  count,
  decisionsOf,
  EASY,
  FAILING_TEST,
  HARD,
  isSummary,
  levelsOf,
  modelsOf,
  ORDINARY,
  outgrowWindow,
  readLogs,
  readUntilPruned,
  silence,
  summaryOf,
} from "../steps.js";
import { scenario } from "../suite.js";

const v2 = (name, ...rest) => scenario(name, { only: "opencode-v2", ...rest.at(-2) }, rest.at(-1));
const rule = (action, effect) => ({ action, resource: "*", effect });

v2("a session that fits only when pruned outlives the plugin", { mayReject: true }, async (scene) => {
  const session = await outgrowWindow(scene);

  configure(scene.sandbox, { plugins: [] });
  await session.restart();

  assert.equal(await session.prompt(EASY), "answer from small");
  assert.match(scene.provider.requests.at(-1).text, /They read logs\./);
});

v2("a child's report keeps its place across a restart and a fork", async ({ open, fork, provider }) => {
  const session = await open();
  await session.prompt(HARD);
  await session.restart();
  await session.prompt(EASY);
  await (await fork(session)).prompt(EASY);

  const requests = provider.to("cheap");
  assert.match(requests[0].messages.at(-1).text, /answer from strong/);
  for (const { messages } of requests) assert.deepEqual(messages.slice(0, 3), requests[0].messages);
});

v2("a hand-over that a crash cut short is told to the parent", async ({ open, provider }) => {
  provider.script("strong", silence);
  const session = await open();
  await session.call("POST", "prompt", { text: HARD });
  await provider.received("strong");
  await session.restart();
  await session.prompt(EASY);

  assert.equal(provider.to("strong").length, 1);
  assert.match(provider.to("cheap").at(-1).text, /may have changed files/);
});

v2("a child's caps hold across a reload", { settings: { escalate: { maxChildSteps: 3 } } }, async (scene) => {
  const { open, provider, tools } = scene;
  const session = await open();
  const step = { calls: [tools.shell("echo more")] };
  provider.script("strong", () => session.reload().then(() => step));
  provider.always("strong", step);

  await session.call("POST", "prompt", { text: HARD });
  await provider.received("cheap");

  // The host breaks off the request that is under way, and sends it again.
  assert.equal(provider.to("strong").length, 1 + 3);
  assert.deepEqual(cacheBreaks(provider.to("strong")), []);
  assert.match(provider.to("cheap")[0].text, /maxChildSteps/);
});

v2("calls that share an id are pruned apart", async (scene) => {
  scene.provider.callId = (_reply, index) => `call_${index}`;
  await readUntilPruned({ ...scene, session: await scene.open() }, "cheap");

  assert.doesNotMatch(scene.provider.requests.at(-1).results.at(-1), /jev_recall/);
});

v2("a level that changes in mid-task keeps the cache where the model allows", async ({ open, provider, tools }) => {
  const steps = [FAILING_TEST, "echo one", "echo two"].map((command) => ({ calls: [tools.shell(command)] }));
  provider.script("claude-opus-5-6", ...steps);
  const session = await open({ model: "signing/claude-opus-5-6" });
  await session.prompt(ORDINARY);
  await session.prompt(EASY);

  assert.deepEqual(levelsOf(provider.requests), ["medium", "high", "high", "medium", "low"]);
  for (const [index, { body }] of provider.requests.slice(0, -1).entries()) {
    const next = provider.requests[index + 1].body;
    const marks = ({ messages }) => messages.slice(0, body.messages.length).map((one) => one.output_config);
    assert.deepEqual([next.output_config, marks(next)], [body.output_config, marks(body)]);
  }
  assert.deepEqual(cacheBreaks(provider.requests), []);
});

v2("a routed level is not taken for the user's after a restart", async ({ open, provider }) => {
  const session = await open();
  await session.prompt(EASY);
  await session.restart();
  await session.prompt(ORDINARY);

  assert.deepEqual(levelsOf(provider.requests), ["low", "medium"]);
});

v2("a command during the last request of a turn costs no further one", async ({ open, provider }) => {
  const session = await open();
  let reply;
  provider.script("cheap", async () => {
    reply = session.command("/jev-status");
    await session.held();
    return { text: "Done." };
  });

  assert.equal(await session.prompt(EASY), "Done.");

  assert.match(await reply, /mock\/cheap/);
  assert.equal(provider.requests.length, 1);
});

v2(
  "a compaction after a command asks no model for a turn",
  { settings: { compact: { proactive: false } } },
  async (scene) => {
    const session = await scene.open();
    await readLogs({ ...scene, session }, "cheap", "a", 20);
    const before = scene.provider.requests.length;

    await session.command("/jev-status");
    await session.compact();

    assert.equal(scene.provider.requests.length, before);
    assert.equal(await session.prompt(EASY), "answer from cheap");
    assert.match(scene.provider.requests.at(-1).text, /bursar checkpoint/);
  },
);

for (const delivery of ["steer", "queue"]) {
  v2(`a prompt sent in mid-turn as “${delivery}” is judged when it arrives`, async ({ open, provider, tools }) => {
    const session = await open();
    provider.script("cheap", async () => {
      await session.call("POST", "prompt", { text: HARD, delivery });
      return { calls: [tools.shell("echo first-task")] };
    });
    await session.prompt(EASY);

    const before = delivery === "queue" ? ["cheap", "cheap"] : ["cheap"];
    assert.deepEqual(modelsOf(provider.requests), [...before, "strong", "cheap"]);
    assert.match(provider.to("strong")[0].text, /first-task/);
    assert.equal(provider.to("strong")[0].text.split(HARD).length, 2);
    assert.match(provider.requests.at(-1).messages.at(-1).text, /answer from strong/);
  });
}

v2("after an undo a child knows nothing of the undone turn", async ({ open, provider }) => {
  const session = await open();
  await session.prompt("Show me the kept file");
  await session.prompt("Show me the undone file");
  const { id } = (await session.call("GET", "context")).findLast(({ type }) => type === "user");
  await session.call("POST", "revert/stage", { messageID: id, files: false });
  await session.prompt(HARD);

  assert.match(provider.to("strong")[0].text, /kept file/);
  assert.doesNotMatch(provider.to("strong")[0].text, /undone file/);
});

v2("a child sees the picture in its parent's prompt, and the binary sees no picture or key", async (scene) => {
  const { open, provider, sandbox, tools } = scene;
  const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const wire = join(sandbox.folder, "wire");
  sandbox.setBinary(`bash -c 'exec "${BINARY}" serve < <(tee -a "${wire}")'`);
  sandbox.write("dot.png", Buffer.from(png, "base64"));
  provider.script("cheap", { calls: [tools.read("dot.png")] });
  const session = await open();
  await session.prompt(HARD, { files: [{ uri: `data:image/png;base64,${png}` }] });

  assert.ok(JSON.stringify(provider.to("strong")[0].body).includes(png));
  assert.match(fs.readFileSync(wire, "utf8"), /image\/png/);
  assert.doesNotMatch(fs.readFileSync(wire, "utf8"), /iVBOR|unused|apiKey/);
});

v2(
  "a file and a skill that come with a prompt reach its child, a later child and a checkpoint",
  { settings: { compact: { proactive: false } } },
  async (scene) => {
    const { open, provider, sandbox } = scene;
    sandbox.write(".opencode/skills/style/SKILL.md", "---\nname: style\ndescription: Our rules\n---\nNever use tabs.");
    sandbox.write("spec.txt", "The café opens at nine.");
    const session = await open();
    const files = [{ uri: pathToFileURL(join(sandbox.project, "spec.txt")).href, name: "spec.txt" }];
    await session.prompt(HARD, { files, skills: [{ id: "style" }] });
    await readLogs({ ...scene, session }, "cheap", "a", 20);
    await session.compact();
    await (await scene.fork(session)).prompt(ALSO_HARD);

    const [first, later] = provider.to("strong");
    assert.match(provider.requests.at(-1).text, /bursar checkpoint/);
    for (const { text } of [first, later, provider.requests.at(-1)]) {
      for (const fact of ["Never use tabs.", "The café opens at nine."]) assert.equal(text.split(fact).length, 2, fact);
    }
  },
);

v2("a child keeps the session's deny rules, and has no subagent", async ({ open, provider, sandbox, tools }) => {
  provider.script("strong", { calls: [tools.shell("touch made")] });
  await (await open({ permissions: [rule("shell", "deny")] })).prompt(HARD);

  const offered = provider.to("strong")[0].tools;
  assert.ok(offered.includes("read") && !offered.includes("shell") && !offered.includes("subagent"));
  assert.ok(!sandbox.has("made"));
});

v2("a child resumed in plan mode can no longer write", async ({ open, provider, sandbox, tools }) => {
  provider.script("strong", { calls: [tools.write("one", "1")] }, { text: "Done." });
  provider.script("strong", { calls: [tools.write("two", "2")] });
  const session = await open();
  await session.prompt(HARD);
  await session.call("POST", "agent", { agent: "plan" });
  await session.prompt(ALSO_HARD);

  assert.equal(provider.to("strong")[2].results.length, 1);
  assert.deepEqual([sandbox.has("one"), sandbox.has("two")], [true, false]);
});

v2(
  "a child's unanswered question ends at its time limit",
  { settings: { escalate: { childIdleSeconds: 3 } } },
  async ({ open, provider, tools }) => {
    provider.script("strong", { calls: [tools.shell("touch asked")] });
    await (await open({ permissions: [rule("shell", "ask")] })).prompt(HARD);

    assert.match(provider.to("cheap")[0].text, /shell touch asked/);
  },
);

v2("nothing is set aside once a rule forbids recall", async (scene) => {
  const session = await scene.open({ model: "mock/small" });
  scene.provider.always(isSummary, summaryOf("They read logs."));
  await session.prompt(EASY);
  await session.call("PATCH", "", { permissions: [rule("jev_*", "deny")] });
  for (const label of ["a", "b", "c"]) await readLogs({ ...scene, session }, "small", label, 6);

  assert.ok(scene.provider.to(isSummary).length > 0);
  assert.equal(scene.provider.to(({ text }) => text.includes("jev_recall")).length, 0);
});

v2("the host's own subagents are left alone", async ({ open, provider }) => {
  provider.script("cheap", { calls: [["subagent", { agent: "general", description: "Look", prompt: HARD }]] });
  await (await open()).prompt(EASY);

  assert.deepEqual(modelsOf(provider.requests), ["cheap", "cheap", "cheap"]);
  assert.equal(count(provider.requests[1].tools, /^jev_/), 0);
});

const LONG_WAIT = { status: 429, headers: { "retry-after": "7200" }, error: { message: "Slow down" } };

v2("parent and child move on from a limit that the host would sleep through", async ({ open, provider }) => {
  provider.always(({ model }) => model === "cheap" || model === "strong", LONG_WAIT);

  assert.equal(await (await open()).prompt(HARD), "answer from spare");

  assert.deepEqual(modelsOf(provider.requests), ["strong", "backup", "cheap", "spare"]);
  assert.equal(provider.to("spare")[0].text.split("answer from backup").length, 2);
});

v2("with no model left, such a limit ends the turn", async ({ open, provider }) => {
  provider.always(() => true, LONG_WAIT);
  const session = await open();
  await session.prompt(EASY);

  assert.deepEqual(modelsOf(provider.requests), ["cheap", "spare"]);
  assert.equal(count(session.notices, /no fall-back/), 1);
});

v2("`opencode run` escalates, names a refused call, exits, and exports as it ran", async (scene) => {
  const { provider, sandbox, tools } = scene;
  configure(sandbox, { permissions: [rule("shell", "ask")] });
  provider.script("strong", { calls: [tools.shell("touch asked")] });
  provider.script("cheap", { calls: [tools.read("opencode.json")] }, { text: "Done." });

  const { output, code } = await opencode(scene, "run", "--title", "Test", "--format", "json", HARD);

  assert.equal(code, 0);
  assert.match(provider.to("cheap")[0].text, /shell touch asked/);
  assert.equal(decisionsOf(sandbox).filter(({ action }) => action === "escalate").length, 1);
  const { sessionID } = JSON.parse(output.split("\n")[0]);
  sandbox.write("export.json", (await opencode(scene, "session", "export", sessionID)).output);
  const { events } = JSON.parse(sandbox.bursar("compact", "--json", "export.json"));
  assert.deepEqual(
    events.map(({ type, name }) => name ?? type),
    ["user", "assistant", "read", "assistant"],
  );
  assert.equal(events[2].output, provider.requests.at(-1).results[0]);
});

v2("`opencode run` prints a warning once, and finishes its turn", async (scene) => {
  const { provider, sandbox, tools } = scene;
  configure(sandbox, {});
  sandbox.setBinary(null);
  provider.script("cheap", { calls: [tools.shell("echo alive")] }, { text: "Done." });

  const { output, errors, code } = await opencode(scene, "run", "--title", "Test", EASY);

  assert.deepEqual([output.trim(), code], ["Done.", 0]);
  assert.equal(count(errors.split("\n"), /Carrying on without bursar: cannot start/), 1, errors);
  assert.match(provider.requests[1].results[0], /alive/);
  assert.doesNotMatch(provider.requests[1].text, /without bursar/);
});

v2("a warning leaves no question open in a client that does not answer", async ({ open, sandbox }) => {
  sandbox.setBinary(null);
  const session = await open();

  assert.equal(await session.prompt(`"${EASY}"`), "answer from cheap");

  assert.deepEqual(await session.call("GET", "permission"), []);
});
