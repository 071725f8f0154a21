import { sql } from "kysely";
import { Refusal } from "../../core/errors.ts";
import type { Tx } from "../database.ts";

/** Changes to plugins are rare, and each checks names across all of them, so they take turns. */
export async function lockPlugins(tx: Tx): Promise<void> {
  await sql`select pg_advisory_xact_lock(hashtextextended('plugins', 0))`.execute(tx);
}

/** An active plugin's id begins the names of its tools, so no MCP server may take it. */
export async function refusePluginsName(tx: Tx, name: string): Promise<void> {
  await lockPlugins(tx);
  const plugin = await tx
    .selectFrom("pluginInstallations")
    .select("pluginId")
    .where("pluginId", "=", name.toLowerCase())
    .where("activeDigest", "is not", null)
    .executeTakeFirst();
  if (plugin) throw new Refusal(409, `name: An active plugin is already named ${plugin.pluginId}.`);
}
