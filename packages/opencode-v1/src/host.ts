// The parts of OpenCode V1's data that bursar uses. The published V1 types lack several of them, such as variants.

import type { Cost } from "@bursar/client";

export interface ModelRef {
  providerID: string;
  modelID: string;
  variant?: string;
}

export interface UserInfo {
  role: "user";
  id: string;
  sessionID: string;
  time: { created: number };
  agent: string;
  model: ModelRef;
  tools?: Record<string, boolean>;
  system?: string;
  format?: unknown;
}

export interface AssistantInfo {
  role: "assistant";
  id: string;
  sessionID: string;
  time: { created: number; completed?: number };
  agent: string;
  finish?: string;
  summary?: boolean;
  error?: HostError;
}

export type Info = UserInfo | AssistantInfo;

export interface HostError {
  name: string;
  data: { message?: string; statusCode?: number; responseBody?: string; responseHeaders?: Record<string, string> };
}

export interface PartIds {
  id: string;
  messageID: string;
  sessionID: string;
}

export interface Command {
  name: string;
  arguments: string;
  /** Set if the command has run already. */
  answer?: string;
}

/** What the adapter records on a part. The host keeps it over restarts and copies it into forks. */
export interface Marks {
  /** On a call: what the model sees in place of the output. */
  shown?: string;
  /** On a call: what it sees in place of the arguments. */
  input?: Record<string, unknown>;
  /** On a hand-over's row: whether its output or error is the report for the parent. */
  report?: boolean;
  /** On thinking: it is left out of requests. */
  dropped?: boolean;
  /** On text: it stands for a slash command. */
  command?: Command;
  /** On text: its message only sends a failed request again. */
  retry?: boolean;
}

export interface TextPart extends PartIds {
  type: "text";
  text: string;
  synthetic?: boolean;
  ignored?: boolean;
  metadata?: { bursar?: Marks };
}

export interface ReasoningPart extends PartIds {
  type: "reasoning";
  text: string;
  metadata?: { bursar?: Marks; anthropic?: { signature?: string }; bedrock?: { signature?: string } };
}

export interface ToolPart extends PartIds {
  type: "tool";
  tool: string;
  callID: string;
  state: {
    status: "pending" | "running" | "completed" | "error";
    input: Record<string, unknown>;
    title?: string;
    output?: string;
    error?: string;
    metadata?: { bursar?: Marks; exit?: unknown; interrupted?: boolean; output?: unknown; sessionId?: string };
    time?: { start: number; end?: number; compacted?: number };
    attachments?: { mime: string }[];
  };
}

export type Part =
  | TextPart
  | ReasoningPart
  | ToolPart
  | (PartIds & { type: "subtask"; agent: string; description: string; prompt: string })
  | (PartIds & { type: "compaction"; overflow?: boolean })
  | (PartIds & { type: "file" | "step-start" | "step-finish" | "patch" | "agent" });

export interface Message {
  info: Info;
  parts: Part[];
}

/** A user message that is not stored yet, as `chat.message` may still change it. */
export interface Draft {
  message: UserInfo;
  parts: Part[];
}

export interface Rule {
  permission: string;
  pattern: string;
  action: "allow" | "ask" | "deny";
}

export interface SessionInfo {
  id: string;
  parentID?: string;
  directory: string;
  agent?: string;
  model?: { providerID: string; id: string; variant?: string };
  permission?: Rule[];
  metadata?: Record<string, unknown>;
}

export interface Agent {
  name: string;
  permission: Rule[];
}

export interface HostModel {
  id: string;
  providerID: string;
  api: { id: string; npm: string };
  cost: Cost & { tiers?: (Cost & { tier: { size: number } })[]; experimentalOver200K?: Cost };
  limit: { context: number; input?: number; output: number };
  options: Record<string, unknown>;
  variants?: Record<string, Record<string, unknown>>;
}

export interface Config {
  model?: string;
  compaction?: { auto?: boolean; reserved?: number };
  experimental?: { primary_tools?: string[] };
  enabled_providers?: string[];
  provider?: Record<string, unknown>;
  command?: Record<string, unknown>;
  agent?: Record<string, { model?: string; [setting: string]: unknown }>;
}

export interface RetryStatus {
  type: "retry";
  message: string;
  /** When the host will try again. */
  next: number;
  action?: { reason: string };
}

type On<Type, Properties> = { type: Type; properties: { sessionID: string } & Properties };

export type BusEvent =
  | On<"session.status", { status: { type: "busy" | "idle" } | RetryStatus }>
  | On<"session.error", { error?: HostError }>
  | On<"session.updated" | "session.deleted", { info: SessionInfo }>
  | On<"message.updated", { info: Info }>
  | On<"message.part.updated", { part: Part }>
  | On<"message.removed" | "message.part.removed", unknown>
  | On<"permission.asked", { id: string; permission: string; patterns: string[] }>
  | On<"permission.replied", { requestID: string; reply: string }>;
