import { type Command, Option } from "commander";
import type { ServeOptions } from "../serve/serve.ts";
import { endWhenOutputCloses } from "../terminal/screen.ts";

export function addServeCommands(program: Command): void {
  program
    .command("serve")
    .description("run the Rove server")
    .option("--env-file <file>", "read settings from this file")
    .addOption(
      new Option("--role <role>", "run only this half of a replica").choices(["api", "worker"]),
    )
    .addOption(new Option("--while-attended", "stop once no terminal uses it").hideHelp())
    .action(async (options: ServeOptions) => {
      // A server that loses its terminal still has work to drain and children to stop.
      endWhenOutputCloses(false);
      await (await import("../serve/serve.ts")).serve(options);
    });
}
