import { mkdir, readFile, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import envPaths from "env-paths";
import { savedDataFolders, savedPlaces } from "../logins.ts";

const USUAL = envPaths("rove", { suffix: "" });

/** ROVE_DATA_DIR, else the folder that was saved at the first run, else the system's usual one. */
export async function dataFolder(): Promise<string> {
  // Someone with ROVE_URL and ROVE_TOKEN needs no logins file, and is not stopped by a damaged one.
  const named =
    process.env.ROVE_DATA_DIR?.trim() || (await savedPlaces().catch(() => undefined))?.laptop;
  return named ? (await import("../serve/data-folder.ts")).dataFolderOf(named) : USUAL.data;
}

/** Where Rove keeps, or has kept, tokens, its secret and its database on this machine. */
export async function ownFolders(): Promise<string[]> {
  const saved = await savedDataFolders().catch(() => []);
  return [USUAL.config, USUAL.data, await dataFolder(), ...saved];
}

/** The host name as it first was, since a laptop's can change with the network that it is on. */
export async function machineName(): Promise<string> {
  const file = join(USUAL.config, "machine");
  const known = (await readFile(file, "utf8").catch(() => "")).trim();
  if (known) return known;
  await mkdir(USUAL.config, { recursive: true, mode: 0o700 })
    .then(() => writeFile(file, `${hostname()}\n`))
    // Where nothing can be saved, the present name serves.
    .catch(() => {});
  return hostname();
}
