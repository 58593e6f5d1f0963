import type { JevClient, JevQuestion, JevReply } from "@bursar/client";
import type { Api, DecisionAnswer, DecisionQuestion } from "./api.ts";
import { idOf, refOf } from "./catalogue.ts";

/** Jev through the host's decision models, with the host's key. The host takes no signal for this call. */
export function jevClient(api: Api): JevClient {
  return {
    models: async () => (await api.model.list({ types: ["decision"] })).data.map(idOf),
    async ask({ model, state, questions }) {
      const { answers, tokens, cost } = await api.experimental.generate.decisions({
        model: refOf(model, undefined),
        input: [{ type: "json", value: state }],
        questions: Object.entries(questions).map(([name, question]) => toHost(name, question)),
      });
      return {
        answers: Object.fromEntries(answers.flatMap(fromHost)),
        usage: { input_tokens: tokens?.input, output_tokens: tokens?.output, cost: cost || undefined },
      };
    },
  };
}

function toHost(name: string, { type, instructions, criteria }: JevQuestion): DecisionQuestion {
  // A predicate has no place for criteria.
  if (type === "noul") {
    return { type: "predicate", name, instructions: `${instructions} Yes: ${criteria.true} No: ${criteria.false}` };
  }
  const choices = Object.entries(criteria).map(([value, description]) => ({ value, description }));
  return { type, name, instructions, choices };
}

function fromHost(answer: DecisionAnswer): [string, JevReply["answers"][string]][] {
  if (answer.type === "error") return [];
  if (answer.type === "predicate") return [[answer.name, { noul: answer.probability }]];
  const shares = answer.probabilities.map(({ value, probability }) => [value, probability]);
  return [[answer.name, { probabilities: Object.fromEntries(shares) }]];
}
