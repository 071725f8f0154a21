import { type Command, Option } from "commander";
import type { Json, Yes } from "../options.ts";
import type { UseOptions } from "./auth.ts";
import type { SetOptions } from "./auth-set.ts";
import type { UsageOptions } from "./usage.ts";

export function addModelCommands(program: Command): void {
  const auth = program.command("auth").description("connect, list or pick model profiles");

  auth
    .command("set")
    .description("add or change a profile; a terminal asks for what is missing")
    .argument("[name]", "the profile's name")
    .option("--kind <kind>", "openai (or compatible), ollama or anthropic")
    .option("--base-url <url>", "the provider's address")
    .option("--model <model>", "the provider's name for the model")
    .addOption(new Option("--key-stdin", "read the key from stdin").conflicts(["keyEnv", "key"]))
    .addOption(
      new Option("--key-env <variable>", "read the key from this variable").conflicts("key"),
    )
    .addOption(new Option("--key <refused>").hideHelp())
    .addOption(new Option("--api-key <refused>").hideHelp())
    .option("--no-key", "the address needs no key")
    .option("--context-tokens <count>", "the window, or auto for the provider's word")
    .option("--output-tokens <count>", "the longest reply, or auto")
    .option("--images <setting>", "whether it takes images: on, off or auto")
    .option("--reasoning <setting>", "whether to ask it to reason: on, off or auto")
    .option("--price-input <usd>", "the price of a million input tokens")
    .option("--price-output <usd>", "the same for output")
    .option("--price-cache-read <usd>", "the same for input read from the cache")
    .option("--price-cache-write <usd>", "the same for input written to the cache")
    .option("--no-prices", "forget the saved prices")
    .option("--no-test", "save without testing the connection")
    // Commander quotes what it does not understand, which here may be a key.
    .configureOutput({
      outputError: (text, write) =>
        write(text.replace(/=.*'/, "=…'").replace(/(too many arguments).*/, "$1")),
    })
    .action(async (name: string | undefined, options: SetOptions) =>
      (await import("./auth-set.ts")).setProfile(name, options),
    );

  auth
    .command("list")
    .description("list the profiles, and mark the defaults")
    .option("--json", "print them as JSON")
    .action(async (options: Json) => (await import("./auth.ts")).listProfiles(options));

  auth
    .command("use")
    .description("pick the profile for your new conversations")
    .argument("[name]", "the profile's name")
    .option("--company", "set the company's default instead")
    .addOption(new Option("--clear", "follow the company's default again").conflicts("company"))
    .action(async (name: string | undefined, options: UseOptions) =>
      (await import("./auth.ts")).useProfile(name, options),
    );

  auth
    .command("status")
    .description("describe your profile and budget; for an admin, test it too")
    .argument("[name]", "another profile than your default")
    .action(async (name?: string) => (await import("./auth.ts")).showStatus(name));

  auth
    .command("remove")
    .description("remove a profile and its key; conversations stay")
    .argument("<name>", "the profile's name")
    .option("-y, --yes", "do not ask first")
    .action(async (name: string, options: Yes) =>
      (await import("./auth.ts")).removeProfile(name, options),
    );

  program
    .command("usage")
    .description("show tokens and cost, by default for this month")
    .option("--from <day>", "the first day, in UTC, such as 2030-01-31")
    .option("--to <day>", "the last day")
    .addOption(
      new Option("--by <group>", "what each row stands for")
        .choices(["day", "person", "channel", "model"])
        .default("day"),
    )
    .option("--json", "print all four groupings as JSON")
    .action(async (options: UsageOptions) => (await import("./usage.ts")).showUsage(options));
}
