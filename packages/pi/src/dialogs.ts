import type { AgentSession, ExtensionUIContext } from "@earendil-works/pi-coding-agent";

let openDialog: Promise<unknown> = Promise.resolve();

/**
 * Lets a child's extensions ask the user about its tool calls, one question at a time. The rest of the screen stays
 * the parent's, and so do questions such as what to do next.
 */
export function dialogsOf(parent: ExtensionUIContext, child: AgentSession, stop: AbortSignal): ExtensionUIContext {
  const silent = child.extensionRunner.getUIContext();
  const ask = <T>(question: (ui: ExtensionUIContext) => Promise<T>): Promise<T> => {
    if (child.agent.state.pendingToolCalls.size === 0) return question(silent);
    const answer = openDialog.then(() => question(stop.aborted ? silent : parent));
    openDialog = answer.catch(() => {});
    return answer;
  };
  const until = (options?: { signal?: AbortSignal }) => ({
    ...options,
    signal: AbortSignal.any([stop, options?.signal ?? stop]),
  });
  return {
    ...silent,
    select: (title, choices, options) => ask((ui) => ui.select(title, choices, until(options))),
    confirm: (title, message, options) => ask((ui) => ui.confirm(title, message, until(options))),
    input: (title, placeholder, options) => ask((ui) => ui.input(title, placeholder, until(options))),
    editor: (title, prefill) => ask((ui) => ui.editor(title, prefill)),
    custom: (factory, options) => ask((ui) => ui.custom(factory, options)),
  };
}
