import { existsSync } from "node:fs";
import { type ChildRun, RECALL_TOOL, type RunChild } from "@bursar/client";
import type { ImageContent } from "@earendil-works/pi-ai";
import {
  type AgentSession,
  type CreateAgentSessionOptions,
  createAgentSession,
  type ExtensionAPI,
  type ExtensionContext,
  type SessionEntry,
  SessionManager,
} from "@earendil-works/pi-coding-agent";
import { Branch, outline } from "./branch.ts";
import { findModel } from "./catalogue.ts";
import { dialogsOf } from "./dialogs.ts";
import { LastRequest } from "./failure.ts";
import { childOptions, copyExtensionState, hasForeignExtension } from "./inherit.ts";
import type { Screen } from "./screen.ts";
import { type CallTool, registerTools } from "./tools.ts";

const READ_ONLY_NOTICE =
  "bursar: children can only read, as an extension given with -e may be a permission gate. " +
  "Install it or list it in Pi's settings to give them your other tools";

/** Runs the children of one parent, inside Pi's process. */
export class Children {
  /** Where they are saved; without one they live in memory. */
  folder: string | undefined;
  readonly #pi: ExtensionAPI;
  readonly #context: ExtensionContext;
  readonly #screen: Screen;
  readonly #callTool: CallTool;
  readonly #unsaved = new Map<string, SessionManager>();
  #saidReadOnly = false;

  constructor(pi: ExtensionAPI, context: ExtensionContext, screen: Screen, callTool: CallTool) {
    this.#pi = pi;
    this.#context = context;
    this.#screen = screen;
    this.#callTool = callTool;
  }

  /** `images` are those of the prompt that the child is to answer. */
  async run(run: ChildRun, images?: ImageContent[]): ReturnType<RunChild> {
    const { resume, model, level, prompt } = run.start;
    const sessionManager = resume ? this.#find(resume) : this.#create();
    if (!sessionManager) return { end: { outcome: "lost" }, entries: [] };
    if (!this.#saidReadOnly && hasForeignExtension(this.#pi)) {
      this.#saidReadOnly = true;
      this.#screen.notice(READ_ONLY_NOTICE, true);
    }
    copyExtensionState(this.#context, sessionManager);

    const branch = new Branch(sessionManager);
    const newEntries = () => branch.read().entries.map((entry) => outline(this.#billed(entry, model)));
    const last = new LastRequest();
    const unanswered = new Map<string, string>();
    const options = await childOptions(this.#pi, this.#context, (child) => {
      last.watch(child);
      registerTools(child, [RECALL_TOOL], this.#callTool);
      child.on("turn_start", () => this.#screen.activity(run.start, "thinking"));
      child.on("tool_call", ({ toolCallId, toolName, input }) => {
        unanswered.set(toolCallId, describeCall(toolName, input));
        this.#screen.activity(run.start, describeCall(toolName, input));
      });
      // Pi skips this event for a call that an extension has blocked.
      child.on("tool_result", ({ toolCallId }) => void unanswered.delete(toolCallId));
      child.on("session_compact", () => run.step(newEntries()));
      child.on("turn_end", async ({ outcome }) => {
        if (outcome === "completed") await run.step(newEntries());
        // Pi would repeat a request that failed on some kinds of spent quota.
        else if (last.error) await run.retrying(last.error);
      });
    });
    const { session } = await createAgentSession({
      ...options,
      sessionManager,
      model: findModel(this.#context, model),
      thinkingLevel: (level ?? undefined) as CreateAgentSessionOptions["thinkingLevel"],
    });
    await this.#drive(session, run, () => session.prompt(prompt, { images, expandPromptTemplates: false }));

    const error = last.error ?? (last.reply ? undefined : { message: "an extension took the prompt" });
    const child = sessionManager.getSessionFile() ?? sessionManager.getSessionId();
    const blocked = this.#context.hasUI || run.signal.aborted ? undefined : [...unanswered.values()];
    return { end: { child, outcome: error ? "failed" : "finished", error, blocked }, entries: newEntries() };
  }

  async #drive(session: AgentSession, run: ChildRun, work: () => Promise<void>): Promise<void> {
    const { hasUI, ui, mode } = this.#context;
    const abort = () => void session.abort();
    run.signal.addEventListener("abort", abort);
    session.subscribe((event) => {
      run.touch();
      // An abort that came before the run began has had nothing to stop.
      if (event.type === "agent_start" && run.signal.aborted) abort();
    });
    try {
      this.#screen.activity(run.start, "starting");
      const uiContext = hasUI ? dialogsOf(ui, session, run.signal) : undefined;
      await session.bindExtensions({ uiContext, mode: hasUI ? mode : undefined });
      if (!run.signal.aborted) await work();
    } finally {
      run.signal.removeEventListener("abort", abort);
      // `dispose` alone does not tell the child's extensions to clean up. "quit" would set off their exit actions.
      await session.extensionRunner.emit({ type: "session_shutdown", reason: "new" });
      session.dispose();
      this.#screen.activity(run.start, undefined);
    }
  }

  /** Adds what an entry cost to the parent's total. */
  #billed(entry: SessionEntry, modelId: string): SessionEntry {
    const source = entry.type === "message" ? entry.message : entry;
    if ("usage" in source && source.usage?.totalTokens) {
      const { provider, id } = findModel(this.#context, modelId);
      this.#pi.appendUsage({ kind: "bursar_child", provider, model: id, usage: source.usage });
    }
    return entry;
  }

  #create(): SessionManager {
    const { cwd, sessionManager } = this.#context;
    if (this.folder) return SessionManager.create(cwd, this.folder, { parentSession: sessionManager.getSessionFile() });
    const child = SessionManager.inMemory(cwd);
    this.#unsaved.set(child.getSessionId(), child);
    return child;
  }

  #find(child: string): SessionManager | undefined {
    return this.#unsaved.get(child) ?? (existsSync(child) ? SessionManager.open(child) : undefined);
  }
}

function describeCall(tool: string, input: object): string {
  return `${tool} ${Object.values(input).find((value) => typeof value === "string") ?? ""}`.slice(0, 200);
}
