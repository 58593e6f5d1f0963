// What `install` and `uninstall` do to a user's files. Scripts stand in for the hosts, which only list models here.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { User } from "./user.js";

const OWN = ".config/bursar/bursar.jsonc";
const OPENCODE = ".config/opencode/opencode.jsonc";
const PI = ".pi/agent/settings.json";
const GO = ["muse-spark-1.3-contributor", "glm-5.3-flash", "glm-5.10-flash", "gpt-6-luna"].map(
  (id) => `opencode-go/${id}`,
);
const CLAUDE = ["haiku-4-5", "opus-4-5-20251101", "opus-5", "opus-5-5"].map((id) => `anthropic/claude-${id}`);

function userWithModels(ids, defaultId) {
  const user = new User([]);
  const model = (name) =>
    name && { provider: name.split("/")[0], id: name.split("/")[1], cost: { input: 1, output: 2 } };
  const data = { models: ids.map(model), model: model(defaultId), commands: [] };
  const answer = (command) => JSON.stringify({ command, success: true, data });
  user.write("answers", ["get_available_models", "get_state", "get_commands"].map(answer).join("\n"));
  user.addProgram("pi", "pi", 'if [ "$1" = --version ]; then echo 1.11.0; else cat ~/answers; fi; :');
  return user;
}

function userWithOlderPlugins() {
  const user = new User([]);
  const config = `\ufeff{
  // my plugins
  "plugin": [
    "first", // stays
    // routing
    "opencode-jev-orchestrator@0.2.1",
    "last",
  ],
  "provider": { "x": { "options": { "apiKey": "sk-provider" } } },
  "plugins": [{ "package": "github:overbit/fast-jev-compaction-opencode", "options": { "apiKey": "sk-jev" } }]
}
`;
  user.write(OPENCODE, config.replaceAll("\n", "\r\n"));
  user.write(".config/opencode/opencode-jev-orchestrator.key", "sk-jev\n");
  user.write(PI, '{\n\t"extensions": ["C:/code/pi-thinking-router-jev", "mine.ts"],\n\t"theme": "dark"\n}');
  user.write(".pi/thinking-router.json", { pinTurns: 3 });
  return user;
}

function snapshot(user) {
  const entries = fs.readdirSync(user.home, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(files.map((file) => [file, fs.readFileSync(file, "latin1")]));
}

const settings = async (user) => JSON.parse(await user.bursar("config get --json")).settings;

test("the older plugins are taken over, and come back byte for byte", async () => {
  const user = userWithOlderPlugins();
  const before = snapshot(user);
  const shown = await user.bursar("install --dry-run");
  assert.deepEqual(snapshot(user), before);

  const said = await user.bursar("install --yes");

  assert.equal(said.replace(/Done\..*/, ""), shown.replace("Nothing was changed.", ""));
  assert.doesNotMatch(said, /sk-/);
  const taken = await settings(user);
  assert.deepEqual([taken["escalate.judge"], taken["compact.judge"], taken["think.pinSteps"]], ["jev", "jev", 3]);
  assert.match(user.read(OWN), /"apiKey": "sk-jev"/);
  assert.equal(fs.statSync(user.path(OWN)).mode & 0o777, 0o600);
  assert.match(
    user.read(OPENCODE),
    /^\ufeff{\r\n {2}\/\/ my plugins\r\n.*\/\/ stays\r\n.*\/\/ routing\r\n.*"last",\r\n/s,
  );
  assert.doesNotMatch(user.read(OPENCODE), /jev/);
  assert.deepEqual(JSON.parse(user.read(PI)), { extensions: ["mine.ts"], theme: "dark" });
  assert.doesNotMatch(user.read(".local/share/bursar/install.json"), /sk-provider/);

  const installed = snapshot(user);
  assert.match(await user.bursar("install --yes"), /nothing to change/);
  await user.bursar("uninstall --dry-run");
  assert.deepEqual(snapshot(user), installed);
  await user.bursar("uninstall --yes --host PI");
  assert.ok(user.has(OWN) && user.has(".config/opencode/plugins/bursar.ts"));
  await user.bursar("uninstall --yes --host opencode-v2");
  assert.deepEqual(snapshot(user), before);
  assert.match(await user.bursar("uninstall --yes"), /nothing to change/);
});

test("what the user has edited since is kept", async () => {
  const user = userWithOlderPlugins();
  await user.bursar("install --yes");
  user.write(OWN, '{ "shadow": true }');
  user.write(PI, { extensions: ["mine.ts", "new.ts"] });

  await user.bursar("install --yes");
  assert.equal(user.read(OWN), '{ "shadow": true }');
  assert.match(await user.bursar("uninstall --yes"), /stays, since you have edited it/);

  assert.equal(user.read(OWN), '{ "shadow": true }');
  assert.deepEqual(JSON.parse(user.read(PI)).extensions, ["C:/code/pi-thinking-router-jev", "mine.ts", "new.ts"]);
});

test("an older key does not join the user's own address", async () => {
  const user = userWithOlderPlugins();
  user.write(OWN, '// mine\n{ "jev": { "url": "http://127.0.0.1:9" } }\n');
  await user.bursar("install --yes");
  assert.match(user.read(OWN), /^\/\/ mine\n.*pinSteps/s);
  assert.doesNotMatch(user.read(OWN), /sk-jev|judge/);
});

test("a refusal, no answer or a file that cannot be changed leaves everything as it was", async () => {
  const cases = [
    [[], "y\nn\n", 0, /Nothing was changed/],
    [[], "", 2, /no answer.*--yes/],
    [["--yes"], "", 2, /opencode\.jsonc:1:\d+: .*mend the JSON/, (user) => user.write(OPENCODE, "{ oops")],
    [["--yes"], "", 2, /settings\.json: is read-only/, (user) => fs.chmodSync(user.path(PI), 0o444)],
    [["--yes"], "", 2, /not written by bursar/, (user) => user.write(".pi/agent/extensions/bursar.ts", "// mine")],
    [["--yes", "--tiers", "claude"], "", 2, /no host has the models of `claude`/],
  ];
  for (const [args, input, expected, message, prepare] of cases) {
    const user = userWithOlderPlugins();
    prepare?.(user);
    const before = snapshot(user);
    const { code, text } = await user.run(user.binary, ["install", ...args], input);
    assert.match(text, message);
    assert.deepEqual([code, snapshot(user)], [expected, before]);
  }
});

test("`--keep-older` and a host that lists the npm package are left alone", async () => {
  const user = userWithOlderPlugins();
  user.write(PI, { packages: ["npm:bursar@0.1.0"] });
  const config = user.read(OPENCODE);
  assert.match(await user.bursar("install --yes --keep-older"), /Pi already loads bursar's package/);
  assert.deepEqual([user.read(OPENCODE), user.has(OWN), user.has(".pi/agent/extensions")], [config, false, false]);
});

test("a changed plugin is found and replaced", async () => {
  const user = userWithModels([]);
  await user.bursar("install --yes --host pi");
  const installed = snapshot(user);
  user.write(".pi/agent/extensions/.bursar/client/index.ts", "// of another version");
  user.write(".pi/agent/extensions/.bursar/client/gone.ts", "");
  assert.match(
    (await user.run(user.binary, ["doctor"])).text,
    /not this binary's plugin\s+remedy: run `bursar install/,
  );
  await user.bursar("install --yes --host pi");
  assert.deepEqual(snapshot(user), installed);
});

test("unasked, the tiers stay with one provider and leave out a model that trains on prompts", async () => {
  const user = userWithModels([...GO, ...CLAUDE]);
  assert.match(await user.bursar("install --yes"), /contributor .* is left out: its maker trains on your prompts/);
  assert.doesNotMatch(user.read(OWN), /contributor|anthropic/);
  assert.equal((await settings(user))["tiers.fast.model"], "opencode-go/glm-5.10-flash");
});

test("the user's default model picks the preset, and stays in a tier", async () => {
  const user = userWithModels([...GO, ...CLAUDE], "anthropic/claude-opus-5");
  await user.bursar("install --yes");
  const { "tiers.strong.model": model, "tiers.strong.fallbacks": fallbacks } = await settings(user);
  assert.deepEqual([model, fallbacks], ["anthropic/claude-opus-5-5", ["anthropic/claude-opus-5"]]);
});

test("answers pick a mix and the training parent; `--tiers` replaces them whole", async () => {
  const user = userWithModels([...GO, ...CLAUDE]);
  assert.match(await user.bursar("install", "what\r\n Go+Claude \r\nYES\r\n\r\n"), /none of the choices/);
  const { "tiers.fast.model": fast, "tiers.strong.model": strong } = await settings(user);
  assert.deepEqual([fast, strong], [GO[0], "anthropic/claude-opus-5-5"]);

  await user.bursar("install --yes --tiers CLAUDE");
  assert.doesNotMatch(user.read(OWN), /opencode-go/);
  await user.bursar("uninstall --yes");
  assert.ok(!user.has(OWN));
});

test("doctor works with broken settings, and blames no judge that only a host can reach", async () => {
  const user = userWithModels([]);
  const doctor = () => user.run(user.binary, ["doctor", "--host", "pi"]);
  user.write(OWN, '{\n  "compact": { "keep": 7 }\n}');
  const { code, text } = await doctor();
  assert.equal(code, 1);
  assert.match(text, /FAULT .*bursar\.jsonc:2: .*remedy: write a number from 0 to 1.*Pi 1\.11\.0/s);

  user.write(OWN, { judge: "jev", jev: { provider: "host" } });
  assert.match((await doctor()).text, /warning +the host's own Jev client cannot be tried.*\n.*\/bursar test/);
});
