import { COMMANDS } from "@bursar/client";
import type { Client } from "./api.ts";
import { answerWith, reduceToAnswer, registerCommands } from "./commands.ts";
import type { CompactionOptions } from "./compaction.ts";
import type { BusEvent, Config, Draft, HostModel, Message, UserInfo } from "./host.ts";
import { latestPrompt, ownWords } from "./messages.ts";
import { Plugin } from "./plugin.ts";
import { offerOnly, present } from "./request.ts";
import { ROW_PROMPT } from "./rows.ts";
import { describeTool, tools } from "./tools.ts";

interface InSession {
  sessionID: string;
}

export async function server({ client }: { client: Client }): Promise<object> {
  const plugin = await Plugin.start(client);
  const { parents, children } = plugin;

  /** Contract: never rejects, since a hook that throws fails the user's turn. */
  const guard = async (id: string, work: () => unknown): Promise<void> => {
    try {
      await work();
    } catch (error) {
      await (parents.get(id)?.session.fail(error) ?? plugin.warnOnce(`Carrying on without bursar: ${error}`));
    }
  };
  const guarded =
    <Input extends InSession, Output>(hook: (input: Input, output: Output) => unknown) =>
    (input: Input, output: Output) =>
      guard(input.sessionID, () => hook(input, output));

  return {
    tool: tools(plugin),
    "tool.definition": describeTool,
    dispose: () => plugin.stop(),

    config(config: Config) {
      plugin.config = config;
      registerCommands(config);
    },

    // Fallback: the command is still marked, and is answered when its message arrives.
    "command.execute.before": guarded(
      async (input: InSession & { command: string; arguments: string }, { parts }: { parts: object[] }) => {
        if (!COMMANDS.some(({ name }) => name === input.command)) return;
        const command = { name: input.command, arguments: input.arguments };
        const text = `/${input.command}`;
        parts.splice(0, parts.length, { type: "text", text, synthetic: true, metadata: { bursar: { command } } });
        await parents.get(input.sessionID)?.beforeCommand(command);
      },
    ),

    // Fallback: the parent answers, on the user's model.
    "chat.message": guarded(async ({ sessionID }, draft: Draft) => {
      const child = children.get(sessionID);
      if (child) return child.receive(draft);
      // After a crash the host runs an unfinished subtask again.
      if (ownWords(draft) === ROW_PROMPT) return answerWith(draft, "This hand-over was interrupted.");
      await (await plugin.parent(sessionID))?.receive(draft);
    }),

    // Fallback: the subtask ends at once, as one that was interrupted.
    "tool.execute.before": guarded(
      async (input: InSession & { tool: string; callID: string }, { args }: { args: Record<string, unknown> }) => {
        if (input.tool !== "task" || args.prompt !== ROW_PROMPT) return;
        args.task_id = await parents.get(input.sessionID)?.startSubtask(input.callID);
      },
    ),

    // Fallback: the request goes out with the edits that are stored.
    async "experimental.chat.messages.transform"(_: unknown, { messages }: { messages: Message[] }) {
      const prompt = latestPrompt(messages);
      const id = messages[0]?.info.sessionID;
      if (!id) return;
      const compacting = parents.get(id)?.compaction.isAnnounced;
      if (!compacting && reduceToAnswer(messages)) return;
      await guard(id, async () => {
        const parent = await plugin.parent(id);
        if (compacting) await parent?.compaction.offer(messages, parent.session);
        else if (prompt) await (parent ?? children.get(id))?.beforeRequest(messages, prompt);
      });
      await guard(id, async () => {
        await parents.get(id)?.markEdits(messages);
        if (prompt) offerOnly(parents.get(id)?.bridge.tools ?? children.get(id)?.turn.tools ?? [], prompt);
        present(messages);
      });
    },

    // Fallback: the user's level.
    "chat.params": guarded(
      (input: InSession & { agent: string; model: HostModel; message: UserInfo }, output: { options: object }) => {
        const parent = parents.get(input.sessionID);
        if (input.agent === "compaction") parent?.compaction.announce();
        // Titles and summaries are written by other agents.
        if (input.agent === input.message.agent) {
          return parent?.bridge.applyLevel(output.options, input.model, input.message);
        }
      },
    ),

    // Fallback: the host's own summary.
    "experimental.session.compacting": guarded(async ({ sessionID }, options: CompactionOptions) =>
      (await plugin.parent(sessionID))?.compaction.announce(options),
    ),
    "experimental.compaction.autocontinue": guarded(
      (input: InSession & { overflow: boolean }, output: { enabled: boolean }) => {
        // After an overflow the request is still unanswered.
        if (!input.overflow) output.enabled &&= parents.get(input.sessionID)?.compaction.mayGoOn() ?? true;
      },
    ),
    "experimental.text.complete": guarded(({ sessionID }, answer: { text: string }) =>
      parents.get(sessionID)?.compaction.rewrite(answer),
    ),

    event({ event }: { event: BusEvent }) {
      const id = event.properties?.sessionID;
      return guard(id, async () => {
        parents.get(id)?.observe(event);
        await children.get(id)?.observe(event);
        if (event.type !== "session.deleted" || !event.properties.info.metadata?.bursar) return;
        await plugin.adopt(event.properties.info)?.close(true);
        parents.delete(id);
      });
    },
  };
}

export default { id: "bursar", server };
