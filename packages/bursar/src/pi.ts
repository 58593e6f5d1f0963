export { default } from "@bursar/pi";
