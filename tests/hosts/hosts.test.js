// The entry point: every file of scenarios/ on every driver of drivers/, or on those that BURSAR_HOSTS lists.

import { readdirSync } from "node:fs";
import { runOn } from "./suite.js";

const modulesIn = (folder) =>
  readdirSync(new URL(folder, import.meta.url))
    .filter((file) => file.endsWith(".js"))
    .map((file) => file.slice(0, -".js".length));

for (const name of modulesIn("scenarios")) await import(`./scenarios/${name}.js`);
const hosts = process.env.BURSAR_HOSTS?.split(",") ?? modulesIn("drivers");
await runOn(await Promise.all(hosts.map(async (name) => [name, await import(`./drivers/${name}.js`)])));
