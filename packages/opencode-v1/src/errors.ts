import { type ProviderError, retryAfterSeconds } from "@bursar/client";
import type { HostError, RetryStatus } from "./host.ts";

/** The host's own back-off stays under this, so a longer wait is the provider's reset time. */
const MAX_BACKOFF_SECONDS = 60;

/** Neither the user's abort, nor an overflow, after which the host compacts and goes on. */
export function isFinal(error: HostError | undefined): error is HostError {
  return error !== undefined && error.name !== "MessageAbortedError" && error.name !== "ContextOverflowError";
}

/** A usage limit shows only here: the host sleeps until the reset and reports no error. */
export function fromRetry({ message, next, action }: RetryStatus): ProviderError {
  const wait = (next - Date.now()) / 1000;
  return {
    message: action ? `${action.reason}: ${message}` : message,
    retryAfterSeconds: wait > MAX_BACKOFF_SECONDS ? wait : undefined,
  };
}

export function fromError({ name, data }: HostError): ProviderError {
  return {
    message: [data.message ?? name, data.responseBody].filter(Boolean).join("\n"),
    status: data.statusCode,
    retryAfterSeconds: retryAfterSeconds(data.responseHeaders),
  };
}
