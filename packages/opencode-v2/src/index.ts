import { COMMANDS, TOOLS } from "@bursar/client";
import type { Api, Hooks, InSession, ModelRequest } from "./api.ts";
import { Bus } from "./bus.ts";
import type { Parent } from "./parent.ts";
import { Project } from "./project.ts";
import { printWarnings } from "./run-warnings.ts";
import { Sessions } from "./sessions.ts";

/** The host calls this once for each project folder. */
async function setup(api: Api): Promise<() => Promise<void>> {
  const project = new Project(api, await Bus.open(api));
  const sessions = new Sessions(project);

  /** Contract: never throws, since the host would lose the prompt or fail the turn. */
  const forParent =
    <Event extends InSession>(handle: (parent: Parent, event: Event) => Promise<void>) =>
    async (event: Event): Promise<void> => {
      const parent = await sessions.parent(event.sessionID);
      if (parent) await handle(parent, event).catch((error) => parent.session.fail(error));
    };

  /** Tools are registered for the whole project, so each request loses those that its session is not offered. */
  const withTools =
    <Event extends ModelRequest>(handle: (event: Event) => Promise<void>) =>
    async (event: Event): Promise<void> => {
      await handle(event);
      const parent = await sessions.toolOwner(event.sessionID);
      for (const { name } of TOOLS) if (!parent?.host.tools.includes(name)) delete event.tools[name];
    };

  const request = forParent((parent, event: ModelRequest) => parent.request(event));
  const retry = forParent((parent, event: Hooks["retry"]) => parent.retry(event));
  const hook = api.session.hook;
  await Promise.all([
    // Fallback: the parent answers, on the user's model and level.
    hook(
      "prompt",
      forParent((parent, event) => parent.prompt(event)),
    ),
    // Fallback: the request has the changes that were saved, and no new ones.
    hook(
      "context",
      withTools((event) => project.children.get(event.sessionID)?.beforeRequest(event) ?? request(event)),
    ),
    // Fallback: the same, for a side question.
    hook("generate", withTools(forParent((parent, event) => parent.show(event)))),
    // Fallback: the host summarises the pruned conversation.
    hook("compaction", withTools(forParent((parent, event) => parent.compaction(event)))),
    // Fallback: the host's own decision stands.
    hook("retry", (event) => project.children.get(event.sessionID)?.beforeRetry(event) ?? retry(event)),
    // Fallback: the turn ends.
    hook(
      "experimental.idle",
      forParent((parent) => parent.idle()),
    ),
  ]);

  await printWarnings(api);

  await api.tool.transform((tools) => {
    for (const { name, description, parameters } of TOOLS) {
      tools.add({
        name,
        description,
        input: parameters,
        options: { codemode: false },
        async execute(input, { sessionID, signal }) {
          const parent = await sessions.toolOwner(sessionID);
          const result = await parent?.tool(name, input, signal);
          // The host makes what a tool throws its failed result.
          if (!result || result.isError) throw new Error(result?.text ?? `${name} is not available here.`);
          return { content: result.text };
        },
      });
    }
  });

  await api.command.transform((commands) => {
    for (const { name, description } of COMMANDS) {
      commands.add({
        name,
        description,
        execute: forParent((parent, { prompt }) => parent.command(name, prompt.text)),
      });
    }
  });

  return () => sessions.close();
}

export default { id: "bursar", setup };
