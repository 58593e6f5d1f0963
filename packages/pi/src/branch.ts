import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";

type Sessions = ExtensionContext["sessionManager"];

/** Follows a session's live branch, at a cost that depends only on what is new. */
export class Branch {
  readonly #sessions: Sessions;
  #lastRead: string | null;

  /** Starts at the branch's present end. */
  constructor(sessions: Sessions) {
    this.#sessions = sessions;
    this.#lastRead = sessions.getLeafId();
  }

  /** After a rewind the last entry read is off the branch, so the walk ends at the root and gives everything. */
  read(afresh = false): { reset: boolean; entries: SessionEntry[] } {
    const stop = afresh ? null : this.#lastRead;
    const entries: SessionEntry[] = [];
    let entry = this.#sessions.getLeafEntry();
    while (entry && entry.id !== stop) {
      entries.push(entry);
      entry = entry.parentId ? this.#sessions.getEntry(entry.parentId) : undefined;
    }
    this.#lastRead = this.#sessions.getLeafId();
    return { reset: afresh || (stop !== null && !entry), entries: entries.reverse() };
  }
}

/** An entry without pictures, thinking, signatures, the system prompt or other extensions' data. */
export function outline(entry: SessionEntry): unknown {
  const { data, details, systemMessage, ...rest } = entry as typeof entry & Record<string, unknown>;
  const { message, content, replacement } = rest as Record<string, Parts | undefined>;
  return {
    ...rest,
    message: message?.role === "system" ? undefined : message && outlineParts(message),
    content: outlineParts({ content }).content,
    replacement: replacement && outlineParts(replacement),
  };
}

interface Parts {
  role?: string;
  content?: unknown;
}

function outlineParts({ content, ...rest }: Parts): Parts & { details: undefined } {
  const outlinePart = ({ type, text, id, arguments: input, thinkingSignature }: Record<string, unknown>) => ({
    type,
    text,
    id,
    arguments: input,
    thinkingSignature: thinkingSignature ? "signed" : undefined,
  });
  return { ...rest, details: undefined, content: Array.isArray(content) ? content.map(outlinePart) : content };
}
