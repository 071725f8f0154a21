import pg from "pg";
import { eventually, type Rove } from "./rove.ts";

/** A write that Rove makes: `on` is as in a trigger ("update on calls"), and `when` may use `old` and `new`. */
export type Write = { on: string; when?: string };

export const MOMENTS = ["before", "after"] as const;

const LOCK = 7_070_707;

/**
 * Kills Rove just before or just after `write` commits, and starts it again. Rove needs no hook for
 * this: a deferred trigger holds the commit while the process dies, and it is then dropped or let through.
 */
export async function crashAt(
  rove: Pick<Rove, "databaseUrl" | "kill" | "start">,
  moment: (typeof MOMENTS)[number],
  { on, when = "true" }: Write,
  cause: () => Promise<unknown>,
) {
  const client = new pg.Client(rove.databaseUrl);
  await client.connect();
  try {
    await client.query(`
      select pg_advisory_lock(${LOCK});
      create function crash_point() returns trigger language plpgsql
        as 'begin perform pg_advisory_xact_lock(${LOCK}); return null; end';
      create constraint trigger crash_point after ${on} initially deferred
        for each row when (${when}) execute function crash_point()`);
    // The write may be the very request that causes it, which then gets no answer.
    const causing = cause().catch(() => {});
    const held = `from pg_locks where locktype = 'advisory' and objid = ${LOCK} and not granted
      and database = (select oid from pg_database where datname = current_database())`;
    await eventually(async () => {
      if (!(await client.query(`select ${held}`)).rowCount)
        throw new Error(`No ${on} with ${when}`);
    });
    await rove.kill();
    if (moment === "before") await client.query(`select pg_terminate_backend(pid, 30000) ${held}`);
    await client.query(`select pg_advisory_unlock(${LOCK})`);
    await client.query("drop function crash_point cascade");
    await rove.start();
    await causing;
  } finally {
    await client.end();
  }
}
