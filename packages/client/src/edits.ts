import type { Effect, Replacement, Sync } from "./protocol.generated.ts";

/** Plain JSON, for the host's own storage, which can be read with the binary dead. */
export interface SavedEdits {
  outputs: Replacement[];
  droppedThinking: string[];
}

/** One session's edits, for a host that takes them anew with each request. A fork starts from its origin's. */
export class Edits {
  readonly #outputs: Map<string, Replacement>;
  readonly #droppedThinking: Set<string>;
  #unreported: SavedEdits = { outputs: [], droppedThinking: [] };

  constructor(saved: SavedEdits = { outputs: [], droppedThinking: [] }) {
    this.#outputs = new Map(saved.outputs.map((output) => [output.id, output]));
    this.#droppedThinking = new Set(saved.droppedThinking);
  }

  /** Save the edits before the first request that shows them, or a restart would bring the originals back. */
  apply(effect: Extract<Effect, { type: "replace" | "dropThinking" }>): void {
    if (effect.type === "dropThinking") {
      for (const id of effect.ids) this.#droppedThinking.add(id);
      this.#unreported.droppedThinking.push(...effect.ids);
      return;
    }
    for (const output of effect.outputs) {
      this.#outputs.set(output.id, output);
      this.#unreported.outputs.push(output);
    }
  }

  /** What stands in for this call's result and arguments, if anything does. */
  of(id: string): Replacement | undefined {
    return this.#outputs.get(id);
  }

  dropsThinking(id: string): boolean {
    return this.#droppedThinking.has(id);
  }

  /** For a sync: what is new since the last call or, if the entries start afresh, everything. */
  report(afresh: boolean): Required<Pick<Sync, "shown" | "droppedThinking">> {
    const { outputs, droppedThinking } = afresh ? this.save() : this.#unreported;
    this.#unreported = { outputs: [], droppedThinking: [] };
    return { shown: outputs, droppedThinking };
  }

  save(): SavedEdits {
    return { outputs: [...this.#outputs.values()], droppedThinking: [...this.#droppedThinking] };
  }
}
