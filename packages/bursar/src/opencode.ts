import v1 from "@bursar/opencode-v1";
import v2 from "@bursar/opencode-v2";

/** V1 calls only `server` and V2 only `setup`, so one plugin serves both. */
export default { ...v1, ...v2 };
