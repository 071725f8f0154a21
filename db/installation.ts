import { sql } from "kysely";
import { StartError } from "../core/errors.ts";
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

export async function saveInstructions(db: Db, instructions: string): Promise<void> {
  await db.updateTable("installation").set({ instructions }).execute();
}
