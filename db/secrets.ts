import type { Db } from "./database.ts";
import { type Keys, readConnections } from "./models.ts";
import { readSso } from "./sso.ts";
import { readVault } from "./vault.ts";

/** Every value that must never be passed on. */
export async function readSecrets(db: Db, keys: Keys): Promise<string[]> {
  const [profiles, sso, vault] = await Promise.all([
    readConnections(db, keys),
    readSso(db, keys.secret),
    readVault(db, keys.secret),
  ]);
  return [
    ...keys.settingSecrets,
    ...profiles.map(({ apiKey }) => apiKey),
    sso?.clientSecret ?? "",
    ...vault.map(([, value]) => value),
  ];
}
