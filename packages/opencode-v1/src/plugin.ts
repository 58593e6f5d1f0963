import { Sidecar } from "@bursar/client";
import { Api, type Client } from "./api.ts";
import { Catalogue } from "./catalogue.ts";
import type { Child } from "./child.ts";
import type { Agent, Config, SessionInfo } from "./host.ts";
import { Notices } from "./notices.ts";
import { Parent } from "./parent.ts";
import { type Remembered, readRemembered } from "./remembered.ts";
import { IS_RUN } from "./run.ts";

/** What the sessions of one project share. The host makes a new one when settings or credentials change. */
export class Plugin {
  readonly api: Api;
  readonly notices: Notices;
  readonly remembered: Remembered;
  readonly sidecar = new Sidecar();
  readonly parents = new Map<string, Parent>();
  /** bursar's own children, while they run. */
  readonly children = new Map<string, Child>();
  config: Config = {};
  /** The host's own subagents, and children between runs. */
  readonly #others = new Set<string>();
  #catalogue: Catalogue | undefined;
  #agents: Agent[] | undefined;

  /** Contract: calls nothing in the host, which waits for this before it serves any call. */
  static async start(client: Client): Promise<Plugin> {
    return new Plugin(new Api(client), await readRemembered());
  }

  private constructor(api: Api, remembered: Remembered) {
    this.api = api;
    this.notices = new Notices(api);
    this.remembered = remembered;
  }

  async catalogue(): Promise<Catalogue> {
    const loaded = this.#catalogue ?? (await Catalogue.load(this.api));
    this.#catalogue ??= loaded;
    return this.#catalogue;
  }

  async agent(name: string | undefined): Promise<Agent | undefined> {
    this.#agents ??= await this.api.call<Agent[]>("GET", "/agent");
    return this.#agents.find((agent) => agent.name === name);
  }

  /** Nothing for a session that has a parent of its own. */
  async parent(id: string): Promise<Parent | undefined> {
    if (this.children.has(id) || this.#others.has(id)) return undefined;
    return this.parents.get(id) ?? this.adopt(await this.api.session(id));
  }

  adopt(info: SessionInfo): Parent | undefined {
    if (info.parentID) this.#others.add(info.id);
    else if (!this.parents.has(info.id)) this.parents.set(info.id, new Parent(this, info));
    return this.parents.get(info.id);
  }

  async warnOnce(text: string): Promise<void> {
    // With the host's own calls failing too, there is nobody left to tell.
    if (this.sidecar.isNews(text)) await this.notices.show(text, true).catch(() => {});
  }

  async stop(): Promise<void> {
    const parents = [...this.parents.values()];
    await Promise.all(parents.map((parent) => parent.close()));
    this.sidecar.close();
    // `opencode run` would count an error that a fall-back has made good, and take a turn given up for a success.
    const failedOver = parents.find((parent) => parent.failedOver);
    if (IS_RUN && failedOver) process.exitCode = failedOver.answered ? 0 : 1;
  }
}
