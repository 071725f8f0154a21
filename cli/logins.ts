import { chmod, mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { AsyncEntry } from "@napi-rs/keyring";
import envPaths from "env-paths";
import { z } from "zod";
import { Origin } from "../core/settings.ts";
import { CommandError } from "./errors.ts";

const FOLDER = envPaths("rove", { suffix: "" }).config;
export const LOGINS_FILE: string = join(FOLDER, "logins.json");

const Login = z.discriminatedUnion("store", [
  z.object({ store: z.literal("keyring") }),
  z.object({ store: z.literal("file"), token: z.string() }),
]);
type Login = z.infer<typeof Login>;

/**
 * Tokens are filed under the origin that issued them, and can be looked up in no other way. The
 * server on this machine changes its port when it must, so its data folder stands for it.
 */
const Logins = z.object({
  latest: Origin.optional(),
  /** The data folder of the server on this machine. It is used while there is no `latest`. */
  laptop: z.string().optional(),
  origins: z.record(z.string(), Login),
});
type Logins = z.infer<typeof Logins>;

export type Issuer = string | { dataDir: string };

const keyOf = (issuer: Issuer): string =>
  typeof issuer === "string" ? issuer : pathToFileURL(issuer.dataDir).href;

export async function savedPlaces(): Promise<Pick<Logins, "latest" | "laptop">> {
  const { latest, laptop } = await readLogins();
  return { latest, laptop };
}

/** Every data folder that a server on this machine is known to have used. */
export async function savedDataFolders(): Promise<string[]> {
  const { laptop, origins } = await readLogins();
  const issuers = Object.keys(origins).filter((key) => key.startsWith("file:"));
  return [...(laptop ? [laptop] : []), ...issuers.map((key) => fileURLToPath(key))];
}

/** Makes the server on this machine the one that commands use. */
export async function saveLaptop(dataDir: string): Promise<void> {
  await writeLogins({ laptop: dataDir, origins: (await readLogins()).origins });
}

export async function savedToken(issuer: Issuer): Promise<string | undefined> {
  const login = (await readLogins()).origins[keyOf(issuer)];
  if (login?.store !== "keyring") return login?.token;
  try {
    return (await (await keyringEntry(issuer)).getPassword()) ?? undefined;
  } catch {
    throw new CommandError(
      "The system keyring that holds your token is locked or out of reach; unlock it, or run `rove login` again.",
    );
  }
}

/** Saves the token in the system keyring, or else in the file, and says which. */
export async function saveToken(issuer: Issuer, token: string): Promise<Login["store"]> {
  const logins = await readLogins();
  const login = await keyringEntry(issuer)
    .then((entry) => entry.setPassword(token))
    .then(
      (): Login => ({ store: "keyring" }),
      (): Login => ({ store: "file", token }),
    );
  const latest = typeof issuer === "string" ? issuer : logins.latest;
  await writeLogins({ ...logins, latest, origins: { ...logins.origins, [keyOf(issuer)]: login } });
  return login.store;
}

export async function forgetToken(issuer: Issuer): Promise<void> {
  const logins = await readLogins();
  const { [keyOf(issuer)]: login, ...origins } = logins.origins;
  if (login?.store === "keyring") await (await keyringEntry(issuer)).deleteCredential();
  await writeLogins({ ...logins, origins });
}

async function keyringEntry(issuer: Issuer): Promise<AsyncEntry> {
  const keyring = await import("@napi-rs/keyring");
  // Linux's other store, the kernel's, forgets everything at a reboot.
  return new keyring.AsyncEntry("rove", keyOf(issuer), { linux: { store: "secret-service" } });
}

async function readLogins(): Promise<Logins> {
  try {
    return Logins.parse(JSON.parse(new TextDecoder().decode(await readFile(LOGINS_FILE))));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return { origins: {} };
    // A parser's own message would quote the file, token and all.
    throw new CommandError(
      `Cannot read ${LOGINS_FILE} (${code ?? "it is damaged"}); remove it and run \`rove login\`.`,
    );
  }
}

async function writeLogins(logins: Logins): Promise<void> {
  const draft = `${LOGINS_FILE}.${crypto.randomUUID()}`;
  try {
    await mkdir(FOLDER, { recursive: true, mode: 0o700 });
    await chmod(FOLDER, 0o700);
    await writeFile(draft, `${JSON.stringify(logins, null, 2)}\n`, { mode: 0o600, flush: true });
    await rename(draft, LOGINS_FILE);
  } catch (error) {
    throw new CommandError(
      `Cannot write ${LOGINS_FILE} (${(error as NodeJS.ErrnoException).code}).`,
    );
  }
}
