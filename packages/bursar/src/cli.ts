#!/usr/bin/env node
// The npm package's `bursar` command: it runs this platform's binary.

import { spawn } from "node:child_process";
import { constants } from "node:os";
import { PACKAGED_BINARY, PLATFORM_PACKAGE } from "./binary.ts";

function fail(problem: string): never {
  console.error(`error: ${problem}`);
  process.exit(2);
}

// The PATH is no use here: its `bursar` may be this very script.
const binary =
  PACKAGED_BINARY ??
  fail(
    `the package ${PLATFORM_PACKAGE} is missing; install again without \`--omit=optional\`, or use \`cargo install\``,
  );
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
child.on("error", (error) => fail(`cannot start ${binary}: ${error.message}`));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
