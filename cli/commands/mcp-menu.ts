import { type Command, Option } from "commander";
import type { Json, Yes } from "../options.ts";
import type { AddOptions } from "./mcp.ts";

export function addMcpCommands(program: Command): void {
  const mcp = program.command("mcp").description("connect, check or remove MCP servers");
  const load = (): Promise<typeof import("./mcp.ts")> => import("./mcp.ts");
  const named = (name: string, description: string): Command =>
    mcp.command(name).description(description).argument("<name>", "the server's name");

  mcp
    .command("list")
    .description("list the servers, with their health")
    .option("--json", "print them as JSON")
    .action(async (options: Json) => (await load()).listServers(options));

  named("add", "add a remote server, or a program that Rove's server runs")
    .argument("[command...]", "the program and its arguments, after --")
    .option("--url <url>", "a remote server's address")
    .addOption(new Option("--token-env <variable>", "read its token from this variable"))
    .action(async (name: string, command: string[], options: AddOptions) =>
      (await load()).addServer(name, command, options),
    );

  named("check", "check a server now, and list its tools").action(async (name: string) =>
    (await load()).checkServer(name),
  );

  named("enable", "offer a server's tools again").action(async (name: string) =>
    (await load()).switchServer(name, true),
  );

  named("disable", "stop offering a server's tools").action(async (name: string) =>
    (await load()).switchServer(name, false),
  );

  named("remove", "remove a server with its secrets and its folder")
    .option("-y, --yes", "do not ask first")
    .action(async (name: string, options: Yes) => (await load()).removeServer(name, options));
}
