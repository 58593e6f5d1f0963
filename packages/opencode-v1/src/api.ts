import type { Message, Part, SessionInfo } from "./host.ts";

type Method = "GET" | "POST" | "PATCH";

/** The transport under the plugin's client. The client itself has no method for several routes, such as parts. */
export interface Client {
  _client: {
    request(options: {
      method: Method;
      url: string;
      body?: unknown;
      headers: Record<string, string>;
    }): Promise<{ data?: unknown; response: Response }>;
  };
}

export class ApiError extends Error {
  readonly status: number;

  constructor(method: Method, route: string, status: number) {
    super(`OpenCode answered ${status} to ${method} ${route}. Run \`bursar doctor\``);
    this.status = status;
  }
}

/** The host's HTTP API, served inside its own process. */
export class Api {
  readonly #client: Client;

  constructor(client: Client) {
    this.#client = client;
  }

  /** Takes no signal: aborting the call that first builds the catalogue breaks the host until it restarts. */
  async call<T>(method: Method, url: string, body?: unknown): Promise<T> {
    const headers = { "content-type": "application/json" };
    const { data, response } = await this.#client._client.request({ method, url, body, headers });
    // Without its ids, the same fault in another session is not news.
    if (!response.ok) throw new ApiError(method, url.replace(/_\w+/g, ""), response.status);
    return data as T;
  }

  session(id: string): Promise<SessionInfo> {
    return this.call("GET", `/session/${id}`);
  }

  abort(id: string): Promise<unknown> {
    return this.call("POST", `/session/${id}/abort`);
  }

  messages(id: string): Promise<Message[]> {
    return this.call("GET", `/session/${id}/message`);
  }

  /** The newest messages, oldest first, reaching back at least to one that `isFarEnough`. */
  async recent(id: string, isFarEnough: (message: Message) => boolean): Promise<Message[]> {
    for (let limit = 2; ; limit *= 4) {
      const messages = await this.call<Message[]>("GET", `/session/${id}/message?limit=${limit}`);
      if (messages.length < limit || messages.some(isFarEnough)) return messages;
    }
  }

  /** Adds the part, or replaces the one with its id. */
  savePart(part: Part): Promise<unknown> {
    return this.call("PATCH", `/session/${part.sessionID}/message/${part.messageID}/part/${part.id}`, part);
  }
}
