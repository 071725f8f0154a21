import { z } from "zod";
import { McpName, McpServer, McpSettings } from "../mcp.ts";
import { ById, Empty, Page, type Routes } from "./route.ts";

const Answer = z.string().max(8000).optional();

export const mcpRoutes = {
  listMcpServers: {
    method: "GET",
    path: "/api/mcp-servers",
    summary: "List the MCP servers, and give the address to register with an OAuth provider",
    access: "admin",
    response: Page(McpServer).extend({ redirectUri: z.string() }),
  },
  addMcpServer: {
    method: "POST",
    path: "/api/mcp-servers",
    summary:
      "Add a server and discover its tools. One that does not answer is saved with the cause",
    access: "admin",
    body: McpSettings.extend({ name: McpName }),
    response: McpServer,
  },
  changeMcpServer: {
    method: "PUT",
    path: "/api/mcp-servers/:id",
    summary: "Change how a server is reached. Its name stays, because rules refer to it",
    access: "admin",
    params: ById,
    body: McpSettings,
    response: McpServer,
  },
  switchMcpServer: {
    method: "PUT",
    path: "/api/mcp-servers/:id/enabled",
    summary: "Enable or disable a server",
    access: "admin",
    params: ById,
    body: z.object({ enabled: z.boolean() }),
    response: McpServer,
  },
  switchMcpTools: {
    method: "PUT",
    path: "/api/mcp-servers/:id/tools",
    summary: "Switch the named tools on or off",
    access: "admin",
    params: ById,
    body: z.object({ names: z.array(z.string().max(200)).min(1).max(5000), enabled: z.boolean() }),
    response: McpServer,
  },
  checkMcpServer: {
    method: "POST",
    path: "/api/mcp-servers/:id/check",
    summary: "Check an enabled server's health and list its tools now",
    access: "admin",
    params: ById,
    response: McpServer,
  },
  removeMcpServer: {
    method: "DELETE",
    path: "/api/mcp-servers/:id",
    summary: "Remove a server with its secrets and its folder",
    access: "admin",
    params: ById,
    response: Empty,
  },
  beginMcpSignIn: {
    method: "POST",
    path: "/api/mcp-servers/:id/sign-in",
    summary: "Begin an OAuth sign-in, and give the address for the caller's browser to open",
    access: "admin",
    params: ById,
    response: z.object({ url: z.string() }),
  },
  finishMcpSignIn: {
    method: "GET",
    path: "/api/mcp-servers/callback",
    summary: "Where an OAuth provider sends the browser back. It redirects to /settings/mcp",
    access: "admin",
    query: z.object({ state: Answer, code: Answer, iss: Answer, error: Answer }),
    status: 302,
  },
  signOutOfMcpServer: {
    method: "DELETE",
    path: "/api/mcp-servers/:id/sign-in",
    summary: "Forget a server's OAuth tokens",
    access: "admin",
    params: ById,
    response: McpServer,
  },
} as const satisfies Routes;
