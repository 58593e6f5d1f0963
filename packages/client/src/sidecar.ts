import { BINARY } from "./binary.ts";
import { ServeProcess } from "./process.ts";

const MAX_STARTS = 3;

/** The binary as all the sessions of one host share it: started on first use, and again after a crash. */
export class Sidecar {
  readonly #binary: string;
  readonly #told = new Set<string>();
  #process: ServeProcess | undefined;
  #starts = 0;

  /** `BURSAR_BINARY` wins over `binary`. */
  constructor(binary = BINARY) {
    this.#binary = process.env.BURSAR_BINARY || binary;
  }

  /** The running process, or the last one if it has failed for good. */
  process(): ServeProcess {
    const last = this.#process;
    if (last && (!last.fault || last.hopeless || this.#starts >= MAX_STARTS)) return last;
    this.#starts++;
    this.#process = new ServeProcess(this.#binary);
    return this.#process;
  }

  /** True the first time that a kind of problem comes up. */
  isNews(kind: string): boolean {
    return this.#told.size < this.#told.add(kind).size;
  }

  close(): void {
    this.#process?.close();
    this.#process = undefined;
  }
}
