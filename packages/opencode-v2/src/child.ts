import { type ChildEnd, type ChildRun, STARTING_TOOLS } from "@bursar/client";
import type { Attached, BusEvent, Failure, Hooks, ModelRequest, Rule } from "./api.ts";
import { refOf } from "./catalogue.ts";
import { toEntry, toProviderError } from "./entry.ts";
import type { Parent } from "./parent.ts";
import type { Project } from "./project.ts";
import { Steps } from "./steps.ts";

const SUMMARY_EVENTS = ["session.compaction.ended", "session.compaction.failed"];

/** Beside those of its steps. Some only show that the child is alive. */
export const CHILD_EVENTS = [
  ...SUMMARY_EVENTS,
  "permission.asked",
  "permission.replied",
  "session.text.delta",
  "session.reasoning.delta",
  "session.tool.input.delta",
  "session.tool.progress",
  "session.compaction.delta",
];

const NO_CHILDREN: Rule[] = [...STARTING_TOOLS, "subagent"].map((action) => ({
  action,
  resource: "*",
  effect: "deny",
}));

/** One run of a child session. */
export class Child {
  readonly project: Project;
  readonly parent: Parent;
  readonly #run: ChildRun;
  readonly #steps = new Steps();
  readonly #entries: object[] = [];
  /** Questions about permission that nobody has answered with yes, by id. */
  readonly #blocked = new Map<string, string>();
  #error: Failure | undefined;

  constructor(project: Project, parent: Parent, run: ChildRun) {
    this.project = project;
    this.parent = parent;
    this.#run = run;
  }

  async run(attached?: Attached): Promise<{ end: ChildEnd; entries: object[] }> {
    const { api, bus, children } = this.project;
    const { signal, start } = this.#run;
    const sessionID = signal.aborted ? undefined : await this.#prepare();
    if (!sessionID) return { end: { outcome: "lost" }, entries: [] };
    const stop = () => this.#interrupt(sessionID);
    children.set(sessionID, this);
    signal.addEventListener("abort", stop);
    try {
      await api.session.prompt({ sessionID, text: start.prompt, ...attached });
      await api.session.wait({ sessionID });
      await bus.caughtUp();
      const { outcome } = await api.session.get({ sessionID });
      const end: ChildEnd = {
        child: sessionID,
        outcome: outcome === "succeeded" ? "finished" : outcome === "interrupted" ? "aborted" : "failed",
        error: this.#error && toProviderError(this.#error),
        blocked: [...this.#blocked.values()],
      };
      return { end, entries: this.#entries };
    } finally {
      signal.removeEventListener("abort", stop);
      await stop();
      children.delete(sessionID);
    }
  }

  observe(event: BusEvent): void {
    const { type, data } = event;
    const reply = this.#steps.observe(event);
    if (reply) this.#entries.push(toEntry(reply));
    if (SUMMARY_EVENTS.includes(type)) {
      this.#entries.push({ id: event.id, type: "compaction", model: data.model, tokens: data.tokens });
    }
    if (type === "permission.asked") this.#blocked.set(data.id, `${data.action} ${data.resources.join(", ")}`);
    if (type === "permission.replied" && data.reply !== "reject") this.#blocked.delete(data.requestID);
    if (type === "session.execution.failed") this.#error = data.error;
    this.#run.touch();
  }

  /** The caps are checked before each request but the first. Contract: never rejects. */
  async beforeRequest({ sessionID }: ModelRequest): Promise<void> {
    await this.project.bus.caughtUp().catch(() => this.#run.stop("stopped"));
    if (this.#entries.length > 0) await this.#run.step(this.#entries.splice(0));
    if (this.#run.signal.aborted) await this.#interrupt(sessionID);
  }

  /** The host would sleep through a spent quota, for up to 15 minutes at a go. Contract: never rejects. */
  async beforeRetry({ decision, error }: Hooks["retry"]): Promise<void> {
    if (decision.retry) await this.#run.retrying(toProviderError(error));
  }

  /** It fails only for a session that is gone. */
  async #interrupt(sessionID: string): Promise<void> {
    await this.project.api.session.interrupt({ sessionID }).catch(() => {});
  }

  /** A child takes its parent's agent and rules anew with each run. The host passes on neither plan mode nor changes. */
  async #prepare(): Promise<string | undefined> {
    const parentID = this.parent.host.id;
    const { session } = this.project.api;
    const { resume: sessionID, label, ...start } = this.#run.start;
    const parent = await session.get({ sessionID: parentID });
    const agent = parent.agent ?? (await this.project.catalogue()).agents[0]?.id ?? "";
    const permissions = [...(parent.permissions ?? []), ...NO_CHILDREN];
    const model = refOf(start.model, start.level);
    if (!sessionID) return (await session.create({ parentID, title: label, agent, model, permissions })).id;
    // A fork knows its origin's child, but must not write to it.
    const earlier = await session.get({ sessionID }).catch(() => undefined);
    if (earlier?.parentID !== parentID) return undefined;
    if (earlier.agent !== agent) await session.switchAgent({ sessionID, agent });
    await session.update({ sessionID, permissions });
    await session.switchModel({ sessionID, model });
    return sessionID;
  }
}
