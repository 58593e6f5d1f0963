export { default } from "@bursar/opencode-v2/tui";
