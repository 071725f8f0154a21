import { hash } from "node:crypto";
import { sql } from "kysely";
import type { Challenge, Findings, McpConnection } from "../../core/mcp.ts";
import { type Db, now, secondsFromNow } from "../database.ts";

const HEALTHY_SECONDS = 300;
const UNHEALTHY_SECONDS = 30;

export async function listDueServers(db: Db): Promise<string[]> {
  const rows = await db
    .selectFrom("mcpServers")
    .select("id")
    .where("enabled", "=", true)
    .where("checkAt", "<=", now)
    .execute();
  return rows.map(({ id }) => id);
}

/** The next check is set before this one begins, so that a change announced meanwhile is not lost. */
export async function beginCheck(db: Db, id: string, onlyIfDue: boolean): Promise<boolean> {
  const row = await db
    .updateTable("mcpServers")
    .set({ checkAt: secondsFromNow(HEALTHY_SECONDS) })
    .where("id", "=", id)
    .$if(onlyIfDue, (query) => query.where("checkAt", "<=", now))
    .returning("id")
    .executeTakeFirst();
  return row !== undefined;
}

export async function makeCheckDue(
  db: Db,
  { id, revision }: Pick<McpConnection, "id" | "revision">,
  challenge?: Challenge,
): Promise<void> {
  await db
    .updateTable("mcpServers")
    .set({ checkAt: now, challenge: challenge && JSON.stringify(challenge) })
    .where("id", "=", id)
    .where("revision", "=", revision)
    .execute();
}

/** Stores nothing if the connection has changed since. Gives the tools that have changed or gone. */
export function recordFindings(
  db: Db,
  { id, revision }: McpConnection,
  findings: Findings,
): Promise<string[]> {
  return db.transact(async (tx) => {
    const before = await tx
      .selectFrom("mcpServers")
      .select(["status", "toolsDigest"])
      .where("id", "=", id)
      .where("revision", "=", revision)
      .forUpdate()
      .executeTakeFirst();
    if (!before) return [];
    const update = tx
      .updateTable("mcpServers")
      .set({ status: findings.status, checkedAt: now })
      .where("id", "=", id);
    if (findings.status !== "ok") {
      await update
        .set({
          message: findings.message,
          checkAt: sql`least(check_at, ${secondsFromNow(UNHEALTHY_SECONDS)})`,
          challenge: "challenge" in findings ? JSON.stringify(findings.challenge) : undefined,
        })
        .execute();
      return [];
    }
    const healthy = update.set({ message: "", ...(before.status !== "ok" && { challenge: null }) });
    const tools = JSON.stringify(findings.tools);
    const toolsDigest = hash("sha256", tools);
    if (toolsDigest === before.toolsDigest) {
      await healthy.execute();
      return [];
    }
    const old = await tx
      .selectFrom("mcpServers")
      .select("tools")
      .where("id", "=", id)
      .executeTakeFirstOrThrow();
    await healthy.set({ tools, toolsDigest }).execute();
    const usable = new Set(
      findings.tools.filter(({ problem }) => !problem).map(({ digest }) => digest),
    );
    return old.tools
      .filter(({ digest, problem }) => !problem && !usable.has(digest))
      .map(({ name }) => name);
  });
}
