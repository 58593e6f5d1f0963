import { ChildRun } from "./child-run.ts";
import type { JevClient } from "./jev.ts";
import { NotOpen, ProcessFault, type ServeProcess } from "./process.ts";
import type { ChildEnd, Effect, HostEvent, HostState, Model, Opening, Sync } from "./protocol.generated.ts";
import { REST_MS, type Sidecar } from "./sidecar.ts";

const FIRST_DEADLINE_MS = 5000;
/** After this many failures in a row the session rests, unless the user gives a command. */
const MAX_FAILURES = 3;
const FLOW_TYPES = [
  "reply",
  "checkpoint",
  "retry",
  "giveUp",
  "startChild",
  "stopChild",
  "wait",
  "message",
  "toolResult",
] as const;

type Awaitable<T> = T | Promise<T>;
type EffectOf<T extends Effect["type"]> = Extract<Effect, { type: T }>;
/** Handed back to the hook that asked. */
export type FlowEffect = EffectOf<(typeof FLOW_TYPES)[number]>;
/** Applied the same way whichever hook asked. */
export type AppliedEffect = Exclude<Effect, FlowEffect | { type: "onFailure" }>;
export type RunChild = (run: ChildRun) => Promise<{ end: ChildEnd; entries: unknown[] }>;

/** One parent session of a host. Any of these may throw: the host then carries on without bursar. */
export interface Host {
  readonly id: string;
  /** Absent where the host has no client of its own for Jev. */
  readonly jev?: JevClient;
  opening(): Awaitable<Opening>;
  /** Never with keys or settings. Return the same array while nothing has changed, and it is not sent again. */
  catalogue(): Awaitable<Model[]>;
  state(): Awaitable<HostState>;
  /** What is new since the last call or, if `afresh`, everything. */
  sync(afresh: boolean): Awaitable<Sync>;
  apply(effect: AppliedEffect): Awaitable<void>;
}

export function find<T extends FlowEffect["type"]>(effects: FlowEffect[], type: T): EffectOf<T> | undefined {
  return effects.find((effect): effect is EffectOf<T> => effect.type === type);
}

/** Contract: no method rejects. On any failure the user is told once and there are no effects. */
export class Session {
  readonly #sidecar: Sidecar;
  readonly #host: Host;
  #openIn: ServeProcess | undefined;
  #catalogue: Model[] | undefined;
  #deadlineMs = FIRST_DEADLINE_MS;
  #onFailure: Effect[] = [];
  #problem = "";
  #failures = 0;
  #failedAt = 0;
  /** The runs that will end by themselves: those begun, and those that a tool call is about to begin. */
  readonly #running = new Set<number>();
  #queue: Promise<unknown> = Promise.resolve();
  #turn = new AbortController();
  #childEnded = Promise.withResolvers<void>();

  constructor(sidecar: Sidecar, host: Host) {
    this.#sidecar = sidecar;
    this.#host = host;
  }

  /** Other calls open the session too; this is for learning early which tools to offer. */
  async open(): Promise<void> {
    await this.#exchange(async () => []);
  }

  /** If `signal` fires the wait ends; what the engine decided is still applied. */
  async send(event: HostEvent, signal?: AbortSignal): Promise<FlowEffect[]> {
    const cancelled = signal ?? this.#turn.signal;
    return (
      (await unlessAborted(
        this.#exchange((process) => this.#ask(process, event, cancelled)),
        signal,
      )) ?? []
    );
  }

  /** For a host whose hooks have no signal: what has been sent without one stops waiting for a judge. */
  cancel(): void {
    this.#turn.abort();
    this.#turn = new AbortController();
  }

  /** Resolves to nothing on a failure. */
  sendForChild(event: Extract<HostEvent, { run: number }>, entries: unknown[]): Promise<FlowEffect[] | undefined> {
    const sync = { run: event.run, reset: false, entries };
    const answer = this.#exchange((process) =>
      process.request({ session: this.#host.id, sync, event }, this.#deadlineMs, { jev: this.#host.jev }),
    );
    if (event.type !== "childEnd") return answer;
    return answer.finally(() => {
      this.#childEnded.resolve();
      this.#childEnded = Promise.withResolvers();
    });
  }

  /** The text to show the user. */
  async command(name: string, args: string): Promise<string> {
    this.#failures = 0;
    this.#sidecar.forgive();
    const effects = await this.send({ type: "command", name, arguments: args });
    return find(effects, "reply")?.text ?? `bursar is not working: ${this.#problem}`;
  }

  /** Runs one of bursar's tools to its end, with any child that it starts. */
  async tool(name: string, input: unknown, runChild: RunChild, signal?: AbortSignal): Promise<EffectOf<"toolResult">> {
    for (;;) {
      const childEnded = this.#childEnded.promise;
      const effects = await this.delegate(await this.send({ type: "tool", name, input }, signal), runChild, signal);
      // A child that the host starts only after this step would never end the wait.
      const canEnd = this.#running.size > 0 || childEnded !== this.#childEnded.promise;
      if (!find(effects, "wait") || !canEnd || signal?.aborted) {
        const text = signal?.aborted ? "Aborted." : `${name} is not available now. Carry on without it.`;
        return find(effects, "toolResult") ?? { type: "toolResult", text, isError: true };
      }
      await unlessAborted(childEnded, signal);
    }
  }

  /** Runs the child that `effects` start, and its fall-backs. Returns what is left to do, such as a `message`. */
  async delegate(effects: FlowEffect[], runChild: RunChild, signal?: AbortSignal): Promise<FlowEffect[]> {
    const start = find(effects, "startChild");
    if (!start) return effects;
    const run = new ChildRun(this, start, signal);
    this.#running.add(start.run);
    const { end, entries } = await runChild(run).catch((error: unknown) => ({
      end: { outcome: "failed", error: { message: describe(error) } } satisfies ChildEnd,
      entries: [],
    }));
    const next = await run.end(end, entries);
    this.#running.delete(start.run);
    return this.delegate(next, runChild, signal);
  }

  async close(deleted = false): Promise<void> {
    if (deleted || (this.#openIn && !this.#openIn.fault)) await this.send({ type: "close", deleted });
    this.#openIn = undefined;
  }

  /** For a fault in the adapter itself. */
  async fail(error: unknown): Promise<void> {
    const kind = error instanceof ProcessFault ? "process" : describe(error);
    const effects = this.#onFailure.splice(0);
    this.#problem = describe(error);
    this.#openIn = undefined;
    this.#failures++;
    this.#failedAt = Date.now();
    if (this.#sidecar.isNews(kind)) {
      effects.push({ type: "notice", text: `Carrying on without bursar: ${this.#problem}`, warning: true });
    }
    // With the host's own calls failing too, there is nobody left to tell.
    for (const effect of effects) await this.#apply([effect]).catch(() => {});
  }

  async #exchange(ask: (process: ServeProcess) => Promise<Effect[]>): Promise<FlowEffect[] | undefined> {
    if (this.#failures >= MAX_FAILURES && Date.now() - this.#failedAt < REST_MS) return undefined;
    const effects: Effect[] = [];
    // Entries must arrive in order. Effects are applied outside the queue, as they can fire the host's hooks.
    const turn = this.#queue.then(async () => {
      if (this.#openIn?.fault) throw this.#openIn.fault;
      const process = this.#openIn ?? this.#sidecar.process();
      const open = async (): Promise<void> => {
        effects.push(...(await this.#ask(process, { type: "open", ...(await this.#host.opening()) })));
        this.#openIn = process;
      };
      if (!this.#openIn) await open();
      const answer = await ask(process).catch(async (error: unknown) => {
        if (!(error instanceof NotOpen)) throw error;
        await open();
        return ask(process);
      });
      effects.push(...answer);
    });
    this.#queue = turn.catch(() => {});
    try {
      await turn;
      const flow = await this.#apply(effects);
      this.#failures = 0;
      return flow;
    } catch (error) {
      await this.fail(error);
      return undefined;
    }
  }

  async #ask(process: ServeProcess, event: HostEvent, signal?: AbortSignal): Promise<Effect[]> {
    const afresh = event.type === "open";
    const [sync, host, models] = [
      await this.#host.sync(afresh),
      await this.#host.state(),
      await this.#host.catalogue(),
    ];
    const catalogue = afresh || models !== this.#catalogue ? models : undefined;
    this.#catalogue = models;
    const request = { session: this.#host.id, sync, host, catalogue, event };
    const effects = await process.request(request, this.#deadlineMs, { signal, jev: this.#host.jev });
    if (event.type === "taskEnd") this.#running.clear();
    for (const effect of effects) {
      if (effect.type === "ready") this.#deadlineMs = effect.deadlineMs;
      // Noted here, since a later call's `wait` can overtake this one while its notice is shown.
      if (effect.type === "startChild" && event.type === "tool") this.#running.add(effect.run);
    }
    return effects;
  }

  async #apply(effects: Effect[]): Promise<FlowEffect[]> {
    const flow: FlowEffect[] = [];
    for (const effect of effects) {
      if (isFlow(effect)) flow.push(effect);
      else if (effect.type === "onFailure") this.#onFailure = effect.effects;
      else await this.#host.apply(effect);
    }
    return flow;
  }
}

function isFlow(effect: Effect): effect is FlowEffect {
  return FLOW_TYPES.some((type) => type === effect.type);
}

function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T | undefined> {
  if (!signal) return promise;
  return new Promise((resolve) => {
    const giveUp = (): void => resolve(undefined);
    if (signal.aborted) giveUp();
    signal.addEventListener("abort", giveUp);
    promise.then(resolve).finally(() => signal.removeEventListener("abort", giveUp));
  });
}
