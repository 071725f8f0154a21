import type { mcpRoutes } from "../../core/api/mcp.ts";
import { Refusal } from "../../core/errors.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function mcpHandlers(_services: Services): Handlers<typeof mcpRoutes> {
  const notYet = (): Promise<never> => Promise.reject(new Refusal(404, "MCP is not built yet."));
  return {
    listMcpServers: async () => ({ items: [], redirectUri: "" }),
    addMcpServer: notYet,
    changeMcpServer: notYet,
    switchMcpServer: notYet,
    switchMcpTools: notYet,
    checkMcpServer: notYet,
    removeMcpServer: notYet,
    beginMcpSignIn: notYet,
    finishMcpSignIn: notYet,
    signOutOfMcpServer: notYet,
  };
}
