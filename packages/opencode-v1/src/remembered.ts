import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { modelId } from "./catalogue.ts";
import type { ModelRef } from "./host.ts";

/** What the terminal UI remembered when the host started. It sends these with every prompt, picked or not. */
export interface Remembered {
  model?: string;
  /** By model. */
  levels: Record<string, string>;
}

export async function readRemembered(): Promise<Remembered> {
  const file = join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "opencode/model.json");
  try {
    const { recent, variant }: { recent?: ModelRef[]; variant?: Remembered["levels"] } = JSON.parse(
      await readFile(file, "utf8"),
    );
    return { model: recent?.map(modelId)[0], levels: variant ?? {} };
  } catch {
    // The host, too, takes an unreadable file as no file.
    return { levels: {} };
  }
}
