import { createHash } from "node:crypto";

/** A picture costs about this much, whatever its size in bytes. */
const IMAGE_TOKENS = 1000;
const BASE64 = /[A-Za-z0-9+/]{4000}[A-Za-z0-9+/]*/g;

export function textOf(content) {
  if (typeof content === "string") return content;
  return (content ?? []).flatMap((part) => part.text ?? []).join("\n");
}

/**
 * For each block of a prompt, the hash and the token count of everything up to its end.
 * Cache marks move from request to request and are no part of the prompt.
 */
export function prefixesOf(blocks) {
  const hash = createHash("sha256");
  let tokens = 0;
  return blocks.map((block) => {
    const json = JSON.stringify(block ?? null, (key, value) => (key === "cache_control" ? undefined : value));
    tokens += Math.ceil(Buffer.byteLength(json.replace(BASE64, "....".repeat(IMAGE_TOKENS))) / 4);
    return { hash: hash.update(json).copy().digest("hex"), tokens };
  });
}
