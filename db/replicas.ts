/** What workers tell the replicas that run none. */
import type { Generated } from "kysely";
import type { ShellFacts } from "../core/shell.ts";
import type { JsonColumn } from "./columns.ts";
import { type Db, now, secondsFromNow } from "./database.ts";

export type ReplicaTables = {
  workers: {
    id: string;
    shell: JsonColumn<ShellFacts>;
    startedAt: Generated<Date>;
    aliveUntil: Date;
  };
};

export type WorkerFacts = { id: string; shell: ShellFacts };

/** With 0 seconds it says that the worker has left. */
export async function vouchForWorker(
  db: Db,
  { id, shell }: WorkerFacts,
  seconds: number,
): Promise<void> {
  const aliveUntil = secondsFromNow(seconds);
  await db
    .insertInto("workers")
    .values({ id, shell: JSON.stringify(shell), aliveUntil })
    .onConflict((conflict) => conflict.column("id").doUpdateSet({ aliveUntil }))
    .execute();
}

export async function forgetDeadWorkers(db: Db): Promise<void> {
  await db.deleteFrom("workers").where("aliveUntil", "<", secondsFromNow(-3600)).execute();
}

export async function countLiveWorkers(db: Db): Promise<number> {
  return (await db.selectFrom("workers").select("id").where("aliveUntil", ">", now).execute())
    .length;
}

/** The newest worker's, alive or not. Before the first has started there is no shell. */
export async function readShellFacts(db: Db): Promise<ShellFacts> {
  const newest = await db
    .selectFrom("workers")
    .select("shell")
    .orderBy("startedAt", "desc")
    .executeTakeFirst();
  return newest?.shell ?? { levels: [] };
}
