import { seal, unseal } from "./crypto.ts";
import type { Db } from "./database.ts";

// Whatever is kept here is sealed, and masked in all text from the moment that it commits.

export function contextOf(owner: string, name: string): string {
  return JSON.stringify([owner, name]);
}

/** Adds or replaces the named secrets of `owner`, such as `mcp ID`. Null removes one. */
export async function putSecrets(
  db: Db,
  secret: string,
  owner: string,
  values: Record<string, string | null>,
): Promise<void> {
  for (const [name, value] of Object.entries(values)) {
    if (value === null) {
      await db.deleteFrom("vault").where("owner", "=", owner).where("name", "=", name).execute();
      continue;
    }
    const sealed = seal(secret, value, contextOf(owner, name));
    await db
      .insertInto("vault")
      .values({ owner, name, sealed })
      .onConflict((conflict) => conflict.columns(["owner", "name"]).doUpdateSet({ sealed }))
      .execute();
  }
}

export async function dropSecrets(db: Db, owner: string): Promise<void> {
  await db.deleteFrom("vault").where("owner", "=", owner).execute();
}

/** One owner's secrets, or else everyone's. */
export async function readVault(
  db: Db,
  secret: string,
  owner?: string,
): Promise<[name: string, value: string][]> {
  const all = db.selectFrom("vault").selectAll();
  const rows = await (owner === undefined ? all : all.where("owner", "=", owner)).execute();
  return rows.map((row) => [row.name, unseal(secret, row.sealed, contextOf(row.owner, row.name))]);
}
