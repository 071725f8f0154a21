import { mkdir, readFile, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import envPaths from "env-paths";

const USUAL = envPaths("rove", { suffix: "" });

export function dataFolder(): string {
  return resolve(process.env.ROVE_DATA_DIR?.trim() || USUAL.data);
}

/** Where Rove keeps tokens, its secret and its database on this machine. */
export function ownFolders(): string[] {
  return [USUAL.config, USUAL.data, dataFolder()];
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
