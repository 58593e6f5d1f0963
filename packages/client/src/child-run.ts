import type { ChildEnd, ChildStart, ProviderError } from "./protocol.generated.ts";
import type { FlowEffect, Session } from "./session.ts";

export const LOST_REPORT =
  "[bursar] A child agent's report was lost. It may have changed files: check the working tree first.";

/** One run of a child, from `startChild` to `childEnd`. The adapter stops the child when `signal` fires. */
export class ChildRun {
  readonly start: ChildStart;
  readonly #session: Session;
  readonly #stop = new AbortController();
  readonly #parentSignal: AbortSignal | undefined;
  readonly #onAbort = (): void => this.stop("aborted");
  #idle: NodeJS.Timeout | undefined;
  #stoppedAs: ChildEnd | undefined;

  constructor(session: Session, start: ChildStart, parentSignal?: AbortSignal) {
    this.#session = session;
    this.start = start;
    this.#parentSignal = parentSignal;
    parentSignal?.addEventListener("abort", this.#onAbort);
    if (parentSignal?.aborted) this.stop("aborted");
    this.touch();
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /** Call on any sign of life. */
  touch(): void {
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => this.stop("timedOut"), this.start.idleSeconds * 1000).unref();
  }

  stop(outcome: "aborted" | "timedOut" | "stopped"): void {
    this.#stoppedAs ??= { outcome };
    this.#stop.abort();
  }

  /** Await this before the child's next request. With no engine to hold the caps, the child stops. */
  async step(entries: unknown[]): Promise<void> {
    this.touch();
    const effects = await this.#session.sendForChild({ type: "childStep", run: this.start.run }, entries);
    if (saysStop(effects)) this.stop("stopped");
  }

  /** Call when the host means to repeat a failed request. If that is no use, the run stops and ends as failed. */
  async retrying(error: ProviderError): Promise<void> {
    const effects = await this.#session.sendForChild({ type: "childRetry", run: this.start.run, error }, []);
    if (!saysStop(effects)) return;
    this.#stoppedAs ??= { outcome: "failed", error };
    this.#stop.abort();
  }

  /** `entries` are those that no step has carried. The answer may start another run, on a fall-back model. */
  async end(end: ChildEnd, entries: unknown[]): Promise<FlowEffect[]> {
    clearTimeout(this.#idle);
    this.#parentSignal?.removeEventListener("abort", this.#onAbort);
    const event = { type: "childEnd", run: this.start.run, end: { ...end, ...this.#stoppedAs } } as const;
    const effects = await this.#session.sendForChild(event, entries);
    if (effects?.length) return effects;
    const text = LOST_REPORT;
    return [
      { type: "message", text },
      { type: "toolResult", text, isError: true },
    ];
  }
}

function saysStop(effects: FlowEffect[] | undefined): boolean {
  return !effects || effects.some((effect) => effect.type === "stopChild");
}
