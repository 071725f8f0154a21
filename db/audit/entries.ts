import { sql } from "kysely";
import type { AuditFilter } from "../../core/api/audit.ts";
import type { Page, Paging } from "../../core/api/route.ts";
import type { AuditEntry } from "../../core/audit.ts";
import { type Db, toPage } from "../database.ts";

export type StoredEntry = AuditEntry & { salt: string | null };

type Range = { after?: number; before?: number; order: "asc" | "desc"; limit: number };

async function readEntries(
  db: Db,
  filter: AuditFilter,
  { after, before, order, limit }: Range,
): Promise<StoredEntry[]> {
  const { kind, actorId, channel, callId, text, from, to } = filter;
  const searched = sql`concat_ws(' ', rule, details::jsonb, content::jsonb)`;
  const conditions = [
    after !== undefined && sql`audit.seq > ${after}`,
    before !== undefined && sql`audit.seq < ${before}`,
    kind && sql`${kind} in (kind, split_part(kind, '.', 1))`,
    actorId && sql`actor ->> 'id' = ${actorId}`,
    channel && sql`channel = ${channel}`,
    callId && sql`call_id = ${callId}`,
    // The text is looked for as JSON spells it, so that quotes and backslashes are found too.
    text && sql`strpos(lower(${searched}), lower(${JSON.stringify(text).slice(1, -1)})) > 0`,
    from && sql`at >= ${new Date(from)}`,
    to && sql`at < ${new Date(to)}`,
  ].filter(Boolean);
  const rows = await db
    .selectFrom("audit")
    .leftJoin("auditContent", "auditContent.seq", "audit.seq")
    .selectAll("audit")
    .select(["content", "salt"])
    .where(sql<boolean>`${sql.join([sql`true`, ...conditions], sql` and `)}`)
    .orderBy("audit.seq", order)
    .limit(limit)
    .execute();
  // A time that someone has tampered into `infinity` must fail verification, not crash it.
  return rows.map((row) => ({ ...row, seq: Number(row.seq), at: new Date(row.at).toJSON() ?? "" }));
}

export async function listEntries(
  db: Db,
  { limit, cursor, ...filter }: Paging & AuditFilter,
): Promise<Page<AuditEntry>> {
  const before = cursor === undefined ? undefined : Number(cursor);
  const entries = await readEntries(db, filter, { before, order: "desc", limit: limit + 1 });
  return toPage(
    entries.map((entry) => ({ entry, position: String(entry.seq) })),
    limit,
    ({ entry }) => entry,
  );
}

const BATCH = 500;

/** Every matching entry up to `lastSeq`, oldest first, in memory that does not grow with the log. */
export async function* eachEntry(
  db: Db,
  filter: AuditFilter,
  lastSeq: number,
): AsyncGenerator<StoredEntry> {
  let after: number | undefined;
  for (;;) {
    const entries = await readEntries(db, filter, {
      after,
      before: lastSeq + 1,
      order: "asc",
      limit: BATCH,
    });
    yield* entries;
    if (entries.length < BATCH) return;
    after = entries.at(-1)?.seq;
  }
}

export type Head = { seq: number; hash: string; signature: string };

/** The head as stored, and the highest entry that exists. Both come from one snapshot. */
export async function readHead(db: Db): Promise<Head & { lastSeq: number }> {
  const row = await db
    .selectFrom("auditHead")
    .leftJoin("audit", "audit.seq", "auditHead.seq")
    .select([
      "auditHead.seq",
      "signature",
      "hash",
      sql<string | null>`(select max(seq) from audit)`.as("lastSeq"),
    ])
    .executeTakeFirst();
  return {
    seq: Number(row?.seq ?? 0),
    hash: row?.hash ?? "",
    signature: row?.signature ?? "",
    lastSeq: Number(row?.lastSeq ?? 0),
  };
}

export function formatHead({ seq, hash, signature }: Head): string {
  return `rove-head:${seq}:${hash}:${signature}`;
}
