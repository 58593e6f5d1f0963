import type { BusEvent, Stored } from "./api.ts";

export const STEP_EVENTS = [
  "session.step.started",
  "session.text.ended",
  "session.reasoning.ended",
  "session.tool.input.started",
  "session.tool.called",
  "session.tool.success",
  "session.tool.failed",
  "session.step.ended",
  "session.step.failed",
];

type Part = { type: string; id?: string; state?: object; [field: string]: unknown };

/** Builds a session's replies as the host stores them. The host's own copy can only be read with all the others. */
export class Steps {
  #reply: (Stored & { content: Part[] }) | undefined;

  /** Returns the reply that `event` completes, if it does. */
  observe({ type, data, created }: BusEvent): Stored | undefined {
    if (type === "session.step.started") {
      const { assistantMessageID: id, model, started } = data;
      this.#reply = { id, type: "assistant", model, content: [], time: { created: started } };
    }
    const reply = this.#reply;
    if (!reply || reply.id !== data.assistantMessageID) return undefined;
    const call = reply.content.findLast((part) => part.type === "tool" && part.id === data.id);
    const { input, content, metadata, error, tokens } = data;
    switch (type) {
      case "session.text.ended":
        reply.content.push({ type: "text", text: data.text });
        break;
      case "session.reasoning.ended":
        reply.content.push({ type: "reasoning", native: data.native });
        break;
      case "session.tool.input.started":
        reply.content.push({ type: "tool", id: data.id, name: data.name, state: { input: {} } });
        break;
      case "session.tool.called":
        if (call) call.state = { input };
        break;
      case "session.tool.success":
      case "session.tool.failed": {
        const state = { ...call?.state, status: error ? "error" : "completed", content, metadata, error };
        if (call) Object.assign(call, { state, time: { completed: created } });
        break;
      }
      case "session.step.ended":
      case "session.step.failed":
        this.#reply = undefined;
        return { ...reply, tokens, error, time: { ...reply.time, completed: created } };
    }
    return undefined;
  }
}
