import type { McpConnection } from "../../core/mcp.ts";
import type { Actor } from "../../core/people.ts";
import { fingerprint, seal, unseal } from "../crypto.ts";
import { type Db, now, secondsFromNow, type Tx } from "../database.ts";
import { putSecrets, readVault } from "../vault.ts";
import { audit, changedMeanwhile, noSuchServer, revised } from "./servers.ts";

/** Rove's standing with one OAuth provider. Its tokens go to this token endpoint and no other. */
export type Registration = {
  issuer: string;
  tokenEndpoint: string;
  authMethods: string[];
  resource?: string;
  client: { client_id: string; client_secret?: string; token_endpoint_auth_method?: string };
  scope?: string;
};

export type Grant = Registration & { accessToken: string; refreshToken?: string; renewAt?: number };

export type PendingSignIn = {
  id: string;
  revision: string;
  registration: Registration;
  codeVerifier: string;
  redirectUri: string;
  /** What the answer's `iss` must be, and whether the provider promised one. */
  iss: { value: string; isRequired: boolean };
};

export type Ref = Pick<McpConnection, "id" | "revision">;

const SIGN_IN_SECONDS = 600;
/** Longer than a token request may take. */
const RENEWAL_SECONDS = 20;

export async function readGrant(
  db: Db,
  secret: string,
  { id, revision }: Ref,
): Promise<Grant | undefined> {
  const row = await db
    .selectFrom("mcpServers")
    .select("sealedGrant")
    .where("id", "=", id)
    .where("revision", "=", revision)
    .executeTakeFirst();
  return row?.sealedGrant
    ? JSON.parse(unseal(secret, row.sealedGrant, `mcp ${id} oauth`))
    : undefined;
}

/** The values that these replace stay masked too: they may still be valid, and be in an answer on its way. */
async function maskGrant(tx: Tx, secret: string, id: string, grant: Grant): Promise<void> {
  const owner = `mcp ${id} oauth`;
  const kept = new Map(await readVault(tx, secret, owner));
  const { accessToken, refreshToken, client } = grant;
  const values = { accessToken, refreshToken, clientSecret: client.client_secret };
  for (const [name, value] of Object.entries(values)) {
    if (!value || value === kept.get(name)) continue;
    await putSecrets(tx, secret, owner, {
      [name]: value,
      [`earlier ${name}`]: kept.get(name) ?? null,
    });
  }
}

function sealGrant(secret: string, id: string, grant: Grant): string {
  return seal(secret, JSON.stringify(grant), `mcp ${id} oauth`);
}

/** The lock is a lease in the row, so neither its holder nor a waiter keeps a connection from the pool. */
export async function lockRenewal(db: Db, { id, revision }: Ref): Promise<boolean> {
  const row = await db
    .updateTable("mcpServers")
    .set({ renewingUntil: secondsFromNow(RENEWAL_SECONDS) })
    .where("id", "=", id)
    .where("revision", "=", revision)
    .where((eb) => eb("renewingUntil", "is", null).or("renewingUntil", "<", now))
    .returning("id")
    .executeTakeFirst();
  return row !== undefined;
}

/** Stores a renewed grant, or with null forgets one that the provider has ended. */
export function unlockRenewal(
  db: Db,
  secret: string,
  { id, revision }: Ref,
  grant?: Grant | null,
): Promise<void> {
  return db.transact(async (tx) => {
    const row = await tx
      .updateTable("mcpServers")
      .set({ renewingUntil: null, sealedGrant: grant && sealGrant(secret, id, grant) })
      .where("id", "=", id)
      .where("revision", "=", revision)
      .returning("id")
      .executeTakeFirst();
    if (row && grant) await maskGrant(tx, secret, id, grant);
  });
}

export async function savePendingSignIn(
  db: Db,
  secret: string,
  by: Actor,
  state: string,
  pending: PendingSignIn,
): Promise<void> {
  const stateHash = fingerprint(state);
  await db.deleteFrom("mcpSignIns").where("expiresAt", "<", now).execute();
  await db
    .insertInto("mcpSignIns")
    .values({
      stateHash,
      serverId: pending.id,
      personId: by.id,
      sealed: seal(secret, JSON.stringify(pending), stateHash),
      expiresAt: secondsFromNow(SIGN_IN_SECONDS),
    })
    .execute();
}

/** Once only, and only for the admin who began it. */
export async function takePendingSignIn(
  db: Db,
  secret: string,
  by: Actor,
  state: string,
): Promise<PendingSignIn | undefined> {
  const row = await db
    .deleteFrom("mcpSignIns")
    .where("stateHash", "=", fingerprint(state))
    .where("personId", "=", by.id)
    .where("expiresAt", ">", now)
    .returningAll()
    .executeTakeFirst();
  return row && JSON.parse(unseal(secret, row.sealed, row.stateHash));
}

/** A new revision, since calls may now act as someone else. */
export function saveSignIn(
  db: Db,
  secret: string,
  by: Actor,
  { id, revision }: Ref,
  grant: Grant,
): Promise<void> {
  return db.transact(async (tx) => {
    const { name } = await tx
      .updateTable("mcpServers")
      .set({
        ...revised(),
        sealedGrant: sealGrant(secret, id, grant),
        clientIssuer: grant.issuer,
        challenge: null,
      })
      .where("id", "=", id)
      .where("revision", "=", revision)
      .returning("name")
      .executeTakeFirstOrThrow(changedMeanwhile);
    await maskGrant(tx, secret, id, grant);
    audit(tx, by, "signed in to the MCP server", name);
  });
}

export async function recordFailedSignIn(
  db: Db,
  { id, revision }: Ref,
  message: string,
): Promise<void> {
  await db
    .updateTable("mcpServers")
    .set({ message, checkAt: secondsFromNow(SIGN_IN_SECONDS / 2) })
    .where("id", "=", id)
    .where("revision", "=", revision)
    .execute();
}

export function signOut(db: Db, by: Actor, id: string): Promise<void> {
  return db.transact(async (tx) => {
    const { name } = await tx
      .updateTable("mcpServers")
      .set({ ...revised(), sealedGrant: null })
      .where("id", "=", id)
      .returning("name")
      .executeTakeFirstOrThrow(noSuchServer);
    audit(tx, by, "signed out of the MCP server", name);
  });
}
