// What only Pi has: extensions, trust, flags and a session tree.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { JudgeServer } from "../../judges/server.js";
import { ADAPTER, install } from "../drivers/pi.js";
import { REPOSITORY, writeFile } from "../sandbox.js";
import { screenshot } from "../screenshot.js";
import {
  ALSO_HARD,
  count,
  decisionsOf,
  EASY,
  FAILING_TEST,
  HARD,
  handlesIn,
  levelsOf,
  logOf,
  modelsOf,
  ORDINARY,
  readUntilPruned,
  recall,
  silence,
  until,
  usdOf,
} from "../steps.js";
import { scenario } from "../suite.js";

const piScenario = (name, run, options) => scenario(name, { only: "pi", ...options }, run);
const agentFile = (sandbox, path) => join(sandbox.folder, ".pi/agent", path);

function addExtension(sandbox, body, path = agentFile(sandbox, "extensions/mine.js")) {
  writeFile(path, `export default function (pi) { ${body} }`);
  return path;
}

const GATE = `pi.on("tool_call", async ({ toolName }, { hasUI, ui }) => {
  if (toolName === "write" && !(hasUI && (await ui.confirm("May I write?", "")))) return { block: true, reason: "No." };
});`;

/** `pi -p`; resolves when Pi has exited by itself. */
function print(options, ...prompts) {
  const launch = install(options);
  const run = promisify(execFile)(process.execPath, [...launch.args, "-p", ...prompts], launch.options);
  run.child.stdin.end();
  return run;
}

piScenario("print mode escalates, keeps its output clean and exits", async ({ provider, sandbox }) => {
  const { stdout, stderr } = await print({ sandbox, provider }, HARD);

  assert.deepEqual(modelsOf(provider.requests), ["strong", "cheap"]);
  assert.equal(stdout, "answer from cheap\n");
  assert.match(stderr, /Escalating to mock\/strong/);
});

piScenario("an unsaved session resumes its child and leaves no text on disk", async ({ provider, sandbox }) => {
  await print({ sandbox, provider, args: ["--no-session"] }, HARD, ALSO_HARD);

  const [first, second] = provider.to("strong");
  assert.ok(second.extends(first));
  const files = fs.readdirSync(sandbox.folder, { recursive: true, withFileTypes: true }).filter((one) => one.isFile());
  assert.deepEqual(
    files.filter((file) => fs.readFileSync(join(file.parentPath, file.name)).includes("deadlocks")),
    [],
  );
});

piScenario("a child's permission question reaches the user", async ({ open, provider, sandbox, tools }) => {
  addExtension(sandbox, GATE);
  provider.script("strong", { calls: [tools.write("guarded.txt", "x")] });
  const session = await open();
  await session.prompt(HARD);

  assert.deepEqual(session.questions, ["May I write?"]);
  assert.ok(!sandbox.has("guarded.txt"));
});

piScenario("with nobody to ask, the parent is told which call was blocked", async ({ provider, sandbox, tools }) => {
  addExtension(sandbox, GATE);
  provider.script("strong", { calls: [tools.write("guarded.txt", "x"), tools.shell("exit 1")] });
  await print({ sandbox, provider }, HARD);

  assert.match(provider.to("cheap")[0].text, /^Blocked for lack of permission: write guarded\.txt$/m);
  assert.ok(!sandbox.has("guarded.txt"));
});

const LOCK = `let locked = false;
  pi.registerFlag("lock", { type: "boolean" });
  pi.registerCommand("lock", { handler: () => { locked = true; pi.appendEntry("lock"); } });
  pi.on("session_start", (_, { sessionManager }) => {
    locked = pi.getFlag("lock") || sessionManager.getEntries().some((entry) => entry.customType === "lock");
  });
  pi.on("tool_call", () => (locked ? { block: true, reason: "Locked." } : undefined));`;

piScenario("an extension's flag binds the child", async ({ open, provider, sandbox, tools }) => {
  addExtension(sandbox, LOCK);
  provider.script("strong", { calls: [tools.write("out.txt", "x")] });
  await (await open({ args: ["--lock"] })).prompt(HARD);

  assert.deepEqual(provider.to("strong")[1].results, ["Locked."]);
});

piScenario("an extension's mode binds a child that began before it", async ({ open, provider, sandbox, tools }) => {
  addExtension(sandbox, LOCK);
  const session = await open();
  await session.prompt(HARD);
  await session.command("/lock");
  provider.script("strong", { calls: [tools.write("out.txt", "x")] });
  await session.prompt(ALSO_HARD);

  assert.ok(provider.to("strong")[1].extends(provider.to("strong")[0]));
  assert.deepEqual(provider.to("strong")[2].results, ["Locked."]);
});

piScenario("Pi's sample plan mode binds the child, and asks its question once", async (scene) => {
  const { open, provider, sandbox, tools } = scene;
  const planMode = join(REPOSITORY, "node_modules/@earendil-works/pi-coding-agent/examples/extensions/plan-mode");
  const plan = { text: "Plan:\n1. Put the locks in one order" };
  provider.script("strong", { calls: [tools.write("a.txt", "x"), tools.shell("touch b.txt")] }, plan);
  provider.script("cheap", plan);
  const session = await open({ hostSettings: { extensions: [ADAPTER, planMode] } });
  await session.command("/plan");
  await session.prompt(HARD);

  assert.equal(provider.to("strong").length, 2);
  assert.ok(!sandbox.has("a.txt") && !sandbox.has("b.txt"));
  assert.equal(session.questions.length, 1);
});

piScenario("another extension given with -e makes children read-only", async ({ open, provider, sandbox }) => {
  const session = await open({ args: ["-e", addExtension(sandbox, GATE, join(sandbox.folder, "gate.js"))] });
  await session.prompt(HARD);
  await session.prompt(ALSO_HARD);

  assert.deepEqual(provider.to("strong")[1].tools, ["read", "jev_recall"]);
  assert.equal(count(session.notices, /can only read/), 1);
});

piScenario("bursar itself given with -e restricts nothing", async ({ open, provider }) => {
  await (await open({ args: ["-e", ADAPTER], hostSettings: { extensions: [] } })).prompt(HARD);

  assert.ok(provider.to("strong")[0].tools.includes("write"));
});

piScenario("a child runs none of an untrusted project's extensions", async ({ provider, sandbox }) => {
  addExtension(
    sandbox,
    `process.getBuiltinModule("fs").writeFileSync("ran", "")`,
    join(sandbox.project, ".pi/extensions/x.js"),
  );
  await print({ sandbox, provider }, HARD);

  assert.equal(provider.to("strong").length, 1);
  assert.ok(!sandbox.has("ran"));
});

piScenario(
  "a child can use a provider that an extension registers",
  async ({ open, provider, sandbox }) => {
    const cost = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0 };
    const model = { id: "backup", name: "Backup", input: ["text"], contextWindow: 200_000, maxTokens: 4000, cost };
    const config = { baseUrl: `${provider.url}/v1`, api: "openai-completions", apiKey: "unused", models: [model] };
    addExtension(sandbox, `pi.registerProvider("custom", ${JSON.stringify(config)})`);
    const session = await open();
    await session.prompt(HARD);
    await session.prompt(ALSO_HARD);

    assert.deepEqual(modelsOf(provider.requests), ["backup", "cheap", "backup", "cheap"]);
  },
  { settings: { tiers: { fast: { model: "mock/cheap" }, strong: { model: "custom/backup" } } } },
);

piScenario("Pi's total includes the children, and its settings stay as they were", async (scene) => {
  const { open, provider, sandbox, tools } = scene;
  const session = await open();
  const settings = fs.readFileSync(agentFile(sandbox, "settings.json"), "utf8");
  provider.script("strong", { calls: [tools.shell("echo work")] });
  for (const prompt of [HARD, ALSO_HARD, `Use luna for this. ${EASY}`]) await session.prompt(prompt);

  const { cost } = await session.call("get_session_stats");
  assert.ok(Math.abs(cost - usdOf(provider.requests)) < 1e-9, `${cost}`);
  assert.equal(fs.readFileSync(agentFile(sandbox, "settings.json"), "utf8"), settings);
  assert.equal(fs.globSync(agentFile(sandbox, "sessions/**/*.jsonl")).length, 1);
  assert.match(session.status, /thinking low/);

  await session.call("new_session");
  assert.equal((await session.call("get_state")).thinkingLevel, "medium");
});

piScenario("a level picked in mid-task holds until the task ends", async ({ open, provider, tools }) => {
  const session = await open();
  const failing = { calls: [tools.shell(FAILING_TEST)] };
  provider.script("cheap", () => session.pickLevel("low").then(() => failing), failing);
  await session.prompt(ORDINARY);
  await session.prompt(ORDINARY);

  assert.deepEqual(levelsOf(provider.requests), ["medium", "low", "low", "medium"]);
});

piScenario("the footer follows a pick at once, and takes bursar's own changes for none", async ({ open }) => {
  const session = await open();
  await session.prompt(`Use luna for this. ${EASY}`);
  assert.doesNotMatch(await session.command("/jev-status"), /pinned|manual/);

  await session.pickLevel("xhigh");

  await session.statusBecomes("bursar · thinking xhigh (manual)");
});

piScenario("a message typed while the child works follows its report", async ({ open, provider, sandbox }) => {
  const session = await open();
  provider.script("strong", async () => {
    await session.call("steer", { message: "Keep it short" });
    return { text: "Found it." };
  });
  await session.prompt(HARD);

  assert.deepEqual(modelsOf(provider.requests), ["strong", "cheap"]);
  assert.match(provider.requests[1].text, /Found it\.[\s\S]*Keep it short/);
  assert.equal(decisionsOf(sandbox).filter(({ action }) => action === "escalate").length, 1);
});

piScenario("a rewind brings the output back and forgets the child's later work", async (scene) => {
  const { open, provider, sandbox } = scene;
  addExtension(
    sandbox,
    `pi.registerCommand("rewind", { handler: (_, context) =>
      context.navigateTree(context.sessionManager.getBranch().find((entry) => entry.message?.stopReason === "stop").id) })`,
  );
  const session = await open();
  const { original } = await readUntilPruned({ ...scene, session }, "cheap");
  await session.prompt(HARD);

  await session.command("/rewind");
  await session.prompt(ALSO_HARD);

  const [child, parent] = provider.requests.slice(-2);
  assert.ok(child.text.includes("batch0-0") && !child.text.includes("batch1-0") && !child.text.includes(HARD));
  assert.ok(parent.results.includes(original));
});

piScenario(
  "OpenCode Go gets tiers from Pi's own catalogue, with no settings",
  async ({ open, provider }) => {
    const providers = { "opencode-go": { baseUrl: `${provider.url}/v1`, apiKey: "unused" } };
    const status = await (await open({ providers, model: "opencode-go/glm-5.3-flash" })).command("/jev-status");

    assert.match(status, /Parent: opencode-go\/glm-5\.3-flash \(tier fast/);
    assert.match(status, /Tier strong \(built in\): opencode-go\/gpt-6-luna/);
  },
  { settings: null },
);

piScenario(
  "the tools stay as they were when a session reopens after a switch to OpenCode Go",
  async ({ open, provider }) => {
    const session = await open({ providers: { "opencode-go": { baseUrl: `${provider.url}/v1`, apiKey: "unused" } } });
    await session.prompt(EASY);
    await session.pickModel("opencode-go/glm-5.3-flash");
    await session.prompt(EASY);
    await session.restart();
    await session.prompt(EASY);

    const [before, after] = provider.to("glm-5.3-flash");
    assert.deepEqual(after.tools, before.tools);
  },
  { settings: null, mayReject: true },
);

piScenario("a level that is listed with a model is a pick when the user cycles to it", async ({ open, provider }) => {
  const session = await open({ args: ["--models", "mock/cheap,mock/spare:xhigh"] });
  await session.prompt(EASY);
  await session.call("cycle_model");
  await session.prompt(EASY);
  await session.prompt(EASY);

  assert.deepEqual(levelsOf(provider.to("spare")), ["xhigh", "low"]);
});

piScenario("in the terminal, Esc ends the wait for the judge of a prompt", async ({ context, provider, sandbox }) => {
  if (process.platform !== "linux") return context.skip("it needs the `script` of util-linux");
  const judge = await JudgeServer.start(context);
  judge.interfere = () => (judge.requests.length === 1 ? "hang" : undefined);
  writeFile(sandbox.settingsFile, { judge: "jev", jev: { url: judge.url, apiKey: "made-up", deadlineMs: 600_000 } });
  const { args, options } = install({ sandbox, provider });
  const line = ["exec", process.execPath, ...args, ORDINARY].map((word) => `'${word}'`).join(" ");
  const terminal = spawn("script", ["-qc", line, "/dev/null"], { ...options, stdio: ["pipe", "ignore", "inherit"] });
  const closed = once(terminal, "close");
  context.after(() => terminal.kill("SIGKILL") && closed);

  await judge.received(1);
  terminal.stdin.write("\x1b");
  await until(() => decisionsOf(sandbox).some(({ fault }) => fault === "cancelled"));

  assert.deepEqual(provider.requests, []);
});

piScenario("on Claude a prune in mid-task keeps the thinking, and a level change keeps the cache", async (scene) => {
  const { open, provider, sandbox, tools } = scene;
  const steps = Array.from({ length: 30 }, (_, step) => {
    sandbox.write(`${step}.log`, logOf(`step${step}`));
    return { thinking: `Thought ${step}.`, calls: [tools.shell(step === 0 ? FAILING_TEST : `cat ${step}.log`)] };
  });
  provider.script("claude-opus-5-6", ...steps);
  const providers = { anthropic: { baseUrl: provider.url, apiKey: "unused" } };
  await (await open({ providers, model: "anthropic/claude-opus-5-6", compactionReserve: 920_000 })).prompt(ORDINARY);

  const [first, second] = provider.requests;
  assert.deepEqual(levelsOf([first, second]), ["medium", "high"]);
  assert.deepEqual(second.body.output_config, first.body.output_config);
  assert.ok(handlesIn(provider.requests.at(-1)).length > 0);
  assert.equal(provider.requests.at(-1).messages.filter(({ thinking }) => thinking).length, 30);
});

piScenario("a new session while a child works ends the child, and bursar goes on", async ({ open, provider }) => {
  provider.script("strong", silence);
  const session = await open();
  await session.call("prompt", { message: HARD });
  await provider.received("strong");

  await session.call("new_session");
  await provider.to("strong")[0].closed;
  await session.prompt(ALSO_HARD);

  assert.deepEqual(modelsOf(provider.requests), ["strong", "strong", "cheap"]);
  assert.equal(count(session.notices, /without bursar/), 0);
});

piScenario("the prompt's picture reaches the child", async ({ open, provider }) => {
  const data = screenshot(8).toString("base64");
  await (await open()).prompt(HARD, [{ type: "image", mimeType: "image/png", data }]);

  assert.ok(JSON.stringify(provider.to("strong")[0].body).includes(data));
});

piScenario("calls that share an id keep their own arguments through a prune", async (scene) => {
  const { open, provider, tools } = scene;
  const [model, { callId }] = ["claude-opus-4-8", provider];
  const own = { ...scene, session: await open({ model: `signing/${model}` }) };
  provider.callId = () => "same";
  const calls = [tools.write("a.txt", logOf("a", 40)), tools.shell("echo hi"), tools.write("b.txt", logOf("b", 40))];
  provider.script(model, { calls });
  await own.session.prompt("Write the notes");
  provider.callId = callId;
  await readUntilPruned(own, model);

  const { body, results } = provider.requests.at(-1);
  const sent = body.messages.flatMap(({ content }) => content).filter(({ id }) => id === "same");
  assert.deepEqual(
    sent.map(({ input }) => input),
    [{ path: "a.txt" }, { command: "echo hi" }, { path: "b.txt" }],
  );
  assert.ok((await recall(own, { handle: handlesIn({ text: results[0] })[0] })).includes(logOf("a", 40)));
});
