// The parts of the host's plugin API that the adapter uses, as 2.2.5 has them. The published types describe later hosts.

import type { Cost } from "@bursar/client";

export interface Api {
  location: { directory: string };
  agent: { list(): Promise<{ data: { id: string; permissions: Rule[] }[] }> };
  command: { transform(edit: (commands: { add(command: Command): void }) => void): Promise<unknown> };
  event: { subscribe(options: { types: string[]; signal: AbortSignal }): AsyncIterable<BusEvent> };
  experimental: {
    generate: {
      decisions(input: {
        model: ModelRef;
        input: { type: "json"; value: object }[];
        questions: DecisionQuestion[];
      }): Promise<{ answers: DecisionAnswer[]; cost?: number; tokens?: { input: number; output: number } }>;
    };
  };
  model: {
    list(filter?: { types: string[] }): Promise<{ data: HostModel[] }>;
    default(): Promise<{ data?: HostModel | null }>;
  };
  permission: {
    hook(name: "evaluate", handle: (question: Pick<Rule, "action" | "effect">) => Promise<void>): Promise<unknown>;
    /** Resolves when the action is allowed. */
    assert(input: InSession & { action: string; resources: string[] }): Promise<void>;
    reply(input: InSession & { requestID: string; decision: "once" }): Promise<void>;
  };
  rpc: {
    register(
      definition: object,
      handlers: object,
    ): Promise<{ events: { emit(name: string, data: object): Promise<void> } }>;
  };
  session: {
    hook<Name extends keyof Hooks>(name: Name, handle: (event: Hooks[Name]) => Promise<void>): Promise<unknown>;
    get(input: InSession): Promise<SessionInfo>;
    /** The stored messages from the last compaction on. */
    context(input: InSession): Promise<Stored[]>;
    create(input: Omit<SessionInfo, "id"> & { title: string }): Promise<SessionInfo>;
    update(input: InSession & { permissions: Rule[] }): Promise<void>;
    switchAgent(input: InSession & { agent: string }): Promise<void>;
    switchModel(input: InSession & { model: ModelRef }): Promise<void>;
    prompt(input: InSession & Prompt): Promise<unknown>;
    synthetic(
      input: InSession & { text: string; description?: string; metadata?: object; resume: false },
    ): Promise<unknown>;
    interrupt(input: InSession): Promise<unknown>;
    wait(input: InSession): Promise<void>;
  };
  storage: {
    get(key: string): Promise<unknown>;
    set(key: string, value: object): Promise<void>;
    remove(key: string): Promise<void>;
  };
  tool: {
    transform(edit: (tools: { add(tool: Tool): void }) => void): Promise<unknown>;
  };
}

export interface InSession {
  sessionID: string;
}

export interface Hooks {
  prompt: InSession & { messageID: string; prompt: Prompt };
  context: ModelRequest;
  generate: ModelRequest;
  compaction: ModelRequest & { result?: { summary: string; metadata: object } };
  retry: InSession & { model: ModelRef; error: Failure; decision: { retry: false } | { retry: true; delay: number } };
  "experimental.idle": InSession;
}

export interface Prompt extends Attached {
  text: string;
}

export interface Attached {
  files?: { uri: string }[];
  skills?: { id: string }[];
}

/** Built anew from the stored messages for each request, so that edits last for that request alone. */
export interface ModelRequest extends InSession {
  model: ModelRef;
  messages: RequestMessage[];
  tools: Record<string, unknown>;
  options: Record<string, unknown>;
}

export interface RequestMessage {
  /** Tool results and system messages have none. */
  id?: string;
  role: "user" | "assistant" | "tool" | "system";
  content: RequestPart[];
}

export interface RequestPart {
  type: string;
  id?: string;
  text?: string;
  input?: unknown;
  result?: { type: string; value: unknown };
  effort?: string;
  previous?: string;
}

export interface Command {
  name: string;
  description: string;
  execute(input: InSession & { prompt: Prompt }): Promise<void>;
}

export interface Tool {
  name: string;
  description: string;
  input: object;
  options: { codemode: false };
  execute(input: unknown, call: InSession & { signal: AbortSignal }): Promise<{ content: string }>;
}

export interface SessionInfo {
  id: string;
  parentID?: string;
  fork?: InSession;
  agent?: string;
  model?: ModelRef;
  permissions?: Rule[];
  /** An undo that the next prompt makes final. */
  revert?: object;
  outcome?: "succeeded" | "failed" | "interrupted";
}

export interface Rule {
  action: string;
  resource: string;
  effect: "allow" | "deny" | "ask";
}

export interface ModelRef {
  providerID: string;
  id: string;
  variant?: string;
}

export interface HostModel extends ModelRef {
  /** The provider's name for the model. */
  modelID: string;
  package?: string;
  limit: { context: number; input?: number };
  cost: (Cost & { tier?: { size: number } })[];
  variants: { id: string; settings?: object }[];
  compatibility?: { supportsEffortUpdates?: boolean; supportsThinkingBlockBinding?: boolean; cacheFormat?: string };
  body?: { reasoning?: { mode?: "pro" } };
  settings?: { cache?: { ttl?: string } };
}

export type DecisionQuestion = { name: string; instructions: string } & (
  | { type: "predicate" }
  | { type: "choice"; choices: { value: string; description: string }[] }
);

export type DecisionAnswer = { name: string } & (
  | { type: "predicate"; probability: number }
  | { type: "choice"; probabilities: { value: string; probability: number }[] }
  | { type: "error" }
);

export interface Failure {
  type: string;
  message: string;
  status?: number;
  retryAfterMs?: number;
  response?: { body?: string };
}

/** A message as the host stores it. */
export interface Stored {
  id: string;
  type: string;
  time: { created: number; completed?: number };
  [field: string]: unknown;
}

/** Events of each `type` have some of these fields. */
export interface BusEvent {
  id: string;
  type: string;
  created: number;
  data: InSession & {
    assistantMessageID: string;
    started: number;
    model: ModelRef;
    id: string;
    name: string;
    input: unknown;
    error?: Failure;
    inboxID: string;
    item: { type: string; payload: { text?: string } };
    action: string;
    resources: string[];
    requestID: string;
    reply: string;
    [field: string]: unknown;
  };
}
