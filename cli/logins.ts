import { chmod, mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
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

/** Tokens are filed under the origin that issued them, and can be looked up in no other way. */
const Logins = z.object({ latest: Origin.optional(), origins: z.record(z.string(), Login) });
type Logins = z.infer<typeof Logins>;

/** The origin of the latest login. */
export async function savedOrigin(): Promise<string | undefined> {
  return (await readLogins()).latest;
}

export async function savedToken(origin: string): Promise<string | undefined> {
  const login = (await readLogins()).origins[origin];
  if (login?.store !== "keyring") return login?.token;
  try {
    return (await (await keyringEntry(origin)).getPassword()) ?? undefined;
  } catch {
    throw new CommandError(
      "The system keyring that holds your token is locked or out of reach; unlock it, or run `rove login` again.",
    );
  }
}

/** Saves the token in the system keyring, or else in the file, and says which. */
export async function saveToken(origin: string, token: string): Promise<Login["store"]> {
  const { origins } = await readLogins();
  const login = await keyringEntry(origin)
    .then((entry) => entry.setPassword(token))
    .then(
      (): Login => ({ store: "keyring" }),
      (): Login => ({ store: "file", token }),
    );
  await writeLogins({ latest: origin, origins: { ...origins, [origin]: login } });
  return login.store;
}

export async function forgetToken(origin: string): Promise<void> {
  const logins = await readLogins();
  const { [origin]: login, ...origins } = logins.origins;
  if (login?.store === "keyring") await (await keyringEntry(origin)).deleteCredential();
  await writeLogins({ ...logins, origins });
}

async function keyringEntry(origin: string): Promise<AsyncEntry> {
  const keyring = await import("@napi-rs/keyring");
  // Linux's other store, the kernel's, forgets everything at a reboot.
  return new keyring.AsyncEntry("rove", origin, { linux: { store: "secret-service" } });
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
