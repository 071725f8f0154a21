import { randomUUID } from "node:crypto";
import { type Selectable, sql, type UpdateObject } from "kysely";
import { Refusal } from "../../core/errors.ts";
import { type McpConnection, type McpServer, type McpTarget, toolNameOf } from "../../core/mcp.ts";
import type { Actor } from "../../core/people.ts";
import type { Followup } from "../../core/workflows.ts";
import { voidApprovals } from "../approvals/void.ts";
import { seal, unseal } from "../crypto.ts";
import { type Db, now, type Tx } from "../database.ts";
import { refusePluginsName } from "../plugins/lock.ts";
import type { Tables } from "../tables.ts";
import { dropSecrets, putSecrets } from "../vault.ts";
import { hideKeys } from "./keys.ts";
import { secretsOf, wordsOf } from "./target.ts";

// Each change here joins the caller's transaction if there is one. Once that has committed, the caller
// voids the server's approvals. Its next check is due at once.

type Plugin = { id: string; name: string; revision: string } | null;
type Row = Selectable<Tables["mcpServers"]> & { plugin: Plugin };
export type Server = Row & McpConnection;

const REMOVED = "removed the MCP server";

const plugin = sql<Plugin>`(
  select json_build_object('id', id, 'name', plugin_id, 'revision', revision)
  from plugin_installations where id = mcp_servers.installation_id)`.as("plugin");

export function noSuchServer(): Refusal {
  return new Refusal(404, "There is no such MCP server.");
}

function toServer(secret: string, row: Row): Server {
  return { ...row, target: JSON.parse(unseal(secret, row.sealedTarget, `mcp ${row.id}`)) };
}

export async function readServers(db: Db, secret: string): Promise<Server[]> {
  const rows = await db
    .selectFrom("mcpServers")
    .selectAll()
    .select(plugin)
    .orderBy(sql`lower(name)`)
    .execute();
  return rows.map((row) => toServer(secret, row));
}

export async function findServer(db: Db, secret: string, id: string): Promise<Server | undefined> {
  const row = await db
    .selectFrom("mcpServers")
    .selectAll()
    .select(plugin)
    .where("id", "=", id)
    .executeTakeFirst();
  return row && toServer(secret, row);
}

export async function readServer(db: Db, secret: string, id: string): Promise<Server> {
  const server = await findServer(db, secret, id);
  if (!server) throw noSuchServer();
  return server;
}

/** The revisions that may have an open connection. */
export async function readLiveRevisions(db: Db): Promise<Set<string>> {
  const rows = await db
    .selectFrom("mcpServers")
    .select("revision")
    .where("enabled", "=", true)
    .execute();
  return new Set(rows.map(({ revision }) => revision));
}

export function toView(server: Server): McpServer {
  const { id, name, enabled, target, status, message, checkedAt, challenge } = server;
  const [first = "", ...args] = hideKeys(wordsOf(target)).shown;
  const http = "url" in target ? target : undefined;
  const stdio = "command" in target ? target : undefined;
  const off = new Set(server.switchedOff);
  const wish = challenge ? "Some of its tools need a sign-in with more access." : "";
  return {
    ...{ id, name, enabled, args },
    plugin: server.plugin && { id: server.plugin.id, name: server.plugin.name },
    url: http ? first : null,
    hasToken: Boolean(http?.token),
    clientId: http?.clientId || null,
    hasClientSecret: Boolean(http?.clientSecret),
    signedIn: server.sealedGrant !== null,
    command: stdio ? first : null,
    envNames: Object.keys(stdio?.env ?? {}),
    plainEnv: stdio?.plainEnv ?? {},
    health: { status, message: message || wish, checkedAt: checkedAt?.toISOString() ?? null },
    tools: server.tools.map(({ name, description, readOnlyHint, problem }) => ({
      ...{ name, description, readOnlyHint, problem },
      enabled: problem === null && !off.has(name),
    })),
  };
}

export function audit(tx: Tx, by: Actor, change: string, name: string): void {
  tx.audit({ kind: "settings.mcp", by, details: { change, name } });
}

/** What every change to a connection sets. */
export function revised(revision: string = randomUUID()): UpdateObject<Tables, "mcpServers"> {
  return { revision, status: "checking", message: "", checkAt: now, renewingUntil: null };
}

export function sealTarget(secret: string, id: string, target: McpTarget): string {
  return seal(secret, JSON.stringify(target), `mcp ${id}`);
}

export async function maskTarget(
  tx: Tx,
  secret: string,
  { id, target }: McpConnection,
): Promise<void> {
  await dropSecrets(tx, `mcp ${id}`);
  await putSecrets(tx, secret, `mcp ${id}`, Object.fromEntries(secretsOf(target).entries()));
}

export async function dropServerSecrets(tx: Tx, id: string): Promise<void> {
  await dropSecrets(tx, `mcp ${id}`);
  await dropSecrets(tx, `mcp ${id} oauth`);
}

export function addServer(
  db: Db,
  secret: string,
  by: Actor,
  name: string,
  connection: McpConnection,
): Promise<void> {
  const { id, revision, target } = connection;
  return db.transact(async (tx) => {
    await refusePluginsName(tx, name);
    await tx
      .insertInto("mcpServers")
      .values({ id, name, revision, sealedTarget: sealTarget(secret, id, target) })
      .onConflict((conflict) => conflict.doNothing())
      .returning("id")
      .executeTakeFirstOrThrow(
        () => new Refusal(409, `There is already an MCP server named ${name}.`),
      );
    await maskTarget(tx, secret, connection);
    audit(tx, by, "added the MCP server", name);
  });
}

export function changedMeanwhile(): Refusal {
  return new Refusal(409, "This MCP server was changed meanwhile. Look at it again.");
}

/** A sign-in does not outlast this: it was for the old address and client. */
export function replaceServer(
  db: Db,
  secret: string,
  by: Actor,
  saved: Server,
  { revision, target }: McpConnection,
): Promise<void> {
  const { id } = saved;
  const keepsSecret =
    "url" in target &&
    "url" in saved.target &&
    target.url === saved.target.url &&
    target.clientSecret === saved.target.clientSecret;
  return db.transact(async (tx) => {
    await tx
      .updateTable("mcpServers")
      .set({
        ...revised(revision),
        sealedTarget: sealTarget(secret, id, target),
        sealedGrant: null,
        challenge: null,
        ...(!keepsSecret && { clientIssuer: null }),
      })
      .where("id", "=", id)
      .where("revision", "=", saved.revision)
      .returning("id")
      .executeTakeFirstOrThrow(changedMeanwhile);
    await maskTarget(tx, secret, { id, revision, target });
    audit(tx, by, "changed the MCP server", saved.name);
  });
}

/** Gives its name. */
export function removeServer(db: Db, by: Actor, id: string): Promise<string> {
  return db.transact(async (tx) => {
    const { name } = await tx
      .deleteFrom("mcpServers")
      .where("id", "=", id)
      .returning("name")
      .executeTakeFirstOrThrow(noSuchServer);
    await dropServerSecrets(tx, id);
    tx.audit({ kind: "settings.mcp", by, details: { change: REMOVED, name, id } });
    return name;
  });
}

export async function readServerIds(db: Db): Promise<Set<string>> {
  const rows = await db.selectFrom("mcpServers").select("id").execute();
  return new Set(rows.map(({ id }) => id));
}

/** A missing row alone proves nothing: the server may be about to be saved, or this may be another database. */
export async function findRemovedServers(db: Db, missing: string[]): Promise<string[]> {
  const { rows } = await sql<{ id: string }>`
    select details ->> 'id' as id from audit
    where kind = 'settings.mcp' and details ->> 'change' = ${REMOVED} and details ->> 'id' = any(${missing})`.execute(
    db,
  );
  return rows.map(({ id }) => id);
}

/** The revision stays, so that a token whose renewal is under way is not lost. */
export function switchServer(db: Db, by: Actor, id: string, enabled: boolean): Promise<void> {
  return db.transact(async (tx) => {
    const row = await tx
      .updateTable("mcpServers")
      .set({ enabled, checkAt: now })
      .where("id", "=", id)
      .where("enabled", "!=", enabled)
      .returning("name")
      .executeTakeFirst();
    if (row) audit(tx, by, `${enabled ? "enabled" : "disabled"} the MCP server`, row.name);
  });
}

export function switchTools(
  db: Db,
  by: Actor,
  id: string,
  { names, enabled }: { names: string[]; enabled: boolean },
): Promise<void> {
  return db.transact(async (tx) => {
    const row = await tx
      .selectFrom("mcpServers")
      .select(["name", "tools", "switchedOff"])
      .where("id", "=", id)
      .forUpdate()
      .executeTakeFirstOrThrow(noSuchServer);
    const off = new Set(row.switchedOff);
    const known = new Set([...off, ...row.tools.map(({ name }) => name)]);
    const unknown = names.find((name) => !known.has(name));
    if (unknown !== undefined)
      throw new Refusal(400, `names: ${row.name} has no tool named ${unknown}.`);
    const changed = [...new Set(names)].filter((name) => off.has(name) === enabled);
    if (changed.length === 0) return;
    for (const name of changed) off[enabled ? "delete" : "add"](name);
    await tx
      .updateTable("mcpServers")
      .set({ switchedOff: [...off] })
      .where("id", "=", id)
      .execute();
    const change = `switched ${enabled ? "on" : "off"} tools of the MCP server`;
    tx.audit({ kind: "settings.mcp", by, details: { change, name: row.name, tools: changed } });
  });
}

/** Voids the waiting requests for the named tools of a server, or else for all of them. */
export function voidServerApprovals(
  db: Db,
  server: string,
  because: string,
  tools?: string[],
): Promise<Followup> {
  const names = tools && new Set(tools.map((tool) => toolNameOf(server, tool)));
  return voidApprovals(
    db,
    (tool) => names?.has(tool) ?? tool.startsWith(toolNameOf(server, "")),
    because,
  );
}
