// A scripted judge on loopback. It speaks System One, and the log-probability APIs with their servers' quirks.

import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { json } from "node:stream/consumers";

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const VERDICT_IDS = { " yes": 1, " no": 2 };

/** Every label gets the rest of the probability in equal parts. */
export function favour(label, labels, share = 0.85) {
  return Object.fromEntries(labels.map((one) => [one, one === label ? share : (1 - share) / (labels.length - 1)]));
}

export class JudgeServer {
  /** Each has `path`, `headers`, `body` and `text`. */
  requests = [];
  connections = 0;
  /** The label to favour among `labels`, or their probabilities. */
  choose = (labels, _state) => labels[0];
  /** The probability that an old call's output is needed. */
  needs = (_call) => 0.5;
  /** May return `{ status, headers, body }`, or "hang" to send headers and then nothing. `usual()` is the body. */
  interfere = (_request, _usual) => undefined;
  loadedModel = "Jev-Style-Qwen3.5-2B-Decision-Q4_K_M.gguf";
  #pieces = ["", ...Object.keys(VERDICT_IDS)];
  #server;

  /** It stops with the test. `tls` has a `key` and a `cert`. */
  static async start(context, tls) {
    const judge = new JudgeServer();
    judge.#server = tls ? createSecureServer(tls) : createServer();
    judge.#server.on("request", (request, response) => judge.#serve(request, response));
    judge.#server.on("connection", () => judge.connections++);
    await once(judge.#server.listen(0, "127.0.0.1"), "listening");
    judge.url = `${tls ? "https" : "http"}://127.0.0.1:${judge.#server.address().port}`;
    context.after(() => judge.stop());
    return judge;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async received(count) {
    while (this.requests.length < count) await once(this.#server, "recorded");
  }

  /** The pieces that these token ids stand for. */
  detokenize(ids) {
    return ids.map((id) => this.#pieces[id]);
  }

  async #serve(incoming, response) {
    const body = incoming.method === "POST" ? await json(incoming) : {};
    const { url: path, headers } = incoming;
    const request = { path, headers, body, text: JSON.stringify(body) };
    this.requests.push(request);
    this.#server.emit("recorded");
    const usual = () => this.#answer(path.split("?")[0], body);
    const reply = (await this.interfere(request, usual)) ?? { body: usual() };
    if (reply !== "hang" && !reply.body) Object.assign(reply, { status: reply.status ?? 404, body: "" });
    response.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers });
    if (reply === "hang") response.flushHeaders();
    else response.end(typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body));
  }

  #answer(path, body) {
    if (/\/(systemone|decisions)$/.test(path)) return this.#systemOne(body);
    if (path === "/v1/chat/completions") return this.#chat(body);
    if (path === "/api/generate") return this.#ollama(body);
    if (path === "/v1/models") return { data: [{ id: this.loadedModel }] };
    if (path === "/tokenize") return { tokens: [VERDICT_IDS[body.content] ?? this.#pieces.push(body.content) - 1] };
    if (path === "/completion") return this.#verdict(body);
  }

  #probabilities(labels, state) {
    const choice = this.choose(labels, state);
    return typeof choice === "string" ? favour(choice, labels) : choice;
  }

  #needed(question, state) {
    return this.needs(state.old_calls.find(({ id }) => question.includes(` ${id} `)));
  }

  #systemOne({ state: sent, questions }) {
    const state = typeof sent === "string" ? JSON.parse(sent) : sent;
    const answers = Object.entries(questions).map(([id, { type, instructions, criteria }]) => {
      if (type === "noul") return [id, { type, noul: this.#needed(instructions, state) }];
      const probabilities = this.#probabilities(Object.keys(criteria), state);
      const [choice] = Object.entries(probabilities).sort((a, b) => b[1] - a[1])[0];
      return [id, { type, choice, confidence: 0.8, probabilities }];
    });
    return {
      model: "jev-1.14.0",
      answers: Object.fromEntries(answers),
      usage: { input_tokens: 1000, output_tokens: 9 },
    };
  }

  #letters(prompt) {
    const [, state, question, lines] = prompt.match(
      /\[State]\n(.*)\n\n\[Question]\n(.*)\n\n\[Options]\n([\s\S]*)\n\nAnswer:$/,
    );
    const labels = lines.split("\n").map((line) => line.match(/^[A-Z]\. (\w+)/)[1]);
    const yes = labels[0] === "yes" ? this.#needed(question, JSON.parse(state)) : undefined;
    const shares = yes === undefined ? this.#probabilities(labels, JSON.parse(state)) : { yes, no: 1 - yes };
    return labels.map((label, at) => ({ token: ` ${LETTERS[at]}`, logprob: Math.log(shares[label]) }));
  }

  /** As LM Studio, whose errors come with HTTP 200. */
  #chat({ model, messages, max_tokens, logprobs, top_logprobs }) {
    if (top_logprobs > 10) return { error: "top_logprobs must be at most 10" };
    const content = logprobs && max_tokens > 1 ? [{ top_logprobs: this.#letters(messages[0].content) }] : [];
    return { model, choices: [{ logprobs: { content } }], usage: { prompt_tokens: 300, completion_tokens: 2 } };
  }

  #ollama({ model, prompt, stream, logprobs, top_logprobs }) {
    if (stream !== false || top_logprobs > 20) return { error: "not a single reply with at most 20 alternatives" };
    const reply = { model, prompt_eval_count: 300, eval_count: 1 };
    return logprobs ? { ...reply, logprobs: [{ top_logprobs: this.#letters(prompt) }] } : reply;
  }

  #verdict({ prompt }) {
    const pieces = this.detokenize(prompt);
    const [state, question, label] = [JSON.parse(pieces[1]), pieces[3], pieces.at(-2).split(":")[0]];
    const labels = pieces.filter((_, at) => pieces[at - 1] === "- ").map((option) => option.split(":")[0]);
    const yes = label === "true" || label === "false" ? this.#needed(question, state) : undefined;
    const odds = (yes === undefined ? this.#probabilities(labels, state) : { true: yes, false: 1 - yes })[label];
    const top_probs = [
      { id: VERDICT_IDS[" no"], prob: 1 / (1 + odds) },
      { id: VERDICT_IDS[" yes"], prob: odds / (1 + odds) },
    ];
    return { model: this.loadedModel, completion_probabilities: [{ top_probs }], timings: { prompt_n: 100 } };
  }
}
