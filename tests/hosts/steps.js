// Prompts, replies and checks that many scenarios share.

import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { MODELS } from "./models.js";

export const EASY = "Fix the typo in the README title";
export const ORDINARY = "Add a --verbose flag to the export command and cover it with a test";
export const HARD =
  "There is a race condition between the cache and the job queue that sometimes deadlocks the workers in production. " +
  "Find the root cause and redesign the locking so that it cannot happen.";
export const ALSO_HARD =
  "Now design a zero-downtime migration of the payments schema across all services, with a security review of the " +
  "concurrent writes, and find the root cause of the intermittent data corruption.";

export const FAILING_TEST = "sh run-tests.sh";
export const NETWORK_ERROR = "sh fetch-deps.sh";

export const OUT_OF_QUOTA = {
  status: 429,
  error: { type: "usage_limit_reached", message: "Monthly usage limit reached: the usage limit has been reached" },
};

/** A reply that never comes. */
export const silence = () => new Promise(() => {});

export async function until(check) {
  for (const start = Date.now(); !(await check()); await delay(50)) assert.ok(Date.now() - start < 60_000, `${check}`);
}

/** Only a parent is offered the tools that start children. */
export const isParent = (request) => request.tools.includes("jev_escalate");
export const isChild = (request) => request.tools.length > 0 && !isParent(request);
/** The host asks for its own summary. OpenCode V2 also calls a checkpoint a summary when it shows one to the model. */
export function isSummary({ messages }) {
  const { text, resultOf } = messages.at(-1);
  return !resultOf && /summar/i.test(text.replace(/<conversation-checkpoint>.*<\/conversation-checkpoint>/s, ""));
}
/** OpenCode V2 accepts no summary without one of its own headings. */
export const summaryOf = (text) => ({ text: `## Objective\n${text}` });

export const modelsOf = (requests) => requests.map((request) => request.model);
export const levelsOf = (requests) => requests.map((request) => request.level);
export const count = (texts, pattern) => texts.filter((text) => pattern.test(text)).length;
export const handlesIn = (request) => [...request.text.matchAll(/jev_recall ([a-z0-9]{8})\b/g)].map(([, id]) => id);

/** About 12 kB that no other `name` shares. */
export function logOf(name, lines = 200) {
  const line = (_, index) =>
    `${name} worker ${index} handled request ${(index * 7919) % 1000} for shard ${name}-${index} ok`;
  return Array.from({ length: lines }, line).join("\n");
}

/** One task in which `model` reads `files` new logs, a request for each. */
export async function readLogs({ session, provider, sandbox, tools }, model, label, files) {
  const names = Array.from({ length: files }, (_, index) => `${label}${index}`);
  for (const name of names) sandbox.write(`${name}.log`, logOf(name));
  const replies = names.map((name) => ({ calls: [tools.shell(`cat ${name}.log`)] }));
  provider.script((request) => request.model === model && !isSummary(request), ...replies, { text: `Read ${label}.` });
  assert.equal(await session.prompt(`Show me the next logs, batch ${label}`), `Read ${label}.`);
}

/** Opens a session and reads 360 kB of output into its window of 240 kB. */
export async function outgrowWindow(scene) {
  const session = await scene.open({ model: "mock/small", keepRecent: 10 });
  scene.provider.always(isSummary, summaryOf("They read logs."));
  await readLogs({ ...scene, session }, "small", "long", 30);
  assert.deepEqual(scene.provider.to(isSummary), []);
  return session;
}

/** The requests that do not begin with the whole of the one before. */
export function cacheBreaks(requests) {
  return requests.filter((request, index) => index > 0 && !request.extends(requests[index - 1]));
}

/** The decisions that `bursar log` prints. */
export function decisionsOf(sandbox) {
  return sandbox.bursar("log").split("\n").filter(Boolean).map(JSON.parse);
}

/** What the provider would bill for the requests that it answered. */
export function usdOf(requests) {
  const bill = ({ model, usage: { prompt, cached, output } }) => {
    const { price } = MODELS.find(({ name }) => name === model);
    return ((prompt - cached) * price.input + cached * price.cacheRead + output * price.output) / 1e6;
  };
  return requests.filter((request) => request.usage).reduce((sum, request) => sum + bill(request), 0);
}

/** Reads logs until a request shows one of them pruned. Returns that result, and the same as the model first saw it. */
export async function readUntilPruned(scene, model, label = "batch") {
  const { provider } = scene;
  const known = new Set(provider.requests.flatMap(handlesIn));
  const findMarked = () =>
    provider.requests.at(-1)?.messages.find((one) => one.resultOf && handlesIn(one).some((id) => !known.has(id)));
  for (let batch = 0; !findMarked(); batch++) {
    assert.ok(batch < 8, "nothing was pruned");
    await readLogs(scene, model, `${label}${batch}-`, 6);
  }
  const marked = findMarked();
  const messages = provider.requests.flatMap((request) => request.messages);
  return { handle: handlesIn(marked)[0], original: messages.find((one) => one.resultOf === marked.resultOf).text };
}

/** What the parent gets from `jev_recall`. */
export async function recall({ session, provider }, input) {
  provider.script(isParent, { calls: [["jev_recall", input]] });
  await session.prompt("Show me that log again");
  return provider.requests.at(-1).results.at(-1);
}
