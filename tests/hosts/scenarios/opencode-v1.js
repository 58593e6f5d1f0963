// What only OpenCode V1 has, or does in its own way.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { cli, install } from "../drivers/opencode-v1.js";
import { BINARY } from "../sandbox.js";
import {
  ALSO_HARD,
  count,
  EASY,
  FAILING_TEST,
  HARD,
  isChild,
  isParent,
  isSummary,
  levelsOf,
  logOf,
  modelsOf,
  ORDINARY,
  outgrowWindow,
  readLogs,
  readUntilPruned,
  silence,
  until,
} from "../steps.js";
import { scenario } from "../suite.js";

const v1 = (name, ...rest) => scenario(name, { only: "opencode-v1", ...rest.at(-2) }, rest.at(-1));

const GO_LIMIT = {
  status: 429,
  headers: { "retry-after": "7200" },
  error: { type: "GoUsageLimitError", message: "limit" },
};
const LONG_WAIT = { ...GO_LIMIT, error: { type: "rate_limit_error", message: "Come back later" } };
const UNPAID = { status: 402, error: { message: "Payment required" } };

v1("a session that fits only when pruned outlives the plugin", async (scene) => {
  const { provider, sandbox } = scene;
  const session = await outgrowWindow(scene);
  await session.command("/jev-status");
  install({ sandbox, provider, hostSettings: { plugin: [] } });
  await session.restart();

  assert.equal(await session.prompt(EASY), "answer from small");

  assert.ok(!provider.requests.at(-1).tools.includes("jev_recall"));
  assert.deepEqual(provider.to(isSummary), []);
  const outputs = (await session.messages()).flatMap(({ parts }) => parts.flatMap(({ state }) => state?.output ?? []));
  assert.equal(outputs[0], logOf("long0"));
});

v1("children's reports outlive the plugin", async ({ open, provider, sandbox, tools }) => {
  provider.script("strong", { text: "Locks." }, { text: "Off by one." });
  const session = await open();
  await session.prompt(HARD);
  provider.always((one) => isParent(one) && !one.text.includes("Off by"), { calls: [tools.shell(FAILING_TEST)] });
  await session.prompt(ORDINARY);
  install({ sandbox, provider, hostSettings: { plugin: [] } });
  await session.restart();

  assert.equal(await session.prompt(EASY), "answer from cheap");

  assert.match(provider.requests.at(-1).results.join(), /Locks\.[\s\S]*Off by one\./);
});

v1("a hand-over shows as a task row, and reaches the parent as plain text", async ({ open, provider }) => {
  provider.script("strong", LONG_WAIT);
  const session = await open();
  await session.prompt(HARD);
  await session.prompt(EASY);

  const rows = (await session.messages()).flatMap(({ parts }) => parts.filter(({ tool }) => tool === "task"));
  const children = await session.call("GET", `/session/${session.id}/children`);
  assert.deepEqual(
    rows.map(({ state }) => [state.input.description, state.status]),
    [
      ["Hard task on strong", "error"],
      ["Hard task on backup", "completed"],
    ],
  );
  assert.deepEqual(rows.map(({ state }) => state.metadata.sessionId).sort(), children.map(({ id }) => id).sort());
  const [relay, next] = provider.to("cheap");
  assert.deepEqual(
    relay.messages.slice(1).map(({ role }) => role),
    ["user", "user"],
  );
  assert.ok(next.extends(relay));
});

v1("the parent moves on from a limit that the host would sleep through", async ({ open, provider }) => {
  provider.script("cheap", LONG_WAIT);

  assert.equal(await (await open()).prompt(EASY), "answer from spare");

  const [failed, again] = provider.requests;
  assert.deepEqual(again.messages.slice(1), failed.messages.slice(1));
});

v1("a Go limit covers the account, and ends the turn", async ({ open, provider }) => {
  provider.script("cheap", GO_LIMIT);
  const session = await open();
  await session.prompt(EASY);

  assert.deepEqual(modelsOf(provider.requests), ["cheap"]);
  assert.equal(count(session.notices, /no fall-back/), 1);
});

v1("a refusal that the host does not retry falls back too", async ({ open, provider }) => {
  provider.script("cheap", UNPAID);

  assert.equal(await (await open()).prompt(EASY), "answer from spare");
});

v1("a child keeps the session's deny rules", async ({ open, provider, sandbox, tools }) => {
  const session = await open({ permission: [{ permission: "bash", pattern: "touch *", action: "deny" }] });
  provider.script("cheap", { calls: [["jev_parallel", { task: "Make a file" }]] });
  provider.script(isChild, { calls: [tools.shell("touch denied"), tools.shell("mkdir allowed")] });
  await session.prompt(ORDINARY);

  assert.deepEqual([sandbox.has("denied"), sandbox.has("allowed")], [false, true]);
});

v1("a child resumed in plan mode can no longer write", async ({ open, provider, sandbox, tools }) => {
  const session = await open();
  await session.prompt(HARD);
  provider.script("strong", { calls: [tools.write("escaped.txt", "out")] });
  await session.prompt(ALSO_HARD, { agent: "plan" });

  assert.equal(provider.to("strong").length, 3);
  assert.ok(!sandbox.has("escaped.txt"));
});

const asking = { permission: { bash: "ask" } };

v1(
  "a child's unanswered question ends at its time limit",
  { settings: { escalate: { childIdleSeconds: 3 } } },
  async (scene) => {
    const { open, provider, tools } = scene;
    provider.script("strong", { calls: [tools.shell("echo may I")] });
    const session = await open({ hostSettings: asking });

    assert.equal(await session.prompt(HARD), "answer from cheap");

    assert.match(provider.to("cheap")[0].text, /Blocked.*bash echo may I/);
    assert.deepEqual(await session.call("GET", "/permission"), []);
  },
);

v1("`opencode run` escalates, names a refused call, and exits", async ({ provider, sandbox, tools }) => {
  provider.script("strong", { calls: [tools.shell("echo may I")] });

  const { out, code } = await cli({ provider, sandbox, hostSettings: asking }, "run", HARD);

  assert.deepEqual([out.trim(), code], ["answer from cheap", 0]);
  assert.match(provider.to("cheap")[0].text, /Blocked.*bash echo may I/);
});

v1("`opencode run` prints a command's answer, and asks no model for a title", async ({ provider, sandbox }) => {
  const hostSettings = { agent: {}, small_model: "mock/cheap" };

  const { out, code } = await cli({ provider, sandbox, hostSettings }, "run", "--command", "jev-status");

  assert.match(out, /Parent: mock\/cheap/);
  assert.deepEqual([code, provider.requests], [0, []]);
});

for (const [limit, reply] of Object.entries({ "a long wait": LONG_WAIT, "a refusal": UNPAID })) {
  v1(`after ${limit} \`opencode run\` finishes the turn on the fall-back`, async ({ provider, sandbox, tools }) => {
    provider.script("cheap", reply);
    provider.script("spare", { calls: [tools.shell("echo on")] });

    const { out, code } = await cli({ provider, sandbox }, "run", EASY);

    assert.deepEqual([out.trim(), code], ["answer from spare", 0]);
    assert.deepEqual(modelsOf(provider.requests), ["cheap", "spare", "spare"]);
  });
}

for (const [failure, reply] of Object.entries({
  "a limit with no fall-back": GO_LIMIT,
  "an error that is no limit": { status: 400, error: { message: "No such parameter" } },
})) {
  v1(`\`opencode run\` fails on ${failure}`, async ({ provider, sandbox }) => {
    provider.always(() => true, reply);

    assert.equal((await cli({ provider, sandbox }, "run", EASY)).code, 1);
    assert.equal(provider.requests.length, 1);
  });
}

v1("a command's arguments are not run", async ({ open, sandbox }) => {
  assert.match(await (await open()).command("/bursar !`touch ran`"), /is not/);
  assert.ok(!sandbox.has("ran"));
});

v1("a command during a task answers at once and leaves the task alone", async ({ open, provider, tools }) => {
  const gate = Promise.withResolvers();
  provider.script("cheap", () => gate.promise, { text: "Done." });
  const session = await open();
  const task = session.call("POST", `/session/${session.id}/message`, { parts: [{ type: "text", text: EASY }] });
  await provider.received("cheap");

  const command = session.command("/jev-status");
  await until(() => count(session.notices, /Parent: mock\/cheap/) === 1);
  gate.resolve({ calls: [tools.shell("echo on")] });

  assert.equal((await task).parts.find(({ type }) => type === "text").text, "Done.");
  assert.match(await command, /Parent: mock\/cheap/);
  assert.equal(provider.requests.length, 2);
});

for (const [moment, reply] of [
  ["in mid-task", (tools) => ({ calls: [tools.shell("echo on")] })],
  ["as a task ends", () => ({ text: "Done." })],
]) {
  v1(`a hard prompt that is queued ${moment} escalates`, async ({ open, provider, tools }) => {
    const gate = Promise.withResolvers();
    provider.script("cheap", () => gate.promise);
    const session = await open();
    const first = session.prompt(EASY);
    await provider.received("cheap");
    const second = session.prompt(HARD);
    await until(async () => (await session.messages()).length === 3);
    gate.resolve(reply(tools));
    await Promise.all([first, second]);

    assert.deepEqual(modelsOf(provider.requests), ["cheap", "strong", "cheap"]);
    assert.match(provider.requests[2].messages.at(-1).text, /answer from strong/);
  });
}

v1("a hand-over that a crash cut short is not run again", async ({ open, provider, sandbox }) => {
  provider.script("strong", silence);
  const session = await open();
  const killed = assert.rejects(session.prompt(HARD));
  await provider.received("strong");
  sandbox.signalBinary("SIGKILL");
  await Promise.all([session.restart(), killed]);

  assert.equal(await session.prompt(EASY), "answer from cheap");

  assert.deepEqual(modelsOf(provider.requests), ["strong", "cheap"]);
});

v1("after an undo a child knows nothing of the undone turn", async ({ open, provider }) => {
  const session = await open();
  await session.prompt(EASY);
  await session.prompt(`${HARD} This is undone.`);
  const undone = (await session.messages()).findLast(({ info }) => info.role === "user");
  await session.call("POST", `/session/${session.id}/revert`, { messageID: undone.info.id });
  await session.prompt(ALSO_HARD);

  const { text } = provider.to("strong")[1];
  assert.ok(text.includes(EASY) && !text.includes("This is undone."));
});

v1("a routed level is not stored where the terminal UI would take it for the user's", async ({ open, provider }) => {
  const session = await open();
  await session.prompt(EASY);

  assert.deepEqual(levelsOf(provider.requests), ["low"]);
  assert.equal((await session.messages())[0].info.model.variant, undefined);
});

v1("a routed level gives the request that the host makes for the same variant", async ({ open, provider }) => {
  const nested = { agent: { title: { disable: true }, build: { options: { thinking: { blockBinding: false } } } } };
  for (const level of [undefined, "low"]) {
    await (await open({ model: "signing/claude-opus-5-6", level, hostSettings: nested })).prompt(EASY);
  }

  const [routed, picked] = provider.requests.map(({ body }) => [body.thinking, body.output_config]);
  assert.deepEqual(routed, picked);
  assert.deepEqual(picked[1], { effort: "low" });
});

v1("a fall-back model outlasts a restart, until the user picks another", async ({ open, provider, sandbox }) => {
  const session = await open();
  await session.command("/jev-exhausted mock/cheap");
  await session.prompt(EASY);
  await session.command("/jev-status");
  sandbox.signalBinary("SIGKILL");
  await session.restart();
  assert.doesNotMatch(await session.command("/jev-status"), /pinned/);
  await session.prompt(EASY);
  session.pickModel("mock/untiered");
  await session.prompt(EASY);

  assert.deepEqual(modelsOf(provider.requests), ["spare", "spare", "untiered"]);
  assert.equal(count(session.notices, /Now on mock\/spare/), 1);
});

v1("a fall-back model that the terminal UI takes over on reopening is no pick", async ({ open, provider, sandbox }) => {
  const session = await open();
  await session.prompt(EASY);
  await session.command("/jev-exhausted mock/cheap");
  await session.prompt(EASY);
  await session.command("/jev-quota");
  sandbox.signalBinary("SIGKILL");
  await session.restart();
  session.pickModel("mock/spare");
  await session.prompt(EASY);
  await session.command("/jev-reset");
  await session.prompt(EASY);

  assert.deepEqual(modelsOf(provider.requests), ["cheap", "spare", "spare", "cheap"]);
});

v1("the model that answers commands answers no prompt", async ({ open }) => {
  assert.match(await (await open({ model: "bursar/command" })).prompt(EASY), /^answer from /);
});

v1("the host's own subagents are left alone", async ({ open, provider }) => {
  provider.script("cheap", { calls: [["task", { description: "Look", prompt: HARD, subagent_type: "general" }]] });
  await (await open()).prompt(ORDINARY);

  assert.deepEqual(modelsOf(provider.requests), ["cheap", "cheap", "cheap"]);
  assert.equal(count(provider.requests[1].tools, /^jev_/), 0);
});

const onlyAtCompaction = { settings: { compact: { proactive: false } } };

v1(
  "a checkpoint costs one tiny request, and stands even if the model says nothing",
  onlyAtCompaction,
  async (scene) => {
    const { open, provider } = scene;
    const session = await open();
    for (let task = 0; task < 6; task++) await readLogs({ ...scene, session }, "cheap", `a${task}-`, 4);
    provider.script("cheap", { text: "" });
    await session.compact();
    await session.prompt(EASY);

    const [question, after] = provider.requests.slice(-2);
    assert.ok(question.tokens < 1000, `${question.tokens}`);
    assert.match(after.text, /batch a0-/);
  },
);

v1(
  "a child that starts right after a compaction reports after the steps that were kept",
  onlyAtCompaction,
  async (scene) => {
    const { open, provider, sandbox, tools } = scene;
    const session = await open({ compactionReserve: 110_000 });
    for (let task = 0; !(provider.requests.at(-1)?.tokens > 80_000); task++) {
      await readLogs({ ...scene, session }, "cheap", `a${task}-`, 2);
    }
    sandbox.write("large.log", logOf("large", 700));
    const failing = tools.shell(FAILING_TEST);
    provider.script(
      isParent,
      { calls: [failing] },
      { calls: [tools.shell("cat large.log"), failing] },
      { calls: [failing] },
    );
    provider.script("strong", { text: "Off by one." });
    await session.prompt(ORDINARY);
    await session.prompt(EASY);

    const [summary, child, relay, next] = provider.requests.slice(-4);
    assert.ok(isSummary(summary) && child.model === "strong");
    assert.match(relay.text, /expected 3 to equal 4[\s\S]*Off by one\./);
    assert.ok(next.extends(relay));
  },
);

v1("nothing is set aside from an agent that may not recall", async (scene) => {
  const session = await scene.open({ hostSettings: { permission: { "jev_*": "deny" } } });
  await assert.rejects(readUntilPruned({ ...scene, session }, "cheap"), /nothing was pruned/);
});

v1("neither keys nor pictures reach the binary", async ({ open, provider, sandbox, tools }) => {
  const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const wire = join(sandbox.folder, "wire");
  sandbox.setBinary(`sh -c "tee '${wire}' | '${BINARY}' serve"`);
  sandbox.write("pixel.png", Buffer.from(pixel, "base64"));
  provider.script("cheap", { calls: [tools.read("pixel.png")] });
  const parts = [
    { type: "text", text: EASY },
    { type: "file", mime: "image/png", url: `data:image/png;base64,${pixel}` },
  ];
  await (await open()).prompt(EASY, { parts });

  const sent = fs.readFileSync(wire, "utf8");
  assert.match(sent, /pixel\.png/);
  assert.doesNotMatch(sent, /iVBOR|apiKey|"unused"/);
});

v1("the host's export reads as the session was", async ({ open, provider, sandbox, tools }) => {
  provider.script("cheap", { calls: [tools.shell("echo hi")] });
  const session = await open();
  await session.command("/jev-status");
  await session.prompt(HARD);
  sandbox.write("export.json", (await cli({ provider, sandbox }, "export", session.id)).out);

  const { events } = JSON.parse(sandbox.bursar("compact", "--json", "export.json"));

  assert.deepEqual(
    events.map(({ type, origin }) => origin ?? type),
    ["user", "harness", "assistant", "tool", "assistant"],
  );
});
