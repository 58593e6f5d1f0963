import assert from "node:assert/strict";
import { scenario } from "../suite.js";

scenario("an easy turn stays with the parent and its tools", async ({ open, provider, sandbox, tools }) => {
  sandbox.write("notes.txt", "alpha");
  const calls = [tools.read("notes.txt"), tools.shell("echo beta"), tools.write("out.txt", "gamma")];
  provider.script("cheap", { calls }, { text: "Done." });
  const session = await open();

  assert.equal(await session.prompt("Show me notes.txt"), "Done.");

  const [first, second, ...others] = provider.requests;
  assert.deepEqual(others, []);
  assert.match(second.results[0], /alpha/);
  assert.match(second.results[1], /beta/);
  assert.ok(sandbox.has("out.txt"));
  assert.ok(second.extends(first));
  assert.equal(second.cached, first.tokens);
});

scenario("signed thinking goes back unchanged", { needs: "signedThinking" }, async ({ open, provider, tools }) => {
  provider.script("claude-opus-5-6", { thinking: "Let me look.", calls: [tools.shell("echo hi")] }, { text: "Done." });
  const session = await open({ model: "signing/claude-opus-5-6" });

  assert.equal(await session.prompt("Say hi in the shell"), "Done.");

  assert.ok(provider.requests[1].messages.some((message) => message.thinking === "Let me look."));
});
