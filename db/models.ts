import { sql } from "kysely";
import { Refusal } from "../core/errors.ts";
import type { ModelConnection, ModelInput, ModelProfile } from "../core/models.ts";
import type { Actor } from "../core/people.ts";
import { seal, unseal } from "./crypto.ts";
import type { Db, Tx } from "./database.ts";

export type Profile = ModelConnection & Pick<ModelProfile, "isDefault" | "source">;

/** What the server was started with, as far as stored credentials are concerned. */
export type Keys = {
  /** `ROVE_SECRET`. */
  secret: string;
  environmentModel: ModelConnection | undefined;
  /** Every secret among the settings. */
  settingSecrets: string[];
};

/** The saved profiles with their keys or, while there is none, the environment's. */
export async function readProfiles(db: Db, { secret, environmentModel }: Keys): Promise<Profile[]> {
  const rows = await db.selectFrom("models").selectAll().orderBy("name").execute();
  if (rows.length === 0 && environmentModel) {
    return [{ ...environmentModel, isDefault: true, source: "environment" }];
  }
  return rows.map(({ sealedKey, ...row }) => ({
    ...row,
    apiKey: sealedKey === null ? "" : unseal(secret, sealedKey, row.baseUrl),
    source: "saved",
  }));
}

/** Fills in the saved key, which only ever goes to the address that it was entered for. */
export async function withKey(db: Db, keys: Keys, input: ModelInput): Promise<ModelConnection> {
  if (input.apiKey !== undefined) return { ...input, apiKey: input.apiKey };
  const saved = (await readProfiles(db, keys)).find(({ name }) => name === input.name);
  if (saved?.apiKey && saved.baseUrl !== input.baseUrl) {
    throw new Refusal(400, "apiKey: Enter the key again, because the address has changed.");
  }
  return { ...input, apiKey: saved?.apiKey ?? "" };
}

/** Changes go one at a time, so that there is never a second default. */
function changeModels<T>(db: Db, change: (tx: Tx) => Promise<T>): Promise<T> {
  return db.transact(async (tx) => {
    await sql`lock table models in exclusive mode`.execute(tx);
    return change(tx);
  });
}

export async function saveModel(
  db: Db,
  keys: Keys,
  by: Actor,
  input: ModelInput,
): Promise<Profile> {
  return changeModels(db, async (tx) => {
    const { apiKey, ...profile } = await withKey(tx, keys, input);
    const values = {
      ...profile,
      sealedKey: apiKey ? seal(keys.secret, apiKey, profile.baseUrl) : null,
    };
    const current = await tx
      .selectFrom("models")
      .select("name")
      .where("isDefault", "=", true)
      .executeTakeFirst();
    const isDefault = !current || current.name === profile.name;
    await tx
      .insertInto("models")
      .values({ ...values, isDefault })
      .onConflict((conflict) => conflict.column("name").doUpdateSet({ ...values, isDefault }))
      .execute();
    tx.audit({
      kind: "settings.model",
      by,
      details: { change: "saved", ...profile, newKey: input.apiKey !== undefined },
    });
    return { ...profile, apiKey, isDefault, source: "saved" };
  });
}

function noSuchModel(name: string): Refusal {
  return new Refusal(404, `There is no saved model profile named "${name}".`);
}

export async function setDefaultModel(db: Db, by: Actor, name: string): Promise<void> {
  await changeModels(db, async (tx) => {
    tx.audit({ kind: "settings.model", by, details: { change: "made default", name } });
    await tx.updateTable("models").set({ isDefault: false }).execute();
    await tx
      .updateTable("models")
      .set({ isDefault: true })
      .where("name", "=", name)
      .returning("name")
      .executeTakeFirstOrThrow(() => noSuchModel(name));
  });
}

export async function removeModel(db: Db, by: Actor, name: string): Promise<void> {
  await changeModels(db, async (tx) => {
    await tx
      .deleteFrom("models")
      .where("name", "=", name)
      .returning("name")
      .executeTakeFirstOrThrow(() => noSuchModel(name));
    tx.audit({ kind: "settings.model", by, details: { change: "removed", name } });
  });
}
