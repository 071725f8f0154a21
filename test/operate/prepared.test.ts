import pg from "pg";
import { expect, test } from "vitest";
import { prepareFrequent } from "../../db/prepared.ts";
import { cleanups, createDatabase } from "../support/rove.ts";

const pool = new pg.Pool({ connectionString: await createDatabase(), max: 1 });
cleanups.push(() => pool.end());
prepareFrequent(pool);
const client = await pool.connect();
cleanups.push(async () => client.release());

const rowsOf = async (text: string) => (await client.query(text, [])).rows;
const prepared = async () =>
  (await rowsOf("select statement from pg_prepared_statements")).map(({ statement }) => statement);
async function often(text: string) {
  for (let count = 0; count < 12; count++) await rowsOf(text);
}

test("frequent statements are prepared, and all still run after a newer replica adds a column", async () => {
  await rowsOf("create table things as select 1 as a");
  const texts = ["select a from things", "select * from things", "select things.* from things"];
  for (const text of texts) await often(text);
  await rowsOf("select 'once'");
  expect(await prepared()).toEqual(["select a from things"]);

  await rowsOf("alter table things add b integer default 2");
  const answers = [];
  for (const text of texts) answers.push(...(await rowsOf(text)));
  expect(answers).toEqual([{ a: 1 }, { a: 1, b: 2 }, { a: 1, b: 2 }]);
});

test("ever new statements cannot fill a connection", async () => {
  for (let index = 0; index < 320; index++) await often(`select ${index}`);
  expect(await prepared()).toHaveLength(300);
});
