import type { HostAnswer, HostQuestion } from "./protocol.generated.ts";

/** A System One request, as far as bursar's questions go. */
export interface JevRequest {
  /** `provider/model`. */
  model: string;
  state: object;
  questions: Record<string, JevQuestion>;
}

export type JevQuestion =
  | { type: "noul"; instructions: string; criteria: { true: string; false: string } }
  | { type: "choice"; instructions: string; criteria: Record<string, string> };

/** A System One reply. The binary checks it. */
export interface JevReply {
  answers: Record<string, { noul: number } | { probabilities: Record<string, number> }>;
  usage: { input_tokens?: number; output_tokens?: number; cost?: number };
}

/** A host's own client for Jev, which holds the user's key. Either call may throw. */
export interface JevClient {
  /** The decision models that the user can reach, as `provider/model`. */
  models(): Promise<string[]>;
  /** `signal` fires when nobody waits for the reply any more. */
  ask(request: JevRequest, signal: AbortSignal): Promise<JevReply>;
}

/** Contract: never rejects. */
export async function answer(
  question: HostQuestion,
  jev: JevClient | undefined,
  signal: AbortSignal,
): Promise<HostAnswer> {
  if (!jev) return { type: "unsupported" };
  try {
    const value = await (question.type === "jev" ? jev.ask(question.request as JevRequest, signal) : jev.models());
    return { type: "value", value };
  } catch (error) {
    return { type: "error", message: String((error as Partial<Error> | undefined)?.message ?? error) };
  }
}
