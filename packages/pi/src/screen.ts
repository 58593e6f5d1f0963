import { stripVTControlCharacters } from "node:util";
import type { ChildStart } from "@bursar/client";
import { type ExtensionAPI, type ExtensionContext, keyHint } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";

/** Names bursar's entries, messages, footer line and widget. */
export const KEY = "bursar";
const COLLAPSED_LINES = 10;

interface Notice {
  text: string;
  warning: boolean;
}

export function registerRenderers(pi: ExtensionAPI): void {
  pi.registerEntryRenderer<Notice>(KEY, ({ data }, { expanded }, theme) => {
    if (!data) return undefined;
    const lines = data.text.split("\n");
    const hidden = expanded ? [] : lines.splice(COLLAPSED_LINES);
    const more =
      hidden.length > 0 ? `\n… ${hidden.length} more lines, ${keyHint("app.tools.expand", "to expand")}` : "";
    return new Text(theme.fg(data.warning ? "warning" : "muted", lines.join("\n") + more), 1, 0);
  });
}

/** What the user sees of bursar. None of it reaches a model. */
export class Screen {
  readonly #pi: ExtensionAPI;
  readonly #context: ExtensionContext;
  readonly #activities = new Map<number, string>();
  #held: Notice[] | undefined;

  constructor(pi: ExtensionAPI, context: ExtensionContext) {
    this.#pi = pi;
    this.#context = context;
  }

  notice(text: string, warning: boolean): void {
    const notice = { text: printable(text), warning };
    if (this.#held) this.#held.push(notice);
    // In the terminal one `notify` overwrites the one before.
    else if (this.#context.mode === "tui") this.#pi.appendEntry(KEY, notice);
    else this.reply(text, warning);
  }

  /** Other modes have the report as a message event, and need no copy. */
  report(text: string): void {
    if (this.#context.mode === "tui") this.notice(text, false);
  }

  /** Keeps notices about a prompt back until Pi has shown the prompt. */
  hold(): void {
    this.#held ??= [];
  }

  release(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const { text, warning } of held) this.notice(text, warning);
  }

  reply(text: string, warning = false): void {
    if (this.#context.hasUI) this.#context.ui.notify(printable(text), warning ? "warning" : "info");
    else console.error(printable(text));
  }

  status(text: string): void {
    this.#context.ui.setStatus(KEY, printable(text) || undefined);
  }

  /** One line above the editor for each child at work. */
  activity({ run, model }: ChildStart, text: string | undefined): void {
    if (text)
      this.#activities.set(run, `Child ${run} on ${model}: ${printable(text).replace(/\s+/g, " ").slice(0, 80)}`);
    else this.#activities.delete(run);
    this.#context.ui.setWidget(KEY, this.#activities.size > 0 ? [...this.#activities.values()] : undefined);
  }
}

function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n]/gu, " ");
}
