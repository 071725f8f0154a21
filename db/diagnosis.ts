/** Questions about a database that may not have Rove's tables, or not this build's. None of them writes. */
import { sql } from "kysely";
import type { McpHealth } from "../core/mcp.ts";
import { deriveKey } from "./crypto.ts";
import type { Db } from "./database.ts";

export type PostgresFacts = {
  major: number;
  isReadOnly: boolean;
  mayCreate: boolean;
  /** The version that is installed in this database, or else that could be. */
  pgvector: string | null;
  /** The migrations that have been applied. */
  applied: string[];
};

export async function hasTable(db: Db, name: string): Promise<boolean> {
  const found = sql<boolean>`to_regclass(${name}) is not null`.as("found");
  return (await db.selectNoFrom(found).executeTakeFirstOrThrow()).found;
}

export async function readPostgresFacts(db: Db): Promise<PostgresFacts> {
  const facts = await db
    .selectNoFrom([
      sql<number>`current_setting('server_version_num')::integer / 10000`.as("major"),
      sql<boolean>`current_setting('transaction_read_only')::boolean`.as("isReadOnly"),
      sql<boolean>`coalesce(has_schema_privilege(current_schema(), 'create'), false)`.as(
        "mayCreate",
      ),
      sql<string | null>`(select coalesce(installed_version, default_version)
        from pg_available_extensions where name = 'vector')`.as("pgvector"),
    ])
    .executeTakeFirstOrThrow();
  if (!(await hasTable(db, "kysely_migration"))) return { ...facts, applied: [] };
  const { rows } = await sql<{
    name: string;
  }>`select name from kysely_migration order by name`.execute(db);
  return { ...facts, applied: rows.map(({ name }) => name) };
}

/** A database that no Rove has finished starting on takes any secret. */
export async function identifyInstallation(
  db: Db,
  secret: string,
): Promise<{ id: string; isOwnSecret: boolean }> {
  const { id, secretCheck } = await db
    .selectFrom("installation")
    .select(["id", "secretCheck"])
    .executeTakeFirstOrThrow();
  return {
    id,
    isOwnSecret: secretCheck === null || secretCheck === deriveKey(secret, "check").toString("hex"),
  };
}

export type McpState = { name: string } & Pick<McpHealth, "status" | "message">;

export function listMcpHealth(db: Db): Promise<McpState[]> {
  return db
    .selectFrom("mcpServers")
    .select(["name", "status", "message"])
    .where("enabled", "=", true)
    .orderBy("name")
    .execute();
}
