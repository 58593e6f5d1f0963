// Takes the place of the client's module of this name in the npm package.

import { createRequire } from "node:module";

export const PLATFORM_PACKAGE = `bursar-${process.platform}-${process.arch}`;

/** Absent on a platform without a package, and after `--omit=optional`. */
export const PACKAGED_BINARY = findPackaged();

/** A host can still use a binary that `cargo install` put on the PATH. */
export const BINARY: string = PACKAGED_BINARY ?? "bursar";

function findPackaged(): string | undefined {
  const file = process.platform === "win32" ? "bursar.exe" : "bursar";
  try {
    return createRequire(import.meta.url).resolve(`${PLATFORM_PACKAGE}/bin/${file}`);
  } catch {
    return undefined;
  }
}
