import { type FlowEffect, find, Session, type Sidecar } from "@bursar/client";
import type { ImageContent } from "@earendil-works/pi-ai";
import type {
  AgentBeforeSettleEvent,
  BeforeAgentStartEvent,
  BeforeAgentStartEventResult,
  BoundaryResult,
  ExtensionAPI,
  ExtensionContext,
  MessageEndEvent,
  MessageEndEventResult,
  SessionBeforeCompactEvent,
  SessionBeforeCompactResult,
  TurnEndEvent,
} from "@earendil-works/pi-coding-agent";
import { getKeybindings } from "@earendil-works/pi-tui";
import { Children } from "./children.ts";
import type { LastRequest } from "./failure.ts";
import { PiHost } from "./host.ts";
import { KEY, Screen } from "./screen.ts";
import { type CallTool, registerTools } from "./tools.ts";

/** Stands in the session if Pi never lets the child run. */
const NO_REPORT = "[bursar] No child agent has worked on this. Do the task yourself.";

/** Turns the events of the user's session into the engine's, and the answers into what Pi's hooks return. */
export class Parent {
  readonly session: Session;
  readonly screen: Screen;
  readonly host: PiHost;
  readonly #context: ExtensionContext;
  readonly #children: Children;
  #escalation: { effects: FlowEffect[]; images: ImageContent[] | undefined } | undefined;

  constructor(pi: ExtensionAPI, context: ExtensionContext, sidecar: Sidecar) {
    const callTool: CallTool = (name, input, signal) =>
      this.session.tool(name, input, (run) => this.#children.run(run), signal);
    this.#context = context;
    this.screen = new Screen(pi, context);
    this.#children = new Children(pi, context, this.screen, callTool);
    this.host = new PiHost(pi, context, this.screen, ({ tools, folder }) => {
      this.#children.folder = folder ?? undefined;
      registerTools(pi, tools, callTool);
    });
    this.session = new Session(sidecar, this.host);
  }

  /** No abort reaches this hook, so a child waits for `messageEnd`. The message returned holds its report's place. */
  async taskStart(event: BeforeAgentStartEvent): Promise<BeforeAgentStartEventResult | undefined> {
    if (event.messageType !== "user") return undefined;
    this.screen.hold();
    // Pi keeps an abort to itself until this hook is over, so in the terminal its key ends the wait for a judge.
    const stopWatching = this.#context.ui.onTerminalInput((key) => {
      if (getKeybindings().matches(key, "app.interrupt")) this.session.cancel();
      return undefined;
    });
    const effects = await this.session.send({ type: "prompt", text: event.prompt });
    stopWatching();
    this.host.edits.write();
    // The system prompt names the model. Left stale, it would change with the next task and cost the cache.
    const { model } = this.#context;
    if (model) event.systemPromptOptions.model = { id: model.id, name: model.name, provider: model.provider };
    this.#escalation = find(effects, "startChild") && { effects, images: event.images };
    const content = this.#escalation ? NO_REPORT : find(effects, "message")?.text;
    return content ? { message: { customType: KEY, content, display: false } } : undefined;
  }

  /** By now Pi has shown and saved the prompt, and has not yet asked the parent's model. */
  async messageEnd({ message }: MessageEndEvent): Promise<MessageEndEventResult | undefined> {
    const escalation = this.#escalation;
    if (!escalation || message.role !== "custom" || message.customType !== KEY) return undefined;
    this.#escalation = undefined;
    this.screen.release();
    const content = await this.#report(escalation.effects, escalation.images);
    return content ? { message: { ...message, content } } : undefined;
  }

  async stepEnd(event: TurnEndEvent): Promise<BoundaryResult | undefined> {
    if (event.outcome !== "completed") return undefined;
    const continues = event.toolResults.length > 0;
    const content = await this.#report(await this.session.send({ type: "stepEnd", continues }, this.#context.signal));
    const entries = [...event.entries, ...this.host.edits.take()];
    if (!content) return { entries };
    return {
      entries: [...entries, { type: "custom_message", customType: KEY, content, display: false }],
      continue: true,
    };
  }

  /** Pi's own retries are over by now. */
  async beforeSettle(event: AgentBeforeSettleEvent, last: LastRequest): Promise<BoundaryResult | undefined> {
    const { error, reply } = last;
    if (event.outcome !== "error" || !error || !reply) return undefined;
    if (!find(await this.session.send({ type: "providerError", ...error }), "retry")) return undefined;
    this.host.edits.hide(reply.entryId);
    return { entries: [...event.entries, ...this.host.edits.take()], continue: true };
  }

  async taskEnd(aborted: boolean): Promise<void> {
    this.screen.release();
    await this.session.send({ type: "taskEnd", aborted });
    this.host.edits.write();
  }

  /** In a task the next step brings the status line up to date. */
  async refresh(): Promise<void> {
    if (this.#context.isIdle() && !this.host.switching) await this.session.send({ type: "refresh" });
  }

  async beforeCompact(event: SessionBeforeCompactEvent): Promise<SessionBeforeCompactResult | undefined> {
    const { firstKeptEntryId, tokensBefore } = event.preparation;
    const request = { keepFrom: firstKeptEntryId, instructions: event.customInstructions };
    const effects = await this.session.send({ type: "hostCompaction", ...request }, event.signal);
    this.host.edits.write();
    const summary = find(effects, "checkpoint")?.text;
    return summary ? { compaction: { summary, firstKeptEntryId, tokensBefore } } : undefined;
  }

  async #report(effects: FlowEffect[], images?: ImageContent[]): Promise<string | undefined> {
    const rest = await this.session.delegate(effects, (run) => this.#children.run(run, images), this.#context.signal);
    const text = find(rest, "message")?.text;
    if (text && find(effects, "startChild")) this.screen.report(text);
    return text;
  }
}
