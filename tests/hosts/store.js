// Reads bursar's store itself, since `bursar report` would fill a gap in it from the host's history.

import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

export const dataOf = (sandbox) => join(sandbox.env.XDG_DATA_HOME, "bursar");
export const storeOf = (sandbox) => join(dataOf(sandbox), "store.sqlite");

function ask(sandbox, query) {
  const database = new DatabaseSync(storeOf(sandbox), { readOnly: true, timeout: 10_000 });
  const [value] = Object.values(database.prepare(query).get());
  database.close();
  return value;
}

export const ledgerUsd = (sandbox) => ask(sandbox, "SELECT total(json ->> 'usd') FROM ledger WHERE kind = 'spend'");
export const savedState = (sandbox) => JSON.parse(ask(sandbox, "SELECT state FROM sessions"));
export const archivedCount = (sandbox) => ask(sandbox, "SELECT count(*) FROM originals");
