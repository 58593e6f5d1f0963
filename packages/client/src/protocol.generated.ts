// Generated from crates/protocol by `UPDATE=1 cargo test -p bursar-protocol`.

export const PROTOCOL_VERSION = 2 as const;

export const RECALL_TOOL = "jev_recall" as const;

export const TOOLS = [
  {
    "name": "jev_escalate",
    "description": "Hand a hard task to a stronger, costlier model, which sees this conversation, works with your tools and reports back. Use it when you are stuck or the task needs deep reasoning.",
    "parameters": {
      "type": "object",
      "properties": {
        "task": {
          "type": "string",
          "description": "What the stronger model should do"
        }
      },
      "required": [
        "task"
      ]
    }
  },
  {
    "name": "jev_parallel",
    "description": "Hand one independent, mechanical subtask to a cheap model, which sees this conversation and reports back. Several calls in one message run at once: give them different files.",
    "parameters": {
      "type": "object",
      "properties": {
        "task": {
          "type": "string",
          "description": "The subtask, complete in itself"
        }
      },
      "required": [
        "task"
      ]
    }
  },
  {
    "name": "jev_recall",
    "description": "Read earlier tool output that was set aside, exactly as it was. Give the handle from the output's [set aside: ...] marker, or a query to search all of it.",
    "parameters": {
      "type": "object",
      "properties": {
        "handle": {
          "type": "string",
          "description": "The 8 characters in the marker"
        },
        "lines": {
          "type": "string",
          "description": "A range from a marker: 40-120"
        },
        "query": {
          "type": "string",
          "description": "Words to search for, in place of a handle"
        },
        "page": {
          "type": "integer",
          "description": "For long results; from 1"
        }
      }
    }
  }
] as const;

export const COMMANDS = [
  {
    "name": "bursar",
    "description": "Show or change what bursar does in this session",
    "completions": [
      "status",
      "explain",
      "on",
      "off",
      "quota",
      "exhausted",
      "reset",
      "report",
      "log",
      "test",
      "set",
      "help"
    ]
  },
  {
    "name": "jev-status",
    "description": "Show the judge, the parent model, the tiers and the level",
    "completions": []
  },
  {
    "name": "jev-explain",
    "description": "Explain bursar's latest decisions",
    "completions": []
  },
  {
    "name": "jev-on",
    "description": "Switch escalation on for this session",
    "completions": []
  },
  {
    "name": "jev-off",
    "description": "Switch escalation off for this session",
    "completions": []
  },
  {
    "name": "jev-quota",
    "description": "List the models that are out of quota",
    "completions": []
  },
  {
    "name": "jev-exhausted",
    "description": "Mark a tier or model as out of quota: <tier|provider/model> [hours]",
    "completions": []
  },
  {
    "name": "jev-reset",
    "description": "Clear quota marks: [tier|provider/model]",
    "completions": []
  },
  {
    "name": "thinking-router",
    "description": "Switch the routing of the thinking level on or off, or inspect it",
    "completions": [
      "on",
      "off",
      "status",
      "test",
      "set",
      "log",
      "help"
    ]
  }
] as const;

/**
 * A line from the binary. The first is always `hello`.
 */
export type Output = { "type": "hello", protocol: number, version: string, } | { "type": "response", id: number, effects: Array<Effect>, } | { "type": "waiting", id: number, ms: number, } | { "type": "question", id: number, number: number, question: HostQuestion, } | { "type": "notOpen", id: number, } | { "type": "failure", id: number, problem: string, };

/**
 * A line from the adapter. The requests of one session are answered in order.
 */
export type Request = { id: number,
/**
 * The host's id for the parent session, also when a child is the cause.
 */
session: string, sync?: Sync, host?: HostState,
/**
 * The models that the user can reach; sent with `open` and when they change.
 */
catalogue?: Array<Model>, event: HostEvent,
/**
 * The sync goes on in the session's next request. Until its last part, it is only read, and the event is ignored.
 */
more?: boolean, };

/**
 * A line from the adapter about a request that is under way. It jumps the queue and gets no answer.
 */
export type Aside = { "type": "cancel", session: string, request: number, } | { "type": "answer", session: string, number: number, answer: HostAnswer, };

/**
 * What the binary asks of the host while it works on a request.
 */
export type HostQuestion = { "type": "jevModels" } | { "type": "jev", request: unknown, };

export type HostAnswer = { "type": "value", value: unknown, } | { "type": "error", message: string, } | { "type": "unsupported" };

/**
 * What has happened to a conversation since the last request.
 */
export type Sync = {
/**
 * The child run that the entries belong to; absent for the parent.
 */
run?: number,
/**
 * The entries start the conversation afresh, as after a rewind.
 */
reset: boolean,
/**
 * Finished entries in the host's own form.
 */
entries: unknown[],
/**
 * Replacements that the adapter applies to each request, where the host's entries do not record them.
 */
shown?: Array<Replacement>,
/**
 * In the same way, the replies whose thinking it leaves out.
 */
droppedThinking?: Array<string>, };

export type Replacement = {
/**
 * The id of a tool call's event.
 */
id: string, text: string,
/**
 * What stands in for the call's arguments, if they do not stay.
 */
input?: Record<string, unknown>, };

/**
 * What the parent's next request would use.
 */
export type HostState = {
/**
 * `provider/model`.
 */
model: string,
/**
 * The host's name for the thinking level; absent for the model's default.
 */
level?: string,
/**
 * The level that the host itself gave this model on a switch to it. Any other named one is the user's pick.
 */
presetLevel?: string,
/**
 * The context size at which the host compacts by itself; absent where it never does.
 */
compactsAt?: number,
/**
 * The parent may call `jev_recall`. Without it nothing is set aside.
 */
canRecall: boolean,
/**
 * The adapter can take signed thinking out of later requests.
 */
canDropThinking: boolean, };

export type HostEvent = { "type": "open" } & Opening | { "type": "prompt", text: string, } | { "type": "earlyPrompt", text: string, } | { "type": "stepEnd",
/**
 * Another request follows in this task.
 */
continues: boolean, } | { "type": "providerError" } & ProviderError | { "type": "taskEnd", aborted: boolean, } | { "type": "hostCompaction",
/**
 * The first entry that the host keeps as it is; absent where the checkpoint replaces everything.
 */
keepFrom?: string,
/**
 * What the user asked the summary to attend to.
 */
instructions?: string, } | { "type": "tool", name: string, input: unknown, } | { "type": "command", name: string, arguments: string, } | { "type": "childStep", run: number, } | { "type": "childRetry", run: number, error: ProviderError, } | { "type": "childEnd", run: number, end: ChildEnd, } | { "type": "refresh" } | { "type": "close",
/**
 * The host has deleted the session, so its archive goes too.
 */
deleted: boolean, };

export type Opening = { format: Format,
/**
 * The project's folder.
 */
directory: string,
/**
 * The host keeps this session. If not, nothing of it is left on disk.
 */
saved: boolean,
/**
 * The session's own file, where it has one. The archive lives as long as that does.
 */
file?: string,
/**
 * The id or file of the session that this one is a fork of.
 */
forkedFrom?: string,
/**
 * A flag or the user chose the model, so the session stays on it.
 */
modelChosen: boolean,
/**
 * A flag or the user chose the thinking level, so it holds for the first task.
 */
levelChosen: boolean, };

/**
 * Whose entries a session has.
 */
export type Format = "pi" | "opencode-v1" | "opencode-v2";

export type ProviderError = {
/**
 * All that the host says about it: its own type or reason, the message and the body.
 */
message: string, status?: number, retryAfterSeconds?: number, };

export type ChildEnd = {
/**
 * What `startChild.resume` must name to resume this child.
 */
child?: string, outcome: ChildOutcome, error?: ProviderError,
/**
 * Calls that were refused because nobody could be asked for permission.
 */
blocked?: Array<string>, };

export type ChildOutcome = "finished" | "failed" | "aborted" | "timedOut" | "stopped" | "lost";

export type Effect = { "type": "ready",
/**
 * The tools to offer; they stay fixed for the session.
 */
tools: Array<string>,
/**
 * How long an answer may take before the binary counts as hung.
 */
deadlineMs: number,
/**
 * A private folder for this session's children and adapter state. It goes when the archive goes.
 */
folder: string | null, } | { "type": "notice", text: string, warning: boolean, } | { "type": "status", text: string, } | { "type": "reply", text: string, } | { "type": "setModel", model: string, } | { "type": "setLevel", level: string | null, } | { "type": "onFailure", effects: Array<Effect>, } | { "type": "replace", outputs: Array<Replacement>, } | { "type": "dropThinking", ids: Array<string>, } | { "type": "checkpoint", text: string, } | { "type": "retry" } | { "type": "giveUp" } | { "type": "startChild" } & ChildStart | { "type": "stopChild", run: number, } | { "type": "wait" } | { "type": "message", text: string, } | { "type": "toolResult", text: string, isError: boolean, };

export type ChildStart = { run: number,
/**
 * The child to prompt again; `null` for a new one.
 */
resume: string | null, model: string, level: string | null,
/**
 * A few words for the host to show; none of them the user's.
 */
label: string,
/**
 * The hand-over and the task. It is data: the host must expand nothing in it.
 */
prompt: string, idleSeconds: number, };

export type Model = {
/**
 * `provider/model`.
 */
id: string,
/**
 * Context window in tokens.
 */
window: number, price: Price,
/**
 * Prices for the whole request once its prompt passes a size.
 */
longPromptPrices: Array<LongPromptPrice>,
/**
 * The host's names for the thinking levels that the model has, lowest first.
 */
levels: Array<string>,
/**
 * A level change travels inside the conversation, so the cache survives it.
 */
inBandEffort: boolean,
/**
 * The host asks the provider to drop signed thinking whose prefix has changed.
 */
dropsStaleThinking: boolean,
/**
 * The cache hits only at marked points, so an edit loses every cached message.
 */
breakpointCache: boolean,
/**
 * How long an unused cache entry lives, where the host knows.
 */
cacheSeconds: number | null, };

/**
 * USD per million tokens. All zero means that the model has no known price.
 */
export type Price = { input: number, output: number, cacheRead: number, cacheWrite: number, };

export type LongPromptPrice = {
/**
 * Prompt tokens above which `price` applies.
 */
above: number, price: Price, };
