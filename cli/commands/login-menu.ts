import type { Command } from "commander";

export function addLoginCommands(program: Command): void {
  program
    .command("login")
    .description("sign this terminal in through a browser")
    .argument("[url]", "Rove's address")
    .option("--local", "use the server on this machine instead, with no browser")
    .action(async (url: string | undefined, { local }: { local?: boolean }, command: Command) => {
      if (local && url) command.error("error: give an address or --local, not both");
      const { chooseLaptop } = await import("../connect.ts");
      if (local || (!url && (await chooseLaptop())))
        await (await import("./login-here.ts")).loginLocally();
      else await (await import("./login.ts")).login(url);
    });

  program
    .command("logout")
    .description("revoke this terminal's token and forget it")
    .action(async () => (await import("./login.ts")).logout());
}
