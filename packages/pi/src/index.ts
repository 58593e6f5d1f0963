import { COMMANDS, Sidecar } from "@bursar/client";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { LastRequest } from "./failure.ts";
import { Parent } from "./parent.ts";
import { registerRenderers } from "./screen.ts";

/** Outlives a new, resumed or forked session, so that a problem is told once. It starts on first use. */
const sidecar = new Sidecar();

/** Contract: no side effects, since Pi also runs this for every child, which then drops the result. */
export default function bursar(pi: ExtensionAPI): void {
  let parent: Parent | undefined;
  const last = new LastRequest();
  last.watch(pi);
  registerRenderers(pi);

  /** Contract: never throws. After a fault the hook returns nothing, which leaves Pi as it is without bursar. */
  const guarded =
    <Event, Result>(handle: (parent: Parent, event: Event) => Result | Promise<Result>) =>
    async (event: Event): Promise<Result | undefined> => {
      const current = parent;
      try {
        return current && (await handle(current, event));
      } catch (error) {
        await current?.session.fail(error);
        return undefined;
      }
    };

  // Fallback: no tools are offered.
  pi.on("session_start", (_event, context) => {
    parent = new Parent(pi, context, sidecar);
    return parent.session.open();
  });
  // Fallback: the parent answers, on the user's model and level.
  pi.on(
    "before_agent_start",
    guarded((parent, event) => parent.taskStart(event)),
  );
  // Fallback: the parent reads that no child has worked on the task.
  pi.on(
    "message_end",
    guarded((parent, event) => parent.messageEnd(event)),
  );
  // Fallback: the notices appear when the task ends.
  pi.on(
    "before_provider_headers",
    guarded((parent) => parent.screen.release()),
  );
  // Fallback: the next request is unchanged.
  pi.on(
    "turn_end",
    guarded((parent, event) => parent.stepEnd(event)),
  );
  // Fallback: the user sees the provider's error.
  pi.on(
    "agent_before_settle",
    guarded((parent, event) => parent.beforeSettle(event, last)),
  );
  // Fallback: the next prompt ends the task.
  pi.on(
    "agent_settled",
    guarded((parent, event) => parent.taskEnd(event.aborted)),
  );
  // Fallback: Pi writes its own summary.
  pi.on(
    "session_before_compact",
    guarded((parent, event) => parent.beforeCompact(event)),
  );
  // Fallback: the footer follows with the next prompt. The delay lets a change of bursar's own finish first.
  const refresh = guarded((parent) => parent.refresh());
  const refreshSoon = () => void setImmediate(refresh, undefined);
  pi.on("thinking_level_select", refreshSoon);
  pi.on("model_select", refreshSoon);
  pi.on(
    "model_select",
    guarded((parent, event) => parent.host.modelSelected(event)),
  );
  pi.on("session_tree", refreshSoon);
  pi.on("session_compact", refreshSoon);
  // Fallback: the binary exits with Pi.
  pi.on("session_shutdown", async ({ reason }) => {
    const closing = parent;
    parent = undefined;
    await closing?.session.close();
    if (reason === "quit" || reason === "reload") sidecar.close();
  });

  for (const { name, description, completions } of COMMANDS) {
    pi.registerCommand(name, {
      description,
      // A word typed in full is not offered: the open list would swallow the Enter that sends the command.
      getArgumentCompletions: (typed) =>
        completions
          .filter((word) => word !== typed && word.startsWith(typed))
          .map((word) => ({ value: word, label: word })),
      handler: guarded(async ({ session, screen }, args: string) => screen.reply(await session.command(name, args))),
    });
  }
}
