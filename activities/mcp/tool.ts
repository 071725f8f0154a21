import type { JsonObject } from "../../core/json.ts";
import { type ListedTool, toolNameOf } from "../../core/mcp.ts";
import type { Server } from "../../db/mcp/servers.ts";
import { placeOf } from "../../db/mcp/target.ts";
import { whyInvalid } from "../schemas/index.ts";
import type { Contribution } from "../tools/catalog.ts";
import { InvalidInput, type Result, type Run, type Tool } from "../tools/tool.ts";

export type Caller = {
  refresh(server: Server, signal: AbortSignal): Promise<void>;
  call(server: Server, tool: ListedTool, input: JsonObject, run: Run): Promise<Result>;
};

function summaryOf({ name, target }: Server): string {
  return "url" in target
    ? `Sends these arguments to the MCP server ${name}, at ${placeOf(target)}.`
    : `Sends these arguments to the MCP server ${name}, which is the program ${placeOf(target)} on Rove's server, outside the sandbox.`;
}

/** Nothing that the server says of a tool reaches policy or the approver's summary, its hints least of all. */
function toTool(server: Server, listed: ListedTool, caller: Caller): Tool {
  const { description, inputSchema, digest } = listed;
  const name = toolNameOf(server.name, listed.name);
  return {
    spec: { name, description, inputSchema },
    refresh: (signal) => caller.refresh(server, signal),
    async prepare(input) {
      const why = await whyInvalid(inputSchema, input);
      if (why) throw new InvalidInput(`Invalid arguments. ${why}`);
      const revision = [server.revision, digest, server.plugin?.revision ?? []].flat().join(" ");
      return {
        tool: name,
        input,
        revision,
        summary: summaryOf(server),
        subject: { tool: name, input },
      };
    },
    run: ({ input }, run) => caller.call(server, listed, input, run),
  };
}

export function contributionOf(servers: Server[], caller: Caller): Contribution {
  const sources = servers
    .filter(({ enabled }) => enabled)
    .map((server) => {
      const off = new Set(server.switchedOff);
      const usable = server.tools.filter(({ name, problem }) => problem === null && !off.has(name));
      return {
        name: server.name,
        isUp: server.status === "ok",
        tools: usable.map((tool) => toTool(server, tool, caller)),
      };
    });
  return {
    tools: sources.flatMap(({ isUp, tools }) => (isUp ? tools : [])),
    unavailable: sources.filter(({ isUp }) => !isUp),
  };
}
