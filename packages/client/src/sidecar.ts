import { BINARY } from "./binary.ts";
import { ServeProcess } from "./process.ts";

const MAX_STARTS = 3;
/** Failures are forgotten after this long, since a server host may live for weeks. */
export const REST_MS = 10 * 60_000;

/** The binary as all the sessions of one host share it: started on first use, and again after a crash. */
export class Sidecar {
  readonly #binary: string;
  readonly #told = new Set<string>();
  #process: ServeProcess | undefined;
  #starts: number[] = [];

  /** `BURSAR_BINARY` wins over `binary`. */
  constructor(binary = BINARY) {
    this.#binary = process.env.BURSAR_BINARY || binary;
  }

  /** The running process, or the last one if it has failed too often of late. */
  process(): ServeProcess {
    const last = this.#process;
    this.#starts = this.#starts.filter((time) => Date.now() - time < REST_MS);
    if (last && (!last.fault || this.#starts.length >= (last.hopeless ? 1 : MAX_STARTS))) return last;
    this.#starts.push(Date.now());
    this.#process = new ServeProcess(this.#binary);
    return this.#process;
  }

  /** Lets the next use start it again, as the user may have mended it. */
  forgive(): void {
    this.#starts = [];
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
