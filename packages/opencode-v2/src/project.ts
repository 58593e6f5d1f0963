import { Sidecar } from "@bursar/client";
import type { Api } from "./api.ts";
import type { Bus } from "./bus.ts";
import { Catalogue } from "./catalogue.ts";
import type { Child } from "./child.ts";

/** What the sessions of one folder share. */
export class Project {
  readonly api: Api;
  readonly bus: Bus;
  readonly sidecar = new Sidecar();
  /** The children at work, by their session's id. */
  readonly children = new Map<string, Child>();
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
