/**
 * A restore marks its database first and unmarks it last. No Rove starts on a marked one, so a
 * restore that is killed half way can never let an old call run again.
 */
import { sql } from "kysely";
import { StartError } from "../../core/errors.ts";
import type { Db } from "../database.ts";
import { hasTable } from "../diagnosis.ts";

const MARK = "rove_restoring";

export const INTERRUPTED =
  "A restore into this database has not finished; wait for it, or run `rove restore` again.";

export function isBeingRestored(db: Db): Promise<boolean> {
  return hasTable(db, MARK);
}

/** Tables, sequences, functions and schemas, but for Postgres's own and those of extensions. */
const OBJECTS = sql`(
  select * from (
    select oid, relnamespace as schema, case relkind when 'S' then 'sequence' else 'table' end as kind,
      oid::regclass::text as name from pg_class where relkind in ('r', 'p', 'S')
    union all select oid, pronamespace, 'routine', oid::regprocedure::text from pg_proc
    union all select oid, oid, 'schema', oid::regnamespace::text from pg_namespace
  ) everything
  where schema::regnamespace::text !~ '^(pg_|information_schema$)'
    and oid not in (select objid from pg_depend where deptype = 'e')) objects`;

/** Takes an empty database, or one that an earlier restore did not finish, for as long as `work` runs. */
export function claimTarget<T>(db: Db, work: () => Promise<T>): Promise<T> {
  return db.connection().execute(async (connection) => {
    const lock = sql<boolean>`pg_try_advisory_lock(hashtext(${MARK}))`.as("isOurs");
    if (!(await connection.selectNoFrom(lock).executeTakeFirstOrThrow()).isOurs)
      throw new StartError("Another restore into this database is under way.");
    if (await isBeingRestored(db)) await undoRestore(db);
    const { rows } = await sql`select from ${OBJECTS} where kind = 'table' limit 1`.execute(db);
    if (rows.length > 0) {
      throw new StartError(
        "The database already holds data, which a restore never replaces; set DATABASE_URL to an empty database, or ROVE_DATA_DIR to a new folder.",
      );
    }
    await sql`create table ${sql.id(MARK)} as select oid as earlier from ${OBJECTS}`.execute(db);
    try {
      return await work();
    } catch (error) {
      // If this fails too, the mark stays.
      await undoRestore(db).catch(() => {});
      throw error;
    }
  });
}

/** Drops all that has been made since the mark, and the mark. */
function undoRestore(db: Db): Promise<void> {
  return db.transact(async (tx) => {
    const { rows } = await sql<{ statement: string }>`
      select format('drop %s if exists %s cascade', kind, name) as statement from ${OBJECTS}
      where oid not in (select earlier from ${sql.id(MARK)}) order by kind desc
    `.execute(tx);
    for (const { statement } of rows) await sql.raw(statement).execute(tx);
  });
}

export async function unmark(db: Db): Promise<void> {
  await sql`drop table ${sql.id(MARK)}`.execute(db);
}
