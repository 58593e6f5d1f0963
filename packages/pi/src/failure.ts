import { type ProviderError, retryAfterSeconds } from "@bursar/client";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** How a session's latest request ended. Pi gives the status, the headers and the text in different events. */
export class LastRequest {
  reply: { entryId: string; message: AssistantMessage } | undefined;
  #response: { status: number; headers: Record<string, string> } | undefined;

  watch(pi: ExtensionAPI): void {
    pi.on("turn_start", () => {
      this.#response = undefined;
    });
    pi.on("after_provider_response", (event) => {
      this.#response = event;
    });
    pi.on("turn_end", ({ message, messageEntryId }) => {
      if (message.role === "assistant") this.reply = { entryId: messageEntryId, message };
    });
  }

  get error(): ProviderError | undefined {
    if (this.reply?.message.stopReason !== "error") return undefined;
    return {
      message: this.reply.message.errorMessage ?? "",
      status: this.#response?.status,
      retryAfterSeconds: retryAfterSeconds(this.#response?.headers),
    };
  }
}
