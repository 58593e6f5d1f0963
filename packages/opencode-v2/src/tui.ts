// The part that runs in the terminal UI, which is another process than the server.

import { RPC } from "./bus.ts";
import type { HeldLine } from "./screen.ts";

interface TuiApi {
  data: { listen(handle: (event: { details: { type: string; data: HeldLine } }) => void): () => void };
  ui: { toast: { show(toast: { sessionID: string; message: string; variant: string; duration: number }): void } };
}

const BASE_MS = 4000;
const READING_MS_PER_CHARACTER = 30;

function setup({ data, ui }: TuiApi): () => void {
  return data.listen(({ details }) => {
    if (details.type !== `rpc.${RPC.id}.held`) return;
    const { sessionID, text, warning } = details.data;
    const duration = BASE_MS + text.length * READING_MS_PER_CHARACTER;
    ui.toast.show({ sessionID, message: text, variant: warning ? "warning" : "info", duration });
  });
}

/** OpenCode V1 finds this entry in the same package, and fails to load one without `tui`. */
export default { id: "bursar", setup, tui: async () => {} };
