/** How a command on the server's machine gets at the installation, whether or not Rove is running. */
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { sql } from "kysely";
import { StartError } from "../../core/errors.ts";
import type { Log } from "../../core/log.ts";
import { mask } from "../../core/masking.ts";
import type { Settings } from "../../core/settings.ts";
import { type Db, openDatabase } from "../../db/database.ts";
import { openCluster, postgresAnswers } from "../../db/embedded.ts";
import { NOT_INHERITED } from "../laptop/server.ts";
import { savedPlaces } from "../logins.ts";
import { lockDataFolder } from "./data-folder.ts";
import { readSettings } from "./environment.ts";
import { startPostgres } from "./services.ts";

const ignore = (): void => {};
export const SILENT: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** The server's settings. Someone alone on a laptop has only a data folder, whatever their shell exports. */
export async function readServerSettings(
  envFile: string | undefined,
): Promise<{ settings: Settings; isLaptop: boolean }> {
  const { laptop } = envFile || process.env.ROVE_SECRET ? {} : await savedPlaces();
  if (!laptop) return { settings: await readSettings(envFile, process.env), isLaptop: false };
  const inherited = Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name));
  const environment = { ROVE_DATA_DIR: laptop, ...Object.fromEntries(inherited) };
  return { settings: await readSettings(undefined, environment), isLaptop: true };
}

/** The secret that Rove would start with. None is generated. */
export async function findSecret(settings: Settings, dataDir: string): Promise<string | undefined> {
  const file = join(dataDir, "secret");
  if (settings.ROVE_SECRET || !existsSync(file)) return settings.ROVE_SECRET;
  const text = await readFile(file, "utf8").catch(({ code }: NodeJS.ErrnoException) => {
    throw new StartError(`${file} cannot be read (${code}); run this as the user that runs Rove.`);
  });
  return text.trim();
}

export function hasDatabase(settings: Settings, dataDir: string): boolean {
  return Boolean(settings.DATABASE_URL) || existsSync(join(dataDir, "postgres"));
}

async function findRunningPostgres(dataDir: string): Promise<string | undefined> {
  const folder = join(dataDir, "postgres");
  const lockFile = await readFile(join(folder, "data", "postmaster.pid"), "utf8").catch(() => "");
  const port = Number(lockFile.split("\n")[3]);
  const url = port ? (await openCluster(folder)).url(port) : undefined;
  return url && (await postgresAnswers(url)) ? url : undefined;
}

/** Starts the embedded Postgres until `undo` is disposed. The caller holds the folder's lock. */
export async function borrowPostgres(
  undo: AsyncDisposableStack,
  dataDir: string,
  signal: AbortSignal,
): Promise<string> {
  const { url, stop } = await startPostgres(dataDir, {
    signal,
    onRestart: ignore,
    onFailure: ignore,
  });
  undo.defer(stop);
  return url;
}

/** The outside Postgres, or the running Rove's, or else the embedded one, started for the while. */
export async function reachPostgres(
  undo: AsyncDisposableStack,
  settings: Settings,
  dataDir: string,
  signal: AbortSignal,
): Promise<string> {
  const url = settings.DATABASE_URL ?? (await findRunningPostgres(dataDir));
  if (url) return url;
  undo.use(lockDataFolder(dataDir));
  return borrowPostgres(undo, dataDir, signal);
}

export async function connectDatabase(
  undo: AsyncDisposableStack,
  url: string,
  secret: string,
): Promise<Db> {
  const db = undo.adopt(openDatabase(url, secret, SILENT, 0), (each) => each.destroy());
  await sql`select`.execute(db).catch((error: Error) => {
    const cause = mask(error.message || "no answer", [/:\/\/[^:]*:(.*)@/.exec(url)?.[1] ?? ""]);
    throw new StartError(`Rove cannot connect to Postgres (${cause}); check DATABASE_URL.`);
  });
  return db;
}
