import type { JevClient, JevReply } from "@bursar/client";
import type { ClassifierAnswer, ClassifierQuestion, JsonObject } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

/** Jev through Pi's classifier models, with the key that Pi has for their provider. */
export function jevClient(context: ExtensionContext): JevClient {
  const reachable = async () => {
    const models = await context.modelRegistry.getAvailableOfType("classifier");
    return new Map(models.map((model) => [`${model.provider}/${model.id}`, model]));
  };
  return {
    models: async () => [...(await reachable()).keys()],
    async ask(request, signal) {
      const model = (await reachable()).get(request.model);
      if (!model) throw new Error(`Pi has no classifier ${request.model}, or no key for it`);
      const questions = Object.entries(request.questions).map(([id, question]): [string, ClassifierQuestion] => [
        id,
        question.type === "noul" ? { ...question, type: "bool" } : question,
      ]);
      const asked = { state: request.state as JsonObject, questions: Object.fromEntries(questions) };
      const { answers, usage, errorMessage } = await context.modelRegistry.classify(model, asked, { signal });
      // With `usage`, the request was billed though Pi refused its answers.
      if (errorMessage && !usage) throw new Error(errorMessage);
      return {
        answers: Object.fromEntries(Object.entries(answers).map(([id, answer]) => [id, translate(answer)])),
        usage: { input_tokens: usage?.input, output_tokens: usage?.output, cost: usage?.cost.total || undefined },
      };
    },
  };
}

function translate(answer: ClassifierAnswer): JevReply["answers"][string] {
  if (answer.type === "bool") return { noul: answer.probability };
  return { probabilities: answer.type === "choice" ? answer.probabilities : {} };
}
