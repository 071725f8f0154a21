import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { mcpRoutes } from "../../core/api/mcp.ts";
import { Refusal } from "../../core/errors.ts";
import type { McpConnection, McpServer } from "../../core/mcp.ts";
import { followUp } from "../../core/workflows.ts";
import type { Db } from "../../db/database.ts";
import { beginCheck, recordFindings } from "../../db/mcp/checks.ts";
import { signOut } from "../../db/mcp/grants.ts";
import {
  addServer,
  readServer,
  readServers,
  removeServer,
  replaceServer,
  type Server,
  switchServer,
  switchTools,
  toView,
  voidServerApprovals,
} from "../../db/mcp/servers.ts";
import { targetFrom } from "../../db/mcp/target.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function mcpHandlers({
  db,
  keys: { secret },
  settings,
  workflows,
  mcp,
}: Services): Handlers<typeof mcpRoutes> {
  const redirectUri = settings.ROVE_URL + mcpRoutes.finishMcpSignIn.path;
  const view = async (id: string): Promise<McpServer> => toView(await readServer(db, secret, id));

  async function readChangeable(id: string): Promise<Server> {
    const server = await readServer(db, secret, id);
    if (!server.plugin) return server;
    const message = `This MCP server comes with the plugin ${server.plugin.name}. Configure or deactivate that, or switch its tools off.`;
    throw new Refusal(409, message);
  }

  /** Follows every committed change to a connection. */
  async function outdate(name: string, what: string): Promise<void> {
    await followUp(
      workflows,
      await voidServerApprovals(db, name, `the MCP server ${name} ${what}`),
    );
    await mcp.closeOutdated();
  }

  /**
   * An address is tried first, so that one which the guard refuses is never saved. A program is
   * started only after its audit entry has committed.
   */
  async function save(
    connection: McpConnection,
    write: (tx: Db) => Promise<void>,
    saved?: () => Promise<void>,
  ): Promise<McpServer> {
    const findings = "url" in connection.target ? await mcp.discover(connection) : undefined;
    if (findings?.status === "down" && findings.isAddressRefused)
      throw new Refusal(400, `url: ${findings.message}`);
    await db.transact(async (tx) => {
      await write(tx);
      if (!findings) return;
      await beginCheck(tx, connection.id, false);
      await recordFindings(tx, connection, findings);
    });
    await saved?.();
    if (!findings) await mcp.check(connection.id);
    return view(connection.id);
  }

  return {
    listMcpServers: async () => ({
      items: (await readServers(db, secret)).map(toView),
      redirectUri,
    }),

    async addMcpServer({ caller, body }) {
      const connection = { id: randomUUID(), revision: randomUUID(), target: targetFrom(body) };
      return save(connection, (tx) => addServer(tx, secret, caller, body.name, connection));
    },

    async changeMcpServer({ caller, params: { id }, body }) {
      const saved = await readChangeable(id);
      const connection = { id, revision: randomUUID(), target: targetFrom(body, saved.target) };
      if (isDeepStrictEqual(connection.target, saved.target)) return toView(saved);
      return save(
        connection,
        (tx) => replaceServer(tx, secret, caller, saved, connection),
        () => outdate(saved.name, "had its connection changed"),
      );
    },

    async switchMcpServer({ caller, params: { id }, body: { enabled } }) {
      await readChangeable(id);
      await switchServer(db, caller, id, enabled);
      if (enabled) await mcp.check(id);
      else await outdate((await view(id)).name, "was disabled");
      return view(id);
    },

    async switchMcpTools({ caller, params: { id }, body }) {
      await switchTools(db, caller, id, body);
      const server = await view(id);
      if (!body.enabled)
        await followUp(
          workflows,
          await voidServerApprovals(db, server.name, "its tool was switched off", body.names),
        );
      return server;
    },

    async checkMcpServer({ params: { id } }) {
      if (!(await view(id)).enabled)
        throw new Refusal(409, "This MCP server is disabled. Enable it first.");
      await mcp.check(id);
      return view(id);
    },

    async removeMcpServer({ caller, params: { id } }) {
      await readChangeable(id);
      await outdate(await removeServer(db, caller, id), "was removed");
      await mcp.removeFolder(id);
      return {};
    },

    beginMcpSignIn: async ({ caller, params: { id } }) => ({
      url: await mcp.beginSignIn(caller, id, redirectUri),
    }),

    async finishMcpSignIn({ caller, query, reply }) {
      const { result, serverId } = await mcp.finishSignIn(caller, query);
      if (serverId && result === "done") {
        await outdate((await view(serverId)).name, "has a new sign-in");
        await mcp.check(serverId);
      }
      const outcome = new URLSearchParams({
        signIn: result,
        ...(serverId && { server: serverId }),
      });
      return reply.redirect(`${settings.ROVE_URL}/settings/mcp?${outcome}`, 302);
    },

    async signOutOfMcpServer({ caller, params: { id } }) {
      const server = await view(id);
      if (!server.signedIn) return server;
      await signOut(db, caller, id);
      await outdate(server.name, "was signed out of");
      await mcp.check(id);
      return view(id);
    },
  };
}
