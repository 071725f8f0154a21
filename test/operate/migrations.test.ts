import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { SILENT } from "../../cli/serve/reach.ts";
import { libpqEnvironment } from "../../db/backup/programs.ts";
import { openDatabase } from "../../db/database.ts";
import { MIGRATION_NAMES, migrate } from "../../db/migrate.ts";
import { createDatabase, eventually, query, SECRET } from "../support/rove.ts";

function replicaOn(url: string) {
  const db = openDatabase(url, SECRET, SILENT);
  onTestFinished(() => db.destroy());
  return db;
}

test("replicas that start together run each migration once", async () => {
  const url = await createDatabase();
  await Promise.all(Array.from({ length: 4 }, () => migrate(replicaOn(url))));
  const applied = await query(url, "select name from kysely_migration order by name");
  expect(applied.map(({ name }) => name)).toEqual(MIGRATION_NAMES);
  expect(await query(url, "select from installation")).toHaveLength(1);

  await query(
    url,
    "insert into kysely_migration values ('9999-future', '2999-01-01T00:00:00.000Z')",
  );
  await expect(migrate(replicaOn(url))).rejects.toThrow("last used by a newer Rove");
});

test("a migration that fails leaves none of the others applied", async () => {
  const url = await createDatabase();
  await query(url, "create table tallies ()");
  await expect(migrate(replicaOn(url))).rejects.toThrow(/"tallies" already exists/);
  expect(await query(url, "select to_regclass('people') as people")).toEqual([{ people: null }]);
});

test("a migration that finds a table in use lets go of its locks, and tries again", async () => {
  const url = await createDatabase();
  const other = new pg.Client(url);
  await other.connect();
  onTestFinished(() => other.end());
  await other.query("begin; create table tallies ()");
  const migrating = migrate(replicaOn(url));
  const tries = new Set();
  await eventually(async () => {
    const waiting = await query(
      url,
      "select backend_xid from pg_stat_activity where datname = current_database() and wait_event = 'transactionid'",
    );
    for (const { backend_xid } of waiting) tries.add(backend_xid);
    expect(tries.size).toBeGreaterThan(1);
  });
  await other.query("rollback");
  await migrating;
  expect(await query(url, "select from kysely_migration")).toHaveLength(MIGRATION_NAMES.length);
});

test.each([
  [
    "postgres://a%40b:p%2F%23@db:6/r",
    {
      PGUSER: "a@b",
      PGPASSWORD: "p/#",
      PGHOST: "db",
      PGPORT: "6",
      PGDATABASE: "r",
      PGSSLMODE: "disable",
    },
  ],
  [
    "postgres://u@/r?host=/run/pg&password=p&options=-c%20a=b",
    { PGHOST: "/run/pg", PGPASSWORD: "p", PGOPTIONS: "-c a=b" },
  ],
  ["postgres://u@[::1]/r", { PGHOST: "::1" }],
  ["postgres://u@db/r?sslmode=verify-full", { PGSSLMODE: "verify-full" }],
  ["postgres://u@db/r?ssl=true", { PGSSLMODE: "verify-full" }],
  ["postgres://u@db/r?sslmode=no-verify", { PGSSLMODE: "require", PGSSLROOTCERT: undefined }],
  ["postgres://u@db/r?uselibpqcompat=true&sslmode=prefer", { PGSSLMODE: "prefer" }],
])("pg_dump reaches %s as Rove does", (url, expected) => {
  expect(libpqEnvironment(url)).toMatchObject(expected);
});
