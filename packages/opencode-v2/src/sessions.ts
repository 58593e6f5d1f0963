import type { BusEvent } from "./api.ts";
import { CATALOGUE_EVENTS } from "./catalogue.ts";
import { CHILD_EVENTS } from "./child.ts";
import { HISTORY_EVENTS } from "./history.ts";
import { Kept } from "./kept.ts";
import { PARENT_EVENTS, Parent } from "./parent.ts";
import type { Project } from "./project.ts";
import { withdrawWarning } from "./run-warnings.ts";

const LEAVING_EVENTS = ["session.deleted", "session.moved"];

/** The sessions of one folder that a hook has named. */
export class Sessions {
  readonly #project: Project;
  /** A session that another one started has no `Parent`. */
  readonly #loading = new Map<string, Promise<Parent | undefined>>();
  readonly #parents = new Map<string, Parent>();

  constructor(project: Project) {
    this.#project = project;
    const types = [CATALOGUE_EVENTS, CHILD_EVENTS, HISTORY_EVENTS, PARENT_EVENTS, LEAVING_EVENTS].flat();
    void project.bus.listen(types, (event) => this.#observe(event));
  }

  /** Contract: never rejects. A session that cannot be read is left alone until its next hook. */
  parent(sessionID: string): Promise<Parent | undefined> {
    const loading =
      this.#loading.get(sessionID) ?? this.#load(sessionID).catch(() => void this.#loading.delete(sessionID));
    this.#loading.set(sessionID, loading);
    return loading;
  }

  /** The parent whose tools a session is offered: itself, or the one that it works for. */
  async toolOwner(sessionID: string): Promise<Parent | undefined> {
    return this.#project.children.get(sessionID)?.parent ?? this.parent(sessionID);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#parents.values()].map((parent) => parent.close()));
    this.#project.bus.close();
    this.#project.sidecar.close();
  }

  async #load(sessionID: string): Promise<Parent | undefined> {
    const info = await this.#project.api.session.get({ sessionID });
    if (info.parentID) return undefined;
    const parent = await Parent.load(this.#project, info);
    this.#parents.set(sessionID, parent);
    return parent;
  }

  #observe(event: BusEvent): void {
    const { sessionID } = event.data;
    if (CATALOGUE_EVENTS.includes(event.type)) this.#project.catalogueChanged();
    withdrawWarning(this.#project.api, event);
    const child = this.#project.children.get(sessionID);
    if (child?.project === this.#project) child.observe(event);
    this.#parents.get(sessionID)?.observe(event);
    if (LEAVING_EVENTS.includes(event.type)) this.#leave(sessionID, event.type === "session.deleted").catch(() => {});
  }

  async #leave(sessionID: string, deleted: boolean): Promise<void> {
    const known = this.#parents.get(sessionID);
    this.#parents.delete(sessionID);
    this.#loading.delete(sessionID);
    const parent = known ?? (await Parent.load(this.#project, { id: sessionID }));
    await parent.close(deleted);
    if (deleted) await Kept.remove(this.#project.api, sessionID);
  }
}
