import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { errorOutline } from "../../core/errors.ts";
import type { ListedTool, McpActivities, McpAdapter } from "../../core/mcp.ts";
import { followUp, RetryLater } from "../../core/workflows.ts";
import { beginCheck, listDueServers, makeCheckDue, recordFindings } from "../../db/mcp/checks.ts";
import {
  findRemovedServers,
  findServer,
  readServerIds,
  readServers,
  type Server,
  voidServerApprovals,
} from "../../db/mcp/servers.ts";
import type { Basics, Feature } from "../services.ts";
import type { McpClient } from "./client.ts";
import { type Caller, contributionOf } from "./tool.ts";

/** A call that finds its server slower than this looks at its tool again by itself, where Stop can reach it. */
const REFRESH_MS = 10_000;
/** How soon a server that was removed on another replica loses its folder here. */
const CLEAR_MS = 3000;

export function createMcp(basics: Basics): Feature<McpActivities> & { adapter: McpAdapter } {
  const { db, keys, workflows, log, dataDir, draining } = basics;
  const folderOf = (serverId: string): string => join(dataDir, "mcp", serverId);
  let loading: Promise<McpClient> | undefined;
  /** An installation with no MCP server never loads the SDK. */
  const client = (): Promise<McpClient> => {
    loading ??= import("./client.ts").then(({ createClient }) => createClient(basics, folderOf));
    return loading;
  };

  const closeOutdated = async (): Promise<void> => (await loading)?.closeOutdated();
  const removeFolder = (serverId: string): Promise<void> =>
    rm(folderOf(serverId), { recursive: true, force: true });

  /** The folders with no server that were last looked into, which takes a scan of the audit log. */
  let strays = "";
  async function clearFolders(): Promise<void> {
    const ids = await readdir(folderOf("")).catch(() => []);
    if (ids.length === 0) return;
    const saved = await readServerIds(db);
    const missing = ids.filter((id) => !saved.has(id));
    const isNews = missing.length > 0 && missing.join() !== strays;
    const removed = isNews ? await findRemovedServers(db, missing) : [];
    if (removed.length > 0) await closeOutdated();
    await Promise.all(removed.map(removeFolder));
    strays = missing.filter((id) => !removed.includes(id)).join();
  }
  const clearer = setInterval(() => {
    clearFolders().catch((error: unknown) =>
      log.warn({ error: errorOutline(error) }, "Removing an MCP server's folder failed"),
    );
  }, CLEAR_MS).unref();

  async function relist(server: Server, known: ListedTool[], signal: AbortSignal): Promise<void> {
    const findings = await (await client()).discover(server, known, signal);
    const changed = await recordFindings(db, server, findings);
    if (changed.length === 0) return;
    const because = `the MCP server ${server.name} changed or withdrew its tool`;
    await followUp(workflows, await voidServerApprovals(db, server.name, because, changed));
  }

  async function check(serverId: string, onlyIfDue: boolean): Promise<void> {
    const server = await findServer(db, keys.secret, serverId);
    if (!server?.enabled || !(await beginCheck(db, serverId, onlyIfDue))) return;
    const usable = server.tools.filter(({ problem }) => problem === null);
    await relist(server, usable, draining).catch(async (error: unknown) => {
      await makeCheckDue(db, server);
      throw draining.aborted ? new RetryLater(100) : error;
    });
  }

  const caller: Caller = {
    async refresh(server, stop) {
      const signal = AbortSignal.any([stop, AbortSignal.timeout(REFRESH_MS)]);
      await relist(server, server.tools, signal).catch((error: unknown) => {
        if (!signal.aborted)
          log.warn({ serverId: server.id, error: errorOutline(error) }, "Listing MCP tools failed");
      });
    },
    call: async (...call) => (await client()).call(...call),
  };

  return {
    source: async () => contributionOf(await readServers(db, keys.secret), caller),
    listDue: async () => (await listDueServers(db)).map((id) => ({ kind: "discovery", id })),
    activities: {
      async checkMcpServer(serverId) {
        await check(serverId, true);
        return "idle";
      },
    },
    adapter: {
      async discover(connection) {
        const { spare, discover } = await client();
        using _ = spare(connection);
        return await discover(connection, [], draining);
      },
      check: (serverId) => check(serverId, false),
      closeOutdated,
      removeFolder,
      beginSignIn: async (...request) => (await client()).beginSignIn(...request),
      finishSignIn: async (...request) => (await client()).finishSignIn(...request),
    },
    async close() {
      clearInterval(clearer);
      await (await loading)?.close();
    },
  };
}
