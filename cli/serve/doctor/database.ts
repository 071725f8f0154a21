import { join } from "node:path";
import type { StartError } from "../../../core/errors.ts";
import { type Finding, failed, ok, warning } from "../../../core/operations.ts";
import type { Settings } from "../../../core/settings.ts";
import { plural } from "../../../core/text.ts";
import { findClientPrograms } from "../../../db/backup/programs.ts";
import { INTERRUPTED, isBeingRestored } from "../../../db/backup/target.ts";
import type { Db } from "../../../db/database.ts";
import {
  identifyInstallation,
  type PostgresFacts,
  readPostgresFacts,
} from "../../../db/diagnosis.ts";
import { OLDEST_MAJOR } from "../../../db/embedded.ts";
import { isKnownMigration, MIGRATION_NAMES, NEWER_DATABASE } from "../../../db/migrate.ts";
import type { Examine } from "../../commands/doctor-report.ts";
import { connectDatabase, findSecret, reachPostgres } from "../reach.ts";

export async function checkDatabase(
  examine: Examine,
  settings: Settings,
  dataDir: string,
): Promise<void> {
  await using undo = new AsyncDisposableStack();
  let reached: { db: Db; facts: PostgresFacts } | undefined;
  await examine("Postgres", async () => {
    const url = await reachPostgres(undo, settings, dataDir, new AbortController().signal);
    // Nothing is audited here, so no secret is needed.
    const db = await connectDatabase(undo, url, "");
    reached = { db, facts: await readPostgresFacts(db) };
    return judgePostgres(reached.facts);
  });
  if (!reached) return;
  const { db, facts } = reached;
  await examine("pgvector", async () => judgePgvector(facts));
  await examine("Migrations", async () =>
    (await isBeingRestored(db)) ? failed(INTERRUPTED) : judgeMigrations(facts),
  );
  await examine("Secret", async () => {
    const secret = await findSecret(settings, dataDir);
    const remedy = `set ROVE_SECRET to the one that it was set up with${settings.DATABASE_URL ? "" : `, or restore ${join(dataDir, "secret")}`}`;
    if (!secret) return failed(`The database has no secret here; ${remedy}.`);
    if (facts.applied.length === 0) return ok("The first start seals the database with it.");
    const { isOwnSecret } = await identifyInstallation(db, secret);
    return isOwnSecret
      ? ok("It is this database's.")
      : failed(`It is not this database's; ${remedy}.`);
  });
  await examine("Backups", () =>
    findClientPrograms(facts.major).then(
      ({ major }) => ok(`They can be taken, with pg_dump ${major}.`),
      ({ message }: StartError) => warning(message),
    ),
  );
}

export function judgePostgres({ major, isReadOnly, mayCreate }: PostgresFacts): Finding {
  if (major < OLDEST_MAJOR)
    return failed(`Version ${major} is too old; upgrade to ${OLDEST_MAJOR} or later.`);
  if (isReadOnly) return failed("The database is read-only; point DATABASE_URL at the primary.");
  if (!mayCreate) return failed("Rove's user may not create tables; make it the database's owner.");
  return ok(`Version ${major} answers.`);
}

export function judgePgvector({ pgvector }: PostgresFacts): Finding {
  const isRecent = pgvector && pgvector.localeCompare("0.7", "en", { numeric: true }) >= 0;
  return isRecent
    ? ok(`Version ${pgvector} is available.`)
    : warning(
        "Documents can be searched only by their words; install pgvector 0.7 or later to search by meaning.",
      );
}

function judgeMigrations({ applied }: PostgresFacts): Finding {
  if (!applied.every(isKnownMigration)) return failed(NEWER_DATABASE);
  if (applied.length === 0) return ok("The first start creates the tables.");
  const due = MIGRATION_NAMES.length - applied.length;
  return due > 0
    ? warning(`The next start applies ${plural(due, "migration")}; run \`rove backup\` first.`)
    : ok("The database is up to date.");
}
