import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { pino } from "pino";
import { expect, test } from "vitest";
import { openDatabase } from "../../db/database.ts";
import { createDatabase, query, SECRET } from "../support/rove.ts";

const url = await createDatabase();
// Postgres's own defaults, which the embedded server does not have.
const NOISY = {
  log_min_messages: "warning",
  log_min_error_statement: "error",
  log_error_verbosity: "default",
};
for (const [name, value] of Object.entries(NOISY))
  await query(url, `alter database ${new URL(url).pathname.slice(1)} set ${name} = '${value}'`);

async function loggingAt(address: string) {
  const db = openDatabase(address, SECRET, pino({ level: "silent" }));
  const { rows } = await sql`select current_setting(name) as value
    from unnest(${Object.keys(NOISY)}::text[]) name`.execute(db);
  await db.destroy();
  return rows.map(({ value }) => value);
}

test("an outside Postgres is told to log no rows, by any user that may tell it so", async () => {
  const quiet = ["log", "panic", "terse"];
  expect(await loggingAt(url)).toEqual(quiet);

  const username = `plain_${randomUUID().slice(0, 8)}`;
  await query(url, `create role ${username} login password 'plain'`);
  const plain = Object.assign(new URL(url), { username, password: "plain" }).href;
  expect(await loggingAt(plain)).toEqual(Object.values(NOISY));

  await query(url, `grant set on parameter ${Object.keys(NOISY).join(", ")} to ${username}`);
  expect(await loggingAt(plain)).toEqual(quiet);
});
