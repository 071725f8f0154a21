import { rm } from "node:fs/promises";
import { join } from "node:path";
import { StartError } from "../../../core/errors.ts";
import type { Settings } from "../../../core/settings.ts";
import { plural } from "../../../core/text.ts";
import { type Backup, type Facts, openBackup } from "../../../db/backup/file.ts";
import { findClientPrograms, load } from "../../../db/backup/programs.ts";
import { type Settled, settleRestored } from "../../../db/backup/settle.ts";
import { claimTarget } from "../../../db/backup/target.ts";
import { readPostgresFacts } from "../../../db/diagnosis.ts";
import { applyMigrations, isKnownMigration } from "../../../db/migrate.ts";
import { dial, installRuntime } from "../../../temporal/connection.ts";
import { isQueueServed } from "../../../temporal/inspect.ts";
import { done, stdout } from "../../terminal/screen.ts";
import { paragraph } from "../../terminal/wrap.ts";
import { dataFolderOf, lockDataFolder, openDataFolder } from "../data-folder.ts";
import { judgePostgres } from "../doctor/database.ts";
import {
  borrowPostgres,
  connectDatabase,
  findSecret,
  hasDatabase,
  readServerSettings,
  SILENT,
} from "../reach.ts";
import { untilStopped } from "./stop.ts";

export function restore(file: string, { envFile }: { envFile?: string }): Promise<void> {
  return untilStopped("The restore was stopped and undone.", async (signal) => {
    const { settings } = await readServerSettings(envFile);
    await using backup = await openBackup(file);
    const { facts } = backup;
    if (!isKnownMigration(facts.migration))
      throw new StartError(
        `${file} was made by a newer Rove (${facts.version}); upgrade this one.`,
      );
    const folder = dataFolderOf(settings.ROVE_DATA_DIR);
    const secret = await findSecret(settings, folder);
    if (!secret || !backup.isMadeWith(secret)) {
      throw new StartError(
        `${file} needs the secret of the Rove that made it${secret ? ", which this is not" : ""}; set ROVE_SECRET, or copy that Rove's \`secret\` file to ${join(folder, "secret")}.`,
      );
    }
    await refuseIfOriginalRuns(settings, facts);
    report(facts, await restoreInto(settings, backup, secret, signal), settings);
  });
}

/** A copy has the original's task queue, and beside it would take its work. */
async function refuseIfOriginalRuns(settings: Settings, { installationId }: Facts): Promise<void> {
  const { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace } = settings;
  if (!address) return;
  installRuntime(SILENT);
  // After a disaster, Postgres may well be back before Temporal is.
  const connection = await dial(address, settings).catch(() => undefined);
  if (!connection) return;
  const isServed = await isQueueServed({
    connection,
    namespace,
    taskQueue: `rove-${installationId}`,
  }).catch(() => false);
  await connection.close();
  if (!isServed) return;
  throw new StartError(
    `The Rove that made this backup is running in the Temporal namespace "${namespace}"; stop all its replicas, or give the copy a TEMPORAL_NAMESPACE of its own.`,
  );
}

async function restoreInto(
  settings: Settings,
  backup: Backup,
  secret: string,
  signal: AbortSignal,
): Promise<Settled> {
  const programs = await findClientPrograms(backup.facts.pgDump);
  const dataDir = await openDataFolder(settings.ROVE_DATA_DIR);
  await using undo = new AsyncDisposableStack();
  undo.use(lockDataFolder(dataDir));
  let isClusterUnwanted = !hasDatabase(settings, dataDir);
  undo.defer(async () => {
    if (isClusterUnwanted) await rm(join(dataDir, "postgres"), { recursive: true, force: true });
  });
  const url = settings.DATABASE_URL ?? (await borrowPostgres(undo, dataDir, signal));
  const db = await connectDatabase(undo, url, secret);
  const fitness = judgePostgres(await readPostgresFacts(db));
  if (fitness.status === "failed") throw new StartError(fitness.message);
  const settled = await claimTarget(db, async () => {
    await load(programs, url, backup.archive(), signal);
    await applyMigrations(db);
    return settleRestored(db, backup.facts, signal);
  });
  isClusterUnwanted = false;
  return settled;
}

function report(
  { takenAt }: Facts,
  { turns, calls, sleepers, guards, schedules, messages, posts }: Settled,
  settings: Settings,
): void {
  done(`Restored the backup of ${takenAt}. All tools are frozen.`);
  const notes = [
    turns > 0 &&
      `Ended ${plural(turns, "unfinished turn")}, and marked ${plural(calls, "call")} unknown.`,
    sleepers > 0 &&
      `Called off ${plural(sleepers, "sleeping call")}. Ask again for any that is still needed.`,
    guards > 0 && `Stopped guarding ${plural(guards, "change")}, which someone must check by hand.`,
    schedules > 0 &&
      `Paused ${schedules} of the schedules and triggers. None runs or takes an alert until its owner resumes it.`,
    messages > 0 &&
      `Dropped ${plural(messages, "stored message")} from channels, which may have been answered since.`,
    posts > 0 && `Gave up ${plural(posts, "unsent post")}, which may have been sent since.`,
    "Every change since the backup is undone, revoked tokens, deactivations, deletions and legal holds included.",
    `Start Rove${settings.ROVE_SECRET ? " with the same ROVE_SECRET" : ""}, make those changes again, answer what \`rove approvals\` lists, and then run \`rove unfreeze\`.`,
  ];
  for (const note of notes) if (note) paragraph(stdout, "reset", note);
}
