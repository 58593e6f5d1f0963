import { randomUUID } from "node:crypto";
import type { Api, BusEvent } from "./api.ts";

/** What the adapter publishes: `mark` for itself, `held` for the terminal UI. */
export const RPC = {
  id: "bursar",
  methods: {},
  events: { mark: { schema: { type: "object" } }, held: { schema: { type: "object" } } },
};
const MARK = `rpc.${RPC.id}.mark`;
const MAX_LAG_MS = 10_000;

/** The host's events. They arrive after the hooks that follow them, so a hook first waits for `caughtUp`. */
export class Bus {
  readonly emit: (name: keyof typeof RPC.events, data: object) => Promise<void>;
  readonly #api: Api;
  readonly #waiting = new Map<unknown, () => void>();
  readonly #closed = new AbortController();
  #fault: Error | undefined;

  static async open(api: Api): Promise<Bus> {
    return new Bus(api, (await api.rpc.register(RPC, {})).events.emit);
  }

  private constructor(api: Api, emit: Bus["emit"]) {
    this.#api = api;
    this.emit = emit;
  }

  /** Contract: never rejects. If the events stop, `caughtUp` does. */
  async listen(types: string[], observe: (event: BusEvent) => void): Promise<void> {
    try {
      for await (const event of this.#api.event.subscribe({ types: [MARK, ...types], signal: this.#closed.signal })) {
        if (event.type === MARK) this.#waiting.get(event.data.mark)?.();
        else observe(event);
      }
      this.#end("they ended");
    } catch (error) {
      this.#end(String(error));
    }
  }

  /** Resolves when every event published so far has been observed: events keep their order, and a mark is one. */
  async caughtUp(): Promise<void> {
    if (this.#fault) throw this.#fault;
    const mark = randomUUID();
    const seen = new Promise<void>((resolve) => this.#waiting.set(mark, resolve));
    // If the whole host stalled, the mark is next in line: let it arrive first.
    const giveUp = () => setTimeout(() => this.#waiting.has(mark) && this.#end("they stopped arriving"), 500);
    const timer = setTimeout(giveUp, MAX_LAG_MS);
    try {
      await Promise.all([this.emit("mark", { mark }), seen]);
    } finally {
      clearTimeout(timer);
      this.#waiting.delete(mark);
    }
    if (this.#fault) throw this.#fault;
  }

  close(): void {
    this.#closed.abort();
  }

  #end(cause: string): void {
    this.#fault ??= new Error(`it cannot follow OpenCode's events (${cause}). Run \`opencode reload\``);
    for (const resolve of this.#waiting.values()) resolve();
  }
}
