// Makes the npm tarballs: one for all hosts, and one for each platform's binary.
//   node packages/bursar/pack.js [--release] OUT [PLATFORM-ARCH=]BINARY...

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { build } from "esbuild";

const here = (path) => join(import.meta.dirname, path);
const { values, positionals } = parseArgs({ options: { release: { type: "boolean" } }, allowPositionals: true });
const [out, ...binaries] = positionals;
if (binaries.length === 0) {
  console.error("usage: node packages/bursar/pack.js [--release] OUT [PLATFORM-ARCH=]BINARY...");
  process.exit(2);
}
const { name, description, license, keywords, type } = JSON.parse(fs.readFileSync(here("package.json"), "utf8"));
const [, version] = /^version = "(.+)"/m.exec(fs.readFileSync(here("../../Cargo.toml"), "utf8"));

/** Packs a folder that `fill` has filled, and returns the tarball's path. */
async function pack(manifest, fill) {
  const folder = fs.mkdtempSync(join(tmpdir(), "bursar-pack-"));
  try {
    fs.writeFileSync(join(folder, "package.json"), JSON.stringify({ ...manifest, version, license }, null, 2));
    fs.copyFileSync(here("../../LICENSE"), join(folder, "LICENSE"));
    await fill(folder);
    fs.mkdirSync(out, { recursive: true });
    execFileSync("npm", ["pack", "--loglevel=error", "--pack-destination", resolve(out)], { cwd: folder });
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
  const tarball = resolve(out, `${manifest.name}-${version}.tgz`);
  console.log(tarball);
  return tarball;
}

const optionalDependencies = {};
for (const argument of binaries) {
  const [, os = process.platform, cpu = process.arch, binary] = /^(?:(\w+)-(\w+)=)?(.+)$/.exec(argument);
  const manifest = {
    name: `${name}-${os}-${cpu}`,
    description: `bursar's binary for ${os} ${cpu}`,
    os: [os],
    cpu: [cpu],
  };
  const tarball = await pack({ ...manifest, preferUnplugged: true }, (folder) => {
    const file = join(folder, "bin", os === "win32" ? "bursar.exe" : "bursar");
    fs.cpSync(binary, file, { dereference: true });
    fs.chmodSync(file, 0o755);
  });
  // Until they are published, these names could be anyone's on a registry.
  optionalDependencies[manifest.name] = values.release ? version : `file:${tarball}`;
}

const packagedBinary = {
  name: "packaged-binary",
  setup: (bundler) => bundler.onResolve({ filter: /^\.\/binary\.ts$/ }, () => ({ path: here("src/binary.ts") })),
};
const PI_PACKAGES = ["@earendil-works/pi-ai", "@earendil-works/pi-coding-agent", "@earendil-works/pi-tui"];
const manifest = {
  name,
  description,
  keywords,
  type,
  bin: { bursar: "dist/cli.js" },
  exports: { ".": "./dist/opencode.js", "./server": "./dist/opencode.js", "./tui": "./dist/tui.js" },
  pi: { extensions: ["./dist/pi.js"] },
  optionalDependencies,
  // Pi supplies these. Being optional, they are not downloaded for OpenCode.
  peerDependencies: Object.fromEntries(PI_PACKAGES.map((peer) => [peer, "*"])),
  peerDependenciesMeta: Object.fromEntries(PI_PACKAGES.map((peer) => [peer, { optional: true }])),
};
await pack(manifest, (folder) =>
  build({
    entryPoints: ["cli", "opencode", "pi", "tui"].map((entry) => here(`src/${entry}.ts`)),
    outdir: join(folder, "dist"),
    absWorkingDir: here(".."),
    bundle: true,
    platform: "node",
    format: "esm",
    target: "node20",
    external: PI_PACKAGES,
    plugins: [packagedBinary],
  }),
);
