import { sql } from "kysely";
import { StartError } from "../core/errors.ts";
import type { JsonObject } from "../core/json.ts";
import type { Actor } from "../core/people.ts";
import { deriveKey } from "./crypto.ts";
import type { Db } from "./database.ts";

/** Gives this installation's id, after checking that its credentials were sealed with this secret. */
export async function openInstallation(db: Db, secret: string): Promise<string> {
  const check = deriveKey(secret, "check").toString("hex");
  const { id, secretCheck } = await db
    .updateTable("installation")
    .set({ secretCheck: sql`coalesce(secret_check, ${check})` })
    .returning(["id", "secretCheck"])
    .executeTakeFirstOrThrow();
  if (secretCheck !== check) {
    throw new StartError(
      "ROVE_SECRET is not the one that this database was set up with; restore that one.",
    );
  }
  return id;
}

export async function readInstructions(db: Db): Promise<string> {
  const row = await db.selectFrom("installation").select("instructions").executeTakeFirstOrThrow();
  return row.instructions;
}

export async function saveInstructions(db: Db, by: Actor, instructions: string): Promise<void> {
  await db.transact(async (tx) => {
    await tx.updateTable("installation").set({ instructions }).execute();
    tx.audit({ kind: "settings.instructions", by, content: { instructions } });
  });
}

/** Settings from the environment change only between starts, so a start records any that differ. */
export async function recordServerSettings(db: Db, details: JsonObject): Promise<void> {
  const serverSettings = JSON.stringify(details);
  await db.transact(async (tx) => {
    const changed = await tx
      .updateTable("installation")
      .set({ serverSettings })
      .where(sql<boolean>`server_settings is distinct from ${serverSettings}`)
      .returning("id")
      .executeTakeFirst();
    if (changed) tx.audit({ kind: "settings.server", details });
  });
}
