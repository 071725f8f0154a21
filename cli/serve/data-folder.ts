/** The data folder: where it is, who holds it, and the secrets that are generated into it. */
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { DatabaseSync } from "node:sqlite";
import envPaths from "env-paths";
import { StartError } from "../../core/errors.ts";

// Covers a server that is on its way out because its launcher was killed a moment ago.
const LOCK_WAIT_MS = 2000;
const SQLITE_BUSY = 5;

export function dataFolderOf(setting: string | undefined): string {
  // No shell has expanded a `~` that comes from a file.
  const named = setting?.replace(/^~(?=\/|$)/, homedir);
  return resolve(named ?? envPaths("rove", { suffix: "" }).data);
}

/** Creates the folder if need be, and returns its real path. */
export async function openDataFolder(setting: string | undefined): Promise<string> {
  const folder = dataFolderOf(setting);
  try {
    await fs.mkdir(folder, { recursive: true, mode: 0o700 });
    await fs.access(folder, fs.constants.W_OK);
    // A folder that holds other things may be shared on purpose. Rove's own files are private anyway.
    const isOwn = (await fs.stat(folder)).uid === process.getuid?.();
    if (isOwn && (await fs.readdir(folder)).length === 0) await fs.chmod(folder, 0o700);
    await fs.mkdir(join(folder, "work"), { recursive: true, mode: 0o700 });
    return await fs.realpath(folder);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new StartError(
      `Rove cannot keep its data in ${folder} (${code}); set ROVE_DATA_DIR to a folder that it may write to.`,
    );
  }
}

/**
 * Takes the folder for this process. SQLite is how Node reaches the kernel's file locks, which end
 * with their process, however it dies, and so are never stale.
 */
export function lockDataFolder(dataDir: string): Disposable {
  const file = join(dataDir, "lock");
  try {
    const lock = new DatabaseSync(file, { timeout: LOCK_WAIT_MS });
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
    return lock;
  } catch (error) {
    const { errcode, message } = error as Error & { errcode?: number };
    throw new StartError(
      errcode === SQLITE_BUSY
        ? `Rove is already running on ${dataDir}; stop it, or set ROVE_DATA_DIR and PORT to run a second one.`
        : `Rove cannot lock ${file} (${message}).`,
    );
  }
}

/** The secret that seals this folder's database. A new one would make stored keys unreadable. */
export function storedSecret(dataDir: string): Promise<string> {
  const file = join(dataDir, "secret");
  if (!existsSync(file) && existsSync(join(dataDir, "postgres"))) {
    throw new StartError(
      `The database in ${dataDir} needs the secret that it was made with; set ROVE_SECRET or restore ${file}.`,
    );
  }
  return readOrGenerate(file);
}

/** Stays the same across restarts, so that a printed link keeps working. */
export function storedSetupSecret(dataDir: string): Promise<string> {
  return readOrGenerate(join(dataDir, "setup-secret"));
}

export function forgetSetupSecret(dataDir: string): Promise<void> {
  return fs.rm(join(dataDir, "setup-secret"), { force: true });
}

async function readOrGenerate(file: string): Promise<string> {
  if (!existsSync(file)) {
    const draft = `${file}.draft`;
    await fs.writeFile(draft, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flush: true });
    await fs.rename(draft, file);
  }
  const secret = (await fs.readFile(file, "utf8")).trim();
  if (secret.length < 32) {
    throw new StartError(`${file} must hold 32 or more characters; restore it from a backup.`);
  }
  return secret;
}
