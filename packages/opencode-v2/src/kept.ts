import type { Api, SessionInfo } from "./api.ts";

const KINDS = ["conversation", "choice"] as const;

/** A session's value in the host's own storage, which can be read with the binary dead. A fork gets a copy. */
export class Kept<T extends object> {
  value: T | undefined;
  readonly #api: Api;
  readonly #key: string;

  static async load<T extends object>(api: Api, kind: (typeof KINDS)[number], { id, fork }: SessionInfo) {
    const read = (sessionID: string) => api.storage.get(`${kind}/${sessionID}`) as Promise<T | undefined>;
    const kept = new Kept<T>(api, `${kind}/${id}`, await read(id));
    const inherited = !kept.value && fork && (await read(fork.sessionID));
    if (inherited) await kept.save(inherited);
    return kept;
  }

  static async remove(api: Api, sessionID: string): Promise<void> {
    for (const kind of KINDS) await api.storage.remove(`${kind}/${sessionID}`);
  }

  private constructor(api: Api, key: string, value: T | undefined) {
    this.#api = api;
    this.#key = key;
    this.value = value;
  }

  async save(value: T): Promise<void> {
    await this.#api.storage.set(this.#key, value);
    this.value = value;
  }
}
