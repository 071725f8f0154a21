import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { sql } from "kysely";
import type { Findings, McpConnection } from "../../core/mcp.ts";
import { type Outline, serverNameOf } from "../../core/plugins/installation.ts";
import type { Db, Tx } from "../database.ts";
import { beginCheck, recordFindings } from "../mcp/checks.ts";
import { dropServerSecrets, maskTarget, readServers, revised, sealTarget } from "../mcp/servers.ts";
import { targetFrom } from "../mcp/target.ts";
import type { InstallationRow } from "./read.ts";
import type { SwitchedOff } from "./tables.ts";

/** One of a version's MCP servers. With no `findings`, it is checked once it is saved. */
export type PlannedServer = McpConnection & { name: string; findings?: Findings };

/** A server keeps its row, and with it any sign-in, only while its address stays the same. */
export async function planServers(
  db: Db,
  secret: string,
  installationId: string,
  manifest: Outline,
  secrets: Record<string, string>,
): Promise<PlannedServer[]> {
  const own = (await readServers(db, secret)).filter(({ plugin }) => plugin?.id === installationId);
  return manifest.servers.map((server) => {
    const name = serverNameOf(manifest.id, server.id);
    const target = targetFrom({ url: server.url, token: server.secret && secrets[server.secret] });
    const saved = own.find(
      (each) => each.name === name && "url" in each.target && each.target.url === server.url,
    );
    const isSame = saved && isDeepStrictEqual(saved.target, target);
    return {
      ...{ name, target, id: saved?.id ?? randomUUID() },
      revision: isSame ? saved.revision : randomUUID(),
    };
  });
}

/** Makes these the installation's only servers. Gives the tools that are switched off, by server. */
export async function swapServers(
  tx: Tx,
  secret: string,
  { id: installationId, switchedOff }: InstallationRow,
  servers: PlannedServer[],
): Promise<SwitchedOff["tools"]> {
  const before = await tx
    .selectFrom("mcpServers")
    .select(["id", "name", "switchedOff"])
    .where("installationId", "=", installationId)
    .forUpdate()
    .execute();
  const off = new Map(switchedOff.tools);
  for (const old of before) {
    off.set(old.name, old.switchedOff);
    if (servers.some(({ id }) => id === old.id)) continue;
    await tx.deleteFrom("mcpServers").where("id", "=", old.id).execute();
    await dropServerSecrets(tx, old.id);
  }
  for (const server of servers) {
    const { id, name, revision, target, findings } = server;
    const sealedTarget = sealTarget(secret, id, target);
    await tx
      .insertInto("mcpServers")
      .values({ id, name, revision, sealedTarget, installationId, switchedOff: off.get(name) })
      .onConflict((conflict) =>
        conflict
          .column("id")
          .doUpdateSet({ ...revised(revision), sealedTarget, sealedGrant: null, challenge: null })
          .where(sql<boolean>`mcp_servers.revision <> ${revision}`),
      )
      .execute();
    await maskTarget(tx, secret, server);
    if (!findings) continue;
    await beginCheck(tx, id, false);
    await recordFindings(tx, server, findings);
  }
  return [...off];
}
