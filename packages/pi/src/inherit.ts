// What a child takes over from its parent. Pi's defaults would give it every tool and an untrusted project's code.

import { COMMANDS, RECALL_TOOL, STARTING_TOOLS } from "@bursar/client";
import {
  type CreateAgentSessionOptions,
  DefaultResourceLoader,
  type ExtensionAPI,
  type ExtensionContext,
  type ExtensionFactory,
  getAgentDir,
  type LoadExtensionsResult,
  parseArgs,
  type SessionManager,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { KEY } from "./screen.ts";

const READING_TOOLS = ["read", "grep", "find", "ls"];
const OWN_COMMAND = COMMANDS[0].name;

const flags = () => parseArgs(process.argv.slice(2));

/** Whether `-e` loaded anything but bursar. It may be a permission gate, and Pi hands those on to nobody. */
export function hasForeignExtension(pi: ExtensionAPI): boolean {
  const given = (flags().extensions ?? []).filter((source) => !source.startsWith("builtin:"));
  const own = pi.getCommands().find((command) => command.name === OWN_COMMAND);
  return given.length > (own?.sourceInfo.scope === "temporary" ? 1 : 0);
}

/** `extension` is bursar's part in the child. It hears each event before the user's extensions do. */
export async function childOptions(
  pi: ExtensionAPI,
  context: ExtensionContext,
  extension: ExtensionFactory,
): Promise<CreateAgentSessionOptions> {
  const { cwd } = context;
  const agentDir = getAgentDir();
  const { unknownFlags, extensions, noExtensions, skills, noSkills, noContextFiles, ...given } = flags();
  const settingsManager = SettingsManager.create(cwd, agentDir, { projectTrusted: context.isProjectTrusted() });
  // A private field. It holds a key given by flag and the providers that extensions have registered.
  const modelRuntime: CreateAgentSessionOptions["modelRuntime"] = Reflect.get(context.modelRegistry, "runtime");
  const resourceLoader = new DefaultResourceLoader({
    cwd,
    agentDir,
    settingsManager,
    noExtensions,
    noSkills,
    noContextFiles,
    noThemes: true,
    additionalExtensionPaths: extensions?.filter((source) => !source.startsWith("builtin:")),
    additionalSkillPaths: skills,
    systemPrompt: given.systemPrompt,
    appendSystemPrompt: given.appendSystemPrompt,
    packageCommandOutput: "capture",
    extensionFactories: [extension],
    extensionsOverride(loaded) {
      if (loaded.errors[0]) throw new Error(`${loaded.errors[0].path} did not load: ${loaded.errors[0].error}`);
      if (modelRuntime) keepParentProviders(loaded);
      passFlags(loaded, unknownFlags);
      const own = loaded.extensions.filter((one) => one.tools.has(RECALL_TOOL));
      const others = loaded.extensions.filter((one) => !own.includes(one) && !one.commands.has(OWN_COMMAND));
      return { ...loaded, extensions: [...own, ...others] };
    },
  });
  await resourceLoader.reload();
  const readOnly = hasForeignExtension(pi);
  const isAllowed = (name: string) =>
    readOnly ? READING_TOOLS.includes(name) : name !== RECALL_TOOL && !STARTING_TOOLS.includes(name);
  const tools = [...pi.getActiveTools().filter(isAllowed), RECALL_TOOL];
  return { cwd, settingsManager, resourceLoader, modelRuntime, tools };
}

/** A provider registered again by the child would die with the child. */
function keepParentProviders({ runtime }: LoadExtensionsResult): void {
  runtime.pendingProviderRegistrations = [];
  runtime.pendingNativeProviderRegistrations = [];
  runtime.pendingVirtualModelRegistrations = [];
}

function passFlags({ extensions, runtime }: LoadExtensionsResult, given: Map<string, boolean | string>): void {
  for (const [name, { type }] of extensions.flatMap((extension) => [...extension.flags])) {
    const value = given.get(name);
    if (value !== undefined) runtime.flagValues.set(name, type === "boolean" || value);
  }
}

/** Extensions keep their state, such as a plan mode, in custom entries and restore it when a session starts. */
export function copyExtensionState(parent: ExtensionContext, child: SessionManager): void {
  const copiedUntil = child.getBranch().findLast((entry) => entry.type === "custom" && entry.customType === KEY);
  const branch = parent.sessionManager.getBranch();
  const from = branch.findIndex(({ id }) => copiedUntil?.type === "custom" && id === copiedUntil.data) + 1;
  for (const entry of branch.slice(from)) {
    if (entry.type === "custom" && entry.customType !== KEY) child.appendCustomEntry(entry.customType, entry.data);
  }
  child.appendCustomEntry(KEY, branch.at(-1)?.id);
}
