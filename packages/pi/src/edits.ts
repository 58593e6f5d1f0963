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
      const result = this.#sessions.getEntry(id);
      if (!input || result?.type !== "message" || result.message.role !== "toolResult") continue;
      const { toolCallId } = result.message;
      const lighten = (part: Parts[number]) =>
        part.type === "toolCall" && part.id === toolCallId ? { ...part, arguments: input } : part;
      this.#changeReply(result, saved, (parts) => parts.map(lighten) as Parts);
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

  /** Changes the reply at or before `entry`. Only an entry's latest edit counts, so each builds on the one before. */
  #changeReply(entry: SessionEntry | undefined, saved: Map<string, Edit>, change: (parts: Parts) => Parts): void {
    for (; entry; entry = this.#sessions.getEntry(entry.parentId ?? "")) {
      if (entry.type !== "message" || entry.message.role !== "assistant") continue;
      const edit = (this.#waiting.has(entry.id) ? this.#waiting : saved).get(entry.id);
      const content = edit === undefined ? entry.message.content : edit?.content;
      if (Array.isArray(content)) this.#waiting.set(entry.id, { content: change(content as Parts) });
      return;
    }
  }

  #saved(): Map<string, Edit> {
    const edits = this.#sessions.getBranch().filter((entry) => entry.type === "context_edit");
    return new Map(edits.map(({ targetId, replacement }) => [targetId, replacement]));
  }
}
