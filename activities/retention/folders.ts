import { opendir, rm } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { errorOutline } from "../../core/errors.ts";
import { ERASED_TOPIC } from "../../db/retention/erase.ts";
import { findErasedFolders } from "../../db/retention/folders.ts";
import type { Basics } from "../services.ts";

const NAMES_AT_ONCE = 1000;
const RETRY_MS = 3_600_000;

/**
 * Keeps this replica's data folder free of erased conversations' files, and gives the way to stop.
 * It compares the folders with the rows, so it makes up for whatever it missed or was cut short in.
 */
export function startClearingFolders(basics: Basics): () => Promise<void> {
  const { notifications, log } = basics;
  const closing = new AbortController();
  let rounds = Promise.resolve();
  let isQueued = false;

  function queueRound(): void {
    if (isQueued) return;
    isQueued = true;
    rounds = rounds.then(async () => {
      isQueued = false;
      await clearFolders(basics, closing.signal).catch((error: unknown) =>
        log.error({ error: errorOutline(error) }, "Working folders could not be cleared"),
      );
    });
  }

  notifications.on(ERASED_TOPIC, queueRound, closing.signal);
  notifications.on("missed", queueRound, closing.signal);
  const timer = setInterval(queueRound, RETRY_MS);
  queueRound();
  return () => {
    clearInterval(timer);
    closing.abort();
    return rounds;
  };
}

async function clearFolders({ db, dataDir, log }: Basics, closing: AbortSignal): Promise<void> {
  const root = join(dataDir, "work");
  for await (const names of readNames(root)) {
    if (closing.aborted) return;
    for (const folder of await findErasedFolders(db, names)) {
      if (closing.aborted) return;
      await removeFolder(join(root, folder)).catch((error: unknown) =>
        log.error({ folder, error: errorOutline(error) }, "A working folder could not be removed"),
      );
    }
  }
}

async function* readNames(root: string): AsyncGenerator<string[]> {
  const names: string[] = [];
  for await (const { name } of await opendir(root)) {
    if (names.push(name) === NAMES_AT_ONCE) yield names.splice(0);
  }
  yield names;
}

/** Commands can leave folders that may not be read, or that are too deep for Node. No link is followed. */
async function removeFolder(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true });
  } catch {
    await execa("chmod", ["-R", "u+rwx", path], { reject: false, stdio: "ignore" });
    await execa("rm", ["-rf", path], { stdio: "ignore" });
  }
}
