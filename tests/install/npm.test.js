// The packed tarballs, installed by each host's own command from a registry on loopback.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { BINARY, REPOSITORY, ROOT } from "../hosts/sandbox.js";
import { User } from "./user.js";

const INSTALL = {
  pi: ["install", "npm:bursar"],
  "opencode-v1": ["plugin", "bursar", "--global"],
  "opencode-v2": ["plugin", "add", "bursar"],
};

// A debug build is slow to compress, so the package holds a script that starts it.
const binary = join(ROOT, "packed-binary");
fs.writeFileSync(binary, `#!/bin/sh\nexec '${BINARY}' "$@"\n`);
const pack = [join(REPOSITORY, "packages/bursar/pack.js"), "--release", join(ROOT, "tarballs")];
const packed = execFileSync(process.execPath, [...pack, binary, `win32-x64=${binary}`], { encoding: "utf8" });
const tarballs = packed.trim().split("\n");
const manifests = tarballs.map((file) => JSON.parse(execFileSync("tar", ["-xzOf", file, "package/package.json"])));

const registry = createServer((request, response) => {
  const tarball = tarballs.find((file) => request.url === `/-/${basename(file)}`);
  const at = manifests.findIndex(({ name }) => request.url === `/${name}`);
  if (tarball) return response.end(fs.readFileSync(tarball));
  if (at < 0) return response.writeHead(404).end("{}");
  const { name, version } = manifests[at];
  const versions = { [version]: { ...manifests[at], dist: { tarball: `${url}/-/${basename(tarballs[at])}` } } };
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
});
await once(registry.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${registry.address().port}`;
after(() => registry.close());

function userOf(hosts) {
  const user = new User(hosts);
  Object.assign(user.env, { npm_config_registry: url, npm_config_ignore_scripts: "true", npm_config_audit: "false" });
  return user;
}

for (const [host, install] of Object.entries(INSTALL)) {
  test(`${host} installs the package itself and escalates a hard prompt`, async () => {
    const user = userOf([host]);
    await user.must(host, install);
    await user.setTiers();
    assert.deepEqual(await user.modelsAskedBy(host), ["cheap", "strong"]);
    assert.match(await user.bursar("install --dry-run"), /already loads bursar's package/);
  });
}

test("the package has the command line, for this platform only and with no script", async () => {
  assert.ok(manifests.every(({ scripts }) => !scripts));
  const user = userOf([]);
  await user.must("npm", ["install", "--prefix", user.path("npm"), "bursar"]);
  user.binary = user.path("npm/node_modules/.bin/bursar");
  assert.equal(await user.bursar("config get compact.enabled"), "true\n");
  assert.equal((await user.run(user.binary, ["config", "get", "nonesuch"])).code, 2);
  assert.ok(!user.has("npm/node_modules/bursar-win32-x64"));

  fs.rmSync(user.path(`npm/node_modules/${manifests[0].name}`), { recursive: true });
  assert.match((await user.run(user.binary, ["--version"])).text, /is missing; install again/);
});
