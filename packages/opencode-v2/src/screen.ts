import { stripVTControlCharacters } from "node:util";
import type { RequestMessage } from "./api.ts";
import type { Project } from "./project.ts";
import { warn } from "./run-warnings.ts";

/** A line's `description` is for the user. Its text is for the model, which sees it only once bursar is removed. */
const NOTICE_TEXT = "[A line was shown to the user here. It needs no answer.]";

/** A line that cannot enter the transcript yet. The terminal UI shows it as a toast meanwhile. */
export interface HeldLine {
  sessionID: string;
  text: string;
  warning: boolean;
}

export function isNotice({ role, content }: RequestMessage): boolean {
  return role === "user" && content[0]?.text === NOTICE_TEXT;
}

/**
 * Lines in a session's transcript. The host takes each as input: in mid-turn it would cost a request of its own, or
 * start the agent's count of steps again. So they are held until the turn ends.
 */
export class Screen {
  running = false;
  /** The client shows neither lines nor toasts. */
  isPlain = false;
  readonly #project: Project;
  readonly #sessionID: string;
  readonly #held: string[] = [];

  constructor(project: Project, sessionID: string) {
    this.#project = project;
    this.#sessionID = sessionID;
  }

  async show(line: string, warning = false): Promise<void> {
    const text = stripVTControlCharacters(line);
    if (warning && this.isPlain) warn(this.#project.api, this.#sessionID, text);
    this.#held.push(text);
    if (!this.running) return this.release();
    await this.#project.bus.emit("held", { sessionID: this.#sessionID, text, warning } satisfies HeldLine);
  }

  async release(): Promise<void> {
    for (const description of this.#held.splice(0)) {
      const line = { text: NOTICE_TEXT, description, metadata: { source: "bursar" } };
      await this.#project.api.session.synthetic({ sessionID: this.#sessionID, ...line, resume: false });
    }
  }
}
