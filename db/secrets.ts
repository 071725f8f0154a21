import { sql } from "kysely";
import { unseal } from "./crypto.ts";
import type { Db } from "./database.ts";
import type { Keys } from "./models.ts";
import { contextOf } from "./vault.ts";

/** Every value that must never be passed on. It is one query, since every message and step asks. */
export async function readSecrets(db: Db, { secret, settingSecrets }: Keys): Promise<string[]> {
  const { rows } = await sql<{
    sealed: string;
    address: string | null;
    owner: string;
    name: string;
  }>`
    select sealed, null as address, owner, name from vault
    union all select sealed_key, base_url, '', '' from models where sealed_key is not null
    union all select sealed_sso_secret, sso ->> 'issuer', '', '' from installation
      where sealed_sso_secret is not null and sso ->> 'issuer' is not null
  `.execute(db);
  const stored = rows.map(({ sealed, address, owner, name }) =>
    unseal(secret, sealed, address ?? contextOf(owner, name)),
  );
  return [...settingSecrets, ...stored];
}
