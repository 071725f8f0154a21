import { sql } from "kysely";
import { Refusal } from "../core/errors.ts";
import {
  type Abilities,
  baseUrlOf,
  type ModelConnection,
  type ModelInput,
  ModelOptions,
  type ModelProfile,
  providerOf,
} from "../core/models.ts";
import type { Actor } from "../core/people.ts";
import { seal, unseal } from "./crypto.ts";
import { type Db, now, secondsFromNow, type Tx } from "./database.ts";

type Connection = ModelConnection & Pick<ModelProfile, "isDefault" | "source">;

export type Profile = Connection & {
  reported: Abilities;
  /** The provider has not been asked for its metadata lately. */
  reportIsDue: boolean;
};

/** What the server was started with, as far as stored credentials are concerned. */
export type Keys = {
  /** `ROVE_SECRET`. */
  secret: string;
  environmentModel: ModelConnection | undefined;
  /** Every secret among the settings. */
  settingSecrets: string[];
};

/** The saved profiles with their keys or, while there is none, the environment's. */
export async function readConnections(
  db: Db,
  { secret, environmentModel }: Keys,
): Promise<Connection[]> {
  const rows = await db
    .selectFrom("models")
    .select(["name", "kind", "baseUrl", "model", "options", "sealedKey", "isDefault"])
    .orderBy("name")
    .execute();
  if (rows.length === 0 && environmentModel) {
    return [{ ...environmentModel, isDefault: true, source: "environment" }];
  }
  return rows.map(({ sealedKey, options, ...row }) => ({
    ...row,
    ...options,
    apiKey: sealedKey === null ? "" : unseal(secret, sealedKey, row.baseUrl),
    source: "saved",
  }));
}

/** The same, with what each provider has said of its model. */
export async function readProfiles(db: Db, keys: Keys): Promise<Profile[]> {
  const [connections, reports] = await Promise.all([
    readConnections(db, keys),
    db
      .selectFrom("modelReports")
      .select(["provider", "abilities", sql<boolean>`due_at < ${now}`.as("isDue")])
      .execute(),
  ]);
  return connections.map((connection) => {
    const report = reports.find(({ provider }) => provider === providerOf(connection));
    return { ...connection, reported: report?.abilities ?? {}, reportIsDue: report?.isDue ?? true };
  });
}

/** Keeps a provider's metadata for a day. If it could not be asked, the last answer stays and is due again soon. */
export async function saveReport(
  db: Db,
  model: ModelConnection,
  abilities: Abilities | undefined,
): Promise<Abilities> {
  const values = {
    dueAt: secondsFromNow(abilities ? 86_400 : 300),
    ...(abilities && { abilities: JSON.stringify(abilities) }),
  };
  const saved = await db
    .insertInto("modelReports")
    .values({ provider: providerOf(model), abilities: "{}", ...values })
    .onConflict((conflict) => conflict.column("provider").doUpdateSet(values))
    .returning("abilities")
    .executeTakeFirstOrThrow();
  return saved.abilities;
}

/** Tidies the address and fills in the saved key, which only ever goes to the address that it was entered for. */
export async function toConnection(
  db: Db,
  keys: Keys,
  input: ModelInput,
): Promise<ModelConnection> {
  const baseUrl = baseUrlOf(input.kind, input.baseUrl);
  if (input.apiKey !== undefined) return { ...input, baseUrl, apiKey: input.apiKey };
  const saved = (await readConnections(db, keys)).find(({ name }) => name === input.name);
  if (saved?.apiKey && saved.baseUrl !== baseUrl) {
    throw new Refusal(400, "apiKey: Enter the key again, because the address has changed.");
  }
  return { ...input, baseUrl, apiKey: saved?.apiKey ?? "" };
}

/** Changes go one at a time, so that there is never a second default. */
function changeModels<T>(db: Db, change: (tx: Tx) => Promise<T>): Promise<T> {
  return db.transact(async (tx) => {
    await sql`lock table models in exclusive mode`.execute(tx);
    return change(tx);
  });
}

/** The very first profile becomes the default. After that, only an admin's choice makes one. */
export async function saveModel(
  db: Db,
  keys: Keys,
  by: Actor,
  input: ModelInput,
): Promise<Connection> {
  return changeModels(db, async (tx) => {
    const connection = await toConnection(tx, keys, input);
    const { name, kind, baseUrl, model, apiKey } = connection;
    const options = ModelOptions.parse(connection);
    const values = {
      name,
      kind,
      baseUrl,
      model,
      options: JSON.stringify(options),
      sealedKey: apiKey ? seal(keys.secret, apiKey, baseUrl) : null,
    };
    const { isDefault } = await tx
      .insertInto("models")
      .values({ ...values, isDefault: sql`not exists (select from models)` })
      .onConflict((conflict) => conflict.column("name").doUpdateSet(values))
      .returning("isDefault")
      .executeTakeFirstOrThrow();
    // It may be a larger model now.
    await tx
      .updateTable("conversations")
      .set({ fittingSize: null })
      .where("model", "=", name)
      .where("fittingSize", "is not", null)
      .execute();
    const details = {
      change: "saved",
      name,
      kind,
      baseUrl,
      model,
      ...options,
      newKey: input.apiKey !== undefined,
    };
    tx.audit({ kind: "settings.model", by, details });
    return { ...connection, isDefault, source: "saved" };
  });
}

function noSuchModel(name: string): Refusal {
  return new Refusal(404, `There is no saved model profile named "${name}".`);
}

export async function setDefaultModel(db: Db, by: Actor, name: string): Promise<void> {
  await changeModels(db, async (tx) => {
    await tx.updateTable("models").set({ isDefault: false }).execute();
    await tx
      .updateTable("models")
      .set({ isDefault: true })
      .where("name", "=", name)
      .returning("name")
      .executeTakeFirstOrThrow(() => noSuchModel(name));
    tx.audit({ kind: "settings.model", by, details: { change: "made default", name } });
  });
}

/** Conversations and people keep the name, so that nobody is moved to another model unasked. */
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

export async function readOwnModel(db: Db, personId: string): Promise<string | null> {
  return (
    await db
      .selectFrom("people")
      .select("model")
      .where("id", "=", personId)
      .executeTakeFirstOrThrow()
  ).model;
}

export async function setOwnModel(db: Db, by: Actor, name: string | null): Promise<void> {
  await db.transact(async (tx) => {
    await tx.updateTable("people").set({ model: name }).where("id", "=", by.id).execute();
    tx.audit({ kind: "settings.model", by, details: { change: "made own default", name } });
  });
}

/** The profile that this person's new conversations get: their own pick, or else the company's. */
export async function defaultModelFor(
  db: Db,
  personId: string,
  profiles: Connection[],
): Promise<string | undefined> {
  return (await readOwnModel(db, personId)) ?? profiles.find(({ isDefault }) => isDefault)?.name;
}

/** Gives the name back if it is a profile's, and otherwise says which there are. */
export function requireProfile(profiles: Connection[], name: string): string {
  const names = profiles.map((profile) => profile.name);
  if (names.includes(name)) return name;
  throw new Refusal(
    400,
    `model: There is no model profile named "${name}". The profiles are: ${names.join(", ") || "none yet"}.`,
  );
}
