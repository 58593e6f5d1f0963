import type { Api } from "./api.ts";
import { IS_RUN } from "./run.ts";

const MIN_MS = 5000;
const MS_PER_CHARACTER = 50;

/** Toasts. A new one replaces the one on screen, so it repeats any warning that was cut short. */
export class Notices {
  readonly #api: Api;
  #warnings: { text: string; until: number }[] = [];

  constructor(api: Api) {
    this.#api = api;
  }

  async show(text: string, warning: boolean): Promise<void> {
    if (IS_RUN) return void process.stderr.write(`bursar: ${text}\n`);
    this.#warnings = this.#warnings.filter(({ until }) => until > Date.now());
    const message = [...this.#warnings.map((earlier) => earlier.text), text].join("\n\n");
    const duration = Math.max(MIN_MS, message.length * MS_PER_CHARACTER);
    if (warning) this.#warnings.push({ text, until: Date.now() + duration });
    const variant = this.#warnings.length > 0 ? "warning" : "info";
    await this.#api.call("POST", "/tui/show-toast", { title: "bursar", message, variant, duration });
  }
}
