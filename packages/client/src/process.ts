import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { answer, type JevClient } from "./jev.ts";
import { readLines } from "./lines.ts";
import { type Body, sendInParts } from "./parts.ts";
import { type Aside, type Effect, type Output, PROTOCOL_VERSION } from "./protocol.generated.ts";

/** Long sessions take longer to send and to read. */
const DEADLINE_MS_PER_BYTE = 0.0005;

interface Pending {
  resolve(effects: Effect[]): void;
  reject(error: Error): void;
  /** Starts the deadline again, this much longer. */
  allow(ms: number): void;
  session: string;
  jev: JevClient | undefined;
  /** Fires when the request has ended. */
  done: AbortController;
}

export interface RequestOptions {
  /** Ends the request's wait for a judge. The request is still answered. */
  signal?: AbortSignal;
  jev?: JevClient;
}

/** The process is missing, dead or hung. */
export class ProcessFault extends Error {}

/** The binary has let an idle session go. */
export class NotOpen extends Error {}

/** One life of `bursar serve`. It exits by itself when the host does, since its input ends. */
export class ServeProcess {
  /** Why it ended, with the remedy. */
  fault: ProcessFault | undefined;
  /** Starting it again at once cannot help. */
  hopeless = false;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #pending = new Map<number, Pending>();
  #nextId = 1;
  #spoke = false;
  #stderr = "";

  constructor(binary: string) {
    const child = spawn(binary, ["serve"], { windowsHide: true });
    this.#child = child;
    child.on("error", (error) => {
      this.hopeless = true;
      this.#end(`cannot start \`${binary}\` (${error.message}). Install it, or set BURSAR_BINARY to its path`);
    });
    child.on("close", (code, signal) => {
      const detail = this.#stderr.trim().replace(/\p{Cc}+/gu, " ");
      this.#end(`its process ended (${signal ?? `exit ${code}`}${detail && `: ${detail}`}). Run \`bursar doctor\``);
    });
    // A broken pipe is reported by `close`.
    child.stdin.on("error", () => {});
    child.stderr.on("data", (chunk: Buffer) => {
      this.#stderr = (this.#stderr + chunk.toString()).slice(-300);
    });
    readLines(child.stdout, (line) => this.#receive(line));
    // Only a pending request's timer keeps the host alive.
    child.unref();
    for (const pipe of [child.stdin, child.stdout, child.stderr]) (pipe as Partial<Socket>).unref?.();
  }

  request(body: Body, deadlineMs: number, options: RequestOptions = {}): Promise<Effect[]> {
    let length = 0;
    return sendInParts(body, (part) => {
      const id = this.#nextId++;
      const line = `${JSON.stringify({ id, ...part })}\n`;
      length += line.length;
      return this.#send(id, body.session, line, deadlineMs + length * DEADLINE_MS_PER_BYTE, options);
    });
  }

  close(): void {
    this.#child.stdin.end();
  }

  #send(id: number, session: string, line: string, limit: number, { signal, jev }: RequestOptions): Promise<Effect[]> {
    if (this.fault) return Promise.reject(this.fault);
    return new Promise((resolve, reject) => {
      const expire = () => {
        if (!this.#pending.has(id)) return;
        // Each new start would make the user wait as long again.
        this.hopeless ||= !this.#spoke;
        this.#end(`it gave no answer in ${Math.round(limit / 1000)} s. Run \`bursar doctor\``);
      };
      // If it was the host that stalled, the answer is already waiting in the pipe: read that first.
      let timer: NodeJS.Timeout | undefined;
      const allow = (ms: number) => {
        clearTimeout(timer);
        timer = setTimeout(() => {
          timer = setTimeout(expire, 50);
        }, limit + ms);
      };
      const done = new AbortController();
      const cancel = () => this.#tell({ type: "cancel", session, request: id });
      done.signal.addEventListener("abort", () => clearTimeout(timer));
      signal?.addEventListener("abort", cancel, { signal: done.signal });
      allow(0);
      this.#pending.set(id, { resolve, reject, allow, session, jev, done });
      if (signal?.aborted) cancel();
      this.#child.stdin.write(line);
    });
  }

  #receive(line: string): void {
    this.#spoke = true;
    const output = parse(line);
    if (output?.type === "response" || output?.type === "notOpen" || output?.type === "failure") {
      const pending = this.#pending.get(output.id);
      this.#pending.delete(output.id);
      pending?.done.abort();
      if (output.type === "response") pending?.resolve(output.effects);
      else
        pending?.reject(output.type === "notOpen" ? new NotOpen("the session is not open") : new Error(output.problem));
    } else if (output?.type === "waiting") {
      this.#pending.get(output.id)?.allow(output.ms);
    } else if (output?.type === "question") {
      void this.#answer(output);
    } else if (output?.type !== "hello" || output.protocol !== PROTOCOL_VERSION) {
      this.hopeless = true;
      this.#end("the binary and the plugin are of different versions. Run `bursar install` again");
    }
  }

  async #answer({ id, number, question }: Extract<Output, { type: "question" }>): Promise<void> {
    const pending = this.#pending.get(id);
    if (!pending) return;
    const { session, jev, done } = pending;
    this.#tell({ type: "answer", session, number, answer: await answer(question, jev, done.signal) });
  }

  #tell(aside: Aside): void {
    this.#child.stdin.write(`${JSON.stringify(aside)}\n`);
  }

  #end(problem: string): void {
    this.fault ??= new ProcessFault(problem);
    this.#child.kill("SIGKILL");
    for (const pending of this.#pending.values()) {
      pending.done.abort();
      pending.reject(this.fault);
    }
    this.#pending.clear();
  }
}

function parse(line: string): Output | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
