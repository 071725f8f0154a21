import { setTimeout as sleep } from "node:timers/promises";
import { type Kysely, sql } from "kysely";
import { Migrator } from "kysely/migration";
import pg from "pg";
import { StartError } from "../core/errors.ts";
import { INTERRUPTED, isBeingRestored } from "./backup/target.ts";
import type { Db } from "./database.ts";
import { initial } from "./migrations/0001-initial.ts";
import { tools } from "./migrations/0002-tools.ts";
import { mcp } from "./migrations/0003-mcp.ts";
import { skills } from "./migrations/0004-skills.ts";
import { knowledge } from "./migrations/0005-knowledge.ts";
import { channels } from "./migrations/0006-channels.ts";
import { retention } from "./migrations/0007-retention.ts";
import { errands } from "./migrations/0008-errands.ts";
import { plugins } from "./migrations/0009-plugins.ts";
import { proposals } from "./migrations/0010-proposals.ts";
import { workspaces } from "./migrations/0011-workspaces.ts";
import { tallies } from "./migrations/0012-tallies.ts";
import { workers } from "./migrations/0013-workers.ts";
import { sleeping } from "./migrations/0014-sleeping.ts";
import { guards } from "./migrations/0015-guards.ts";
import { schedules } from "./migrations/0016-schedules.ts";
import { cases } from "./migrations/0017-cases.ts";
import { search } from "./migrations/0018-search.ts";

/** Applied in order of name. A released migration never changes. */
const MIGRATIONS: Record<string, string> = {
  "0001-initial": initial,
  "0002-tools": tools,
  "0003-mcp": mcp,
  "0004-skills": skills,
  "0005-knowledge": knowledge,
  "0006-channels": channels,
  "0007-retention": retention,
  "0008-errands": errands,
  "0009-plugins": plugins,
  "0010-proposals": proposals,
  "0011-workspaces": workspaces,
  "0012-tallies": tallies,
  "0013-workers": workers,
  "0014-sleeping": sleeping,
  "0015-guards": guards,
  "0016-schedules": schedules,
  "0017-cases": cases,
  "0018-search": search,
};

export const MIGRATION_NAMES: string[] = Object.keys(MIGRATIONS);

export const NEWER_DATABASE = "This database was last used by a newer Rove; upgrade this one.";

export function isKnownMigration(name: string): boolean {
  return MIGRATION_NAMES.includes(name);
}

/** Makes the database fit to serve from, or says why it is not. */
export async function migrate(db: Db): Promise<void> {
  if (await isBeingRestored(db)) throw new StartError(INTERRUPTED);
  await applyMigrations(db);
}

/** Live replicas queue behind a migration that waits for a table, as during a backup. So it gives way, and tries again. */
const LOCK_WAIT = "2s";
const LOCK_TRIES = 120;
const LOCK_FAULTS = ["55P03", "40P01"];

/** Brings the database up to date, in one transaction and under a lock. */
export async function applyMigrations(db: Db): Promise<void> {
  const migrations = Object.entries(MIGRATIONS).map(([name, statements]) => {
    const up = async (tx: Kysely<unknown>): Promise<void> =>
      void (await sql.raw(`set local lock_timeout = '${LOCK_WAIT}'; ${statements}`).execute(tx));
    return [name, { up }];
  });
  const provider = { getMigrations: async () => Object.fromEntries(migrations) };
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    const { error } = await new Migrator({ db: db.withoutPlugins(), provider }).migrateToLatest();
    if (!error) return;
    if (!(error instanceof pg.DatabaseError && LOCK_FAULTS.includes(error.code ?? "")))
      throw explain(error);
    await sleep(3000);
  }
  throw new StartError(
    "Rove's tables were in use for ten minutes, so it could not upgrade them; start it again once any backup or long query has ended.",
  );
}

function explain(error: unknown): StartError {
  const cause = error instanceof Error ? error.message : String(error);
  return new StartError(
    cause.includes("is missing")
      ? NEWER_DATABASE
      : `Rove cannot set up its tables (${cause}); give it a database of its own, which its user owns.`,
  );
}
