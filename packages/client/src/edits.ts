import type { Effect, Replacement } from "./protocol.generated.ts";

/** Plain JSON, for the host's own storage, which can be read with the binary dead. */
export interface SavedEdits {
  outputs: Replacement[];
  droppedThinking: string[];
}

/** One session's edits, for a host that takes them anew with each request. A fork starts from its origin's. */
export class Edits {
  readonly #outputs: Map<string, string>;
  readonly #droppedThinking: Set<string>;
  #unreported: Replacement[] = [];

  constructor(saved: SavedEdits = { outputs: [], droppedThinking: [] }) {
    this.#outputs = new Map(saved.outputs.map(({ id, text }) => [id, text]));
    this.#droppedThinking = new Set(saved.droppedThinking);
  }

  /** Save the edits before the first request that shows them, or a restart would bring the originals back. */
  apply(effect: Extract<Effect, { type: "replace" | "dropThinking" }>): void {
    if (effect.type === "dropThinking") {
      for (const id of effect.ids) this.#droppedThinking.add(id);
      return;
    }
    for (const output of effect.outputs) {
      this.#outputs.set(output.id, output.text);
      this.#unreported.push(output);
    }
  }

  /** What stands in for this call's output, if anything does. */
  output(id: string): string | undefined {
    return this.#outputs.get(id);
  }

  dropsThinking(id: string): boolean {
    return this.#droppedThinking.has(id);
  }

  /** `Sync.shown`: what is new since the last call or, if the entries start afresh, everything. */
  shown(afresh: boolean): Replacement[] {
    const unreported = this.#unreported.splice(0);
    return afresh ? this.save().outputs : unreported;
  }

  save(): SavedEdits {
    return {
      outputs: [...this.#outputs].map(([id, text]) => ({ id, text })),
      droppedThinking: [...this.#droppedThinking],
    };
  }
}
