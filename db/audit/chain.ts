import { createHmac, randomBytes } from "node:crypto";
import { type Kysely, sql } from "kysely";
import type { AuditEntry, AuditKind } from "../../core/audit.ts";
import { Refusal } from "../../core/errors.ts";
import { canonicalJson, type Json, type JsonObject } from "../../core/json.ts";
import type { Actor, Channel } from "../../core/people.ts";
import { deriveKey } from "../crypto.ts";
import type { Tables } from "../tables.ts";

type Fields = Record<string, Json | undefined>;

export type NewEntry = {
  kind: AuditKind;
  /** Absent when Rove acts by itself. Someone who is not signed in has only a channel. */
  by?: Partial<Actor> & { channel: Channel };
  conversationId?: string;
  callId?: string;
  rule?: string | null;
  /** Kept for good, so never an argument, nor an unkeyed digest from which one could be guessed. */
  details?: Fields;
  content?: Fields;
};

export function auditKey(secret: string): Buffer {
  return deriveKey(secret, "audit");
}

function mac(key: Buffer, ...parts: Json[]): string {
  return createHmac("sha256", key).update(canonicalJson(parts)).digest("hex");
}

/** The salt is erased with the content, and then not even the key can confirm a guess at it. */
export function digestContent(key: Buffer, salt: string, content: JsonObject): string {
  return mac(key, "content", salt, content);
}

/** Only the latest signature is stored, so the table alone is not enough to wind the chain back. */
export function signHead(key: Buffer, { seq, hash }: { seq: number; hash: string }): string {
  return mac(key, "head", seq, hash);
}

export function hashEntry(
  key: Buffer,
  previousSignature: string,
  entry: Omit<AuditEntry, "hash" | "content">,
): string {
  const { seq, at, kind, actor, channel, conversationId, callId, rule, details, contentDigest } =
    entry;
  return mac(
    key,
    "entry",
    previousSignature,
    seq,
    at,
    kind,
    actor,
    channel,
    conversationId,
    callId,
    rule,
    details,
    contentDigest,
  );
}

export function accessChanged(): Refusal {
  return new Refusal(403, "Your access changed while this request was under way.");
}

/**
 * Every change of standing passes through the chain's lock too. So nothing commits on the strength
 * of a role that was lost while its request was under way.
 */
async function readActors(
  tx: Kysely<Tables>,
  entries: NewEntry[],
): Promise<NonNullable<AuditEntry["actor"]>[]> {
  const ids = entries.flatMap(({ by }) => by?.id ?? []);
  const people = await tx
    .selectFrom("people")
    .select(["id", "name", "email", "role", "active"])
    .where("id", "=", sql<string>`any(${ids})`)
    .execute();
  for (const { by } of entries) {
    if (
      by?.role &&
      !people.some(({ id, role, active }) => id === by.id && role === by.role && active)
    ) {
      throw accessChanged();
    }
  }
  return people.map(({ id, name, email }) => ({ id, name, email }));
}

export async function appendEntries(
  tx: Kysely<Tables>,
  key: Buffer,
  entries: NewEntry[],
): Promise<void> {
  if (entries.length === 0) return;
  const head = await tx
    .updateTable("auditHead")
    .set({ seq: sql`seq` })
    .returning(["seq", "signature", sql<Date>`clock_timestamp()`.as("at")])
    .executeTakeFirstOrThrow();

  const actors = await readActors(tx, entries);

  let seq = Number(head.seq);
  let { signature } = head;
  for (const {
    kind,
    by,
    conversationId = null,
    callId = null,
    rule = null,
    ...fields
  } of entries) {
    seq += 1;
    const salt = randomBytes(16).toString("hex");
    const details = JSON.stringify(fields.details ?? {});
    const content = JSON.stringify(fields.content ?? {});
    const contentDigest = content === "{}" ? null : digestContent(key, salt, JSON.parse(content));
    const actor = actors.find(({ id }) => id === by?.id) ?? null;
    const row = {
      seq,
      kind,
      channel: by?.channel ?? null,
      conversationId,
      callId,
      rule,
      contentDigest,
    };
    const hash = hashEntry(key, signature, {
      ...row,
      actor,
      at: head.at.toISOString(),
      details: JSON.parse(details),
    });
    signature = signHead(key, { seq, hash });
    await tx
      .insertInto("audit")
      .values({ ...row, hash, at: head.at, actor: actor && JSON.stringify(actor), details })
      .execute();
    if (contentDigest) await tx.insertInto("auditContent").values({ seq, salt, content }).execute();
  }
  await tx.updateTable("auditHead").set({ seq, signature }).execute();
}
