import { resolve } from "node:path";

export const REPOSITORY = resolve(import.meta.dirname, "..");
export const BINARY =
  process.env.BURSAR_BINARY ?? resolve(REPOSITORY, process.env.CARGO_TARGET_DIR ?? "target", "debug/bursar");
