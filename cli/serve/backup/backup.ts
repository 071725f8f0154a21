import { join, resolve } from "node:path";
import { StartError } from "../../../core/errors.ts";
import { type Facts, writeBackup } from "../../../db/backup/file.ts";
import { dump, findClientPrograms } from "../../../db/backup/programs.ts";
import { INTERRUPTED, isBeingRestored } from "../../../db/backup/target.ts";
import { hasTable, identifyInstallation, readPostgresFacts } from "../../../db/diagnosis.ts";
import { isKnownMigration, NEWER_DATABASE } from "../../../db/migrate.ts";
import { noteBackup } from "../../../db/tallies.ts";
import manifest from "../../../package.json" with { type: "json" };
import { done, stdout } from "../../terminal/screen.ts";
import { paragraph } from "../../terminal/wrap.ts";
import { dataFolderOf } from "../data-folder.ts";
import {
  connectDatabase,
  findSecret,
  hasDatabase,
  reachPostgres,
  readServerSettings,
} from "../reach.ts";
import { untilStopped } from "./stop.ts";

export type BackupOptions = { envFile?: string; force?: boolean };

/** It migrates nothing, so that a new build can take the backup that comes before an upgrade. */
export function backup(file: string, { envFile, force = false }: BackupOptions): Promise<void> {
  return untilStopped("The backup was stopped, and left no file.", async (signal) => {
    const { settings } = await readServerSettings(envFile);
    const dataDir = dataFolderOf(settings.ROVE_DATA_DIR);
    if (!hasDatabase(settings, dataDir))
      throw new StartError(
        `There is no database in ${dataDir}; give this command the server's settings, such as with --env-file.`,
      );
    const secretFile = join(dataDir, "secret");
    const secret = await findSecret(settings, dataDir);
    if (!secret) throw new StartError(`Set ROVE_SECRET, or put it in ${secretFile}.`);

    await using undo = new AsyncDisposableStack();
    const url = await reachPostgres(undo, settings, dataDir, signal);
    const db = await connectDatabase(undo, url, secret);
    if (await isBeingRestored(db)) throw new StartError(INTERRUPTED);
    const { major, applied } = await readPostgresFacts(db);
    const migration = applied.at(-1);
    if (!migration)
      throw new StartError("Rove has never run on this database; check DATABASE_URL.");
    if (!applied.every(isKnownMigration)) throw new StartError(NEWER_DATABASE);
    const { id: installationId, isOwnSecret } = await identifyInstallation(db, secret);
    if (!isOwnSecret)
      throw new StartError(
        "ROVE_SECRET is not the one that this database was set up with, so the backup could not be restored with it; set that one.",
      );

    const programs = await findClientPrograms(major);
    const { version } = manifest;
    const takenAt = new Date().toISOString();
    const facts: Facts = {
      roveBackup: 1,
      version,
      takenAt,
      installationId,
      migration,
      pgDump: programs.major,
    };
    const bytes = await writeBackup(resolve(file), { facts, secret, mayReplace: force }, () =>
      dump(programs, url, signal),
    );
    // A read-only standby can be backed up, but not written to.
    const isAudited = await db
      .transact(async (tx) => {
        tx.audit({ kind: "backup.taken", details: { takenAt, bytes } });
        if (await hasTable(tx, "tallies")) await noteBackup(tx, takenAt);
      })
      .then(
        () => true,
        () => false,
      );

    done(`Wrote ${file} (${(bytes / 2 ** 20).toFixed(1)} MB).`);
    if (!isAudited)
      paragraph(
        stdout,
        "yellow",
        "The database took no write, so the audit log and the metrics do not show this backup.",
      );
    const where = settings.ROVE_SECRET ? "ROVE_SECRET" : `the secret in ${secretFile}`;
    paragraph(
      stdout,
      "yellow",
      `It cannot be restored without ${where}, which it does not hold. Keep a copy of that, apart from the backup.`,
    );
    paragraph(
      stdout,
      "dim",
      `It holds all conversations unencrypted, and none of the working folders in ${join(dataDir, "work")}.`,
    );
  });
}
