import type { Replacement } from "@bursar/client";
import type {
  ContextEditEntryDraft,
  ExtensionContext,
  SessionEntry,
  SessionManager,
  SessionMessageEntry,
} from "@earendil-works/pi-coding-agent";

type Sessions = ExtensionContext["sessionManager"];
type Edit = ContextEditEntryDraft["replacement"];
type Parts = Extract<SessionMessageEntry["message"], { role: "assistant" }>["content"];
type Arguments = Extract<Parts[number], { type: "toolCall" }>["arguments"];

const messageOf = (entry: SessionEntry) => (entry.type === "message" ? entry.message : undefined);

/** Changes to what the model sees of earlier entries, on their way into the session. */
export class Edits {
  readonly #sessions: Sessions;
  readonly #waiting = new Map<string, Edit>();

  constructor(sessions: Sessions) {
    this.#sessions = sessions;
  }

  hide(id: string): void {
    this.#waiting.set(id, null);
  }

  replace(outputs: Replacement[]): void {
    const saved = this.#saved();
    for (const { id, text, input } of outputs) {
      this.#waiting.set(id, { content: text });
      if (input) this.#replaceArguments(id, input as Arguments, saved);
    }
  }

  dropThinking(ids: string[]): void {
    const saved = this.#saved();
    for (const id of ids) {
      this.#changeReply(this.#sessions.getEntry(id), saved, (parts) => parts.filter(({ type }) => type !== "thinking"));
    }
  }

  /** For the hooks that can return entries. Pi discards a whole batch if one target is unknown. */
  take(): ContextEditEntryDraft[] {
    if (this.#waiting.size === 0) return [];
    const live = new Set(this.#sessions.getBranch().map((entry) => entry.id));
    const edits = [...this.#waiting].filter(([id]) => live.has(id));
    this.#waiting.clear();
    return edits.map(([targetId, replacement]) => ({ type: "context_edit", targetId, replacement }));
  }

  /** For the other hooks. The method is outside the type that extensions get; without it the edits wait a request. */
  write(): void {
    const sessions: Partial<SessionManager> = this.#sessions;
    if (!sessions.appendContextEdit) return;
    for (const { targetId, replacement } of this.take()) sessions.appendContextEdit(targetId, replacement);
  }

  /** With some providers all of a reply's calls have one id, so the result's place among them tells its call. */
  #replaceArguments(resultId: string, input: Arguments, saved: Map<string, Edit>): void {
    const callIds: string[] = [];
    let entry = this.#sessions.getEntry(resultId);
    for (; entry && messageOf(entry)?.role !== "assistant"; entry = this.#sessions.getEntry(entry.parentId ?? "")) {
      const message = messageOf(entry);
      if (message?.role === "toolResult") callIds.push(message.toolCallId);
    }
    const [callId] = callIds;
    const place = callIds.filter((id) => id === callId).length - 1;
    this.#changeReply(entry, saved, (parts) => {
      const call = parts.filter((part) => part.type === "toolCall" && part.id === callId)[place];
      return parts.map((part) => (part === call ? { ...part, arguments: input } : part));
    });
  }

  /** Only an entry's latest edit counts, so each builds on the one before. */
  #changeReply(entry: SessionEntry | undefined, saved: Map<string, Edit>, change: (parts: Parts) => Parts): void {
    const message = entry && messageOf(entry);
    if (!entry || message?.role !== "assistant") return;
    const edit = (this.#waiting.has(entry.id) ? this.#waiting : saved).get(entry.id);
    const content = edit === undefined ? message.content : edit?.content;
    if (Array.isArray(content)) this.#waiting.set(entry.id, { content: change(content as Parts) });
  }

  #saved(): Map<string, Edit> {
    const edits = this.#sessions.getBranch().filter((entry) => entry.type === "context_edit");
    return new Map(edits.map(({ targetId, replacement }) => [targetId, replacement]));
  }
}
