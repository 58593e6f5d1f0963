import { Sidecar } from "@bursar/client";
import type { Api } from "./api.ts";
import type { Bus } from "./bus.ts";
import { Catalogue } from "./catalogue.ts";
import type { Child } from "./child.ts";

const CHILDREN: unique symbol = Symbol.for("bursar.children");
const shared = globalThis as { [CHILDREN]?: Map<string, Child> };
// After a reload a child's hooks go to a new copy of the plugin, while the old copy still holds its caps.
const children = shared[CHILDREN] ?? new Map<string, Child>();
shared[CHILDREN] = children;

/** What the sessions of one folder share. */
export class Project {
  readonly api: Api;
  readonly bus: Bus;
  readonly sidecar = new Sidecar();
  /** All the children at work in this process, by their session's id. */
  readonly children = children;
  #catalogue: Catalogue | undefined;

  constructor(api: Api, bus: Bus) {
    this.api = api;
    this.bus = bus;
  }

  async catalogue(): Promise<Catalogue> {
    this.#catalogue ??= await Catalogue.load(this.api);
    return this.#catalogue;
  }

  catalogueChanged(): void {
    this.#catalogue = undefined;
  }
}
