import type { McpServer } from "../../core/mcp.ts";
import { excerpt, plural } from "../../core/text.ts";
import { confirmLoss } from "../confirm.ts";
import { connect, type Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import type { Json, Yes } from "../options.ts";
import { done, stdout } from "../terminal/screen.ts";
import { patiently } from "../terminal/spinner.ts";
import { type Row, table } from "../terminal/table.ts";

export type AddOptions = { url?: string; tokenEnv?: string };

const WAITING = "Waiting for the server";

export async function listServers({ json }: Json): Promise<void> {
  const { items } = await (await connect()).call("listMcpServers");
  if (json) return stdout.json({ items });
  if (items.length === 0)
    return stdout.line("No MCP server is connected; `rove mcp add` adds one.");
  const rows = items.map(({ name, enabled, health, tools, url, command }): Row => {
    const state = enabled ? health.status.replace("needs-", "needs ") : "disabled";
    return [enabled ? [] : "dim", [name, state, String(tools.length), url ?? command ?? ""]];
  });
  table(stdout, [["dim", ["Name", "State", "Tools", "Where"]], ...rows]);
}

export async function addServer(
  name: string,
  [command, ...args]: string[],
  { url, tokenEnv }: AddOptions,
): Promise<void> {
  if ((url === undefined) === (command === undefined))
    throw new CommandError("Give either --url URL, or a program after --.");
  const token = tokenEnv && process.env[tokenEnv];
  if (tokenEnv !== undefined && !(token && url))
    throw new CommandError("--token-env: Expected --url, and the name of an exported variable.");
  const server = await connect();
  const body = command ? { name, command, args } : { name, url, token };
  const added = await patiently(WAITING, (signal) => server.call("addMcpServer", { body, signal }));
  done(`Added ${added.name}.`);
  showHealth(server, added);
}

export async function checkServer(name: string): Promise<void> {
  const server = await connect();
  const params = await find(server, name);
  showHealth(
    server,
    await patiently(WAITING, (signal) => server.call("checkMcpServer", { params, signal })),
  );
}

export async function switchServer(name: string, enabled: boolean): Promise<void> {
  const server = await connect();
  const params = await find(server, name);
  await patiently(WAITING, (signal) =>
    server.call("switchMcpServer", { params, body: { enabled }, signal }),
  );
  done(`${enabled ? "Enabled" : "Disabled"} ${name}.`);
}

export async function removeServer(name: string, options: Yes): Promise<void> {
  const server = await connect();
  const params = await find(server, name);
  await confirmLoss(
    options,
    `This removes ${name}, with its secrets and its folder.`,
    "Remove it?",
  );
  await server.call("removeMcpServer", { params });
  done(`Removed ${name}.`);
}

async function find(server: Server, name: string): Promise<{ id: string }> {
  const { items } = await server.call("listMcpServers");
  const found = items.find((each) => each.name === name);
  if (found) return { id: found.id };
  const names = items.map((each) => each.name).join(", ") || "none";
  throw new CommandError(`There is no MCP server named ${name}; Rove has ${names}.`);
}

function showHealth({ origin }: Server, { name, health, tools }: McpServer): void {
  if (health.status === "needs-sign-in")
    throw new CommandError(`${name} wants a sign-in, at ${origin}/settings/mcp`);
  if (health.status === "down")
    throw new CommandError(`${name} does not answer.`, ...health.message.split("\n"));
  stdout.line(`${name} has ${plural(tools.length, "tool")}.`);
  table(
    stdout,
    tools.map((tool): Row => [[], ["", tool.name, excerpt(tool.description, 60)]]),
  );
}
