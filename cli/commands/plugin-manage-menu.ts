import { type Command, Option } from "commander";
import type { Format } from "../../core/plugins/release.ts";
import type { Json, Yes } from "../options.ts";
import type { ConfigureOptions, TokenOptions } from "./plugin-manage-configure.ts";

const commands = (): Promise<typeof import("./plugin-manage.ts")> => import("./plugin-manage.ts");
const showing = (): Promise<typeof import("./plugin-manage-show.ts")> =>
  import("./plugin-manage-show.ts");
const configuring = (): Promise<typeof import("./plugin-manage-configure.ts")> =>
  import("./plugin-manage-configure.ts");

const LAST_PREPARED = "by default, the one prepared last";

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function addSourceCommands(plugin: Command): void {
  plugin
    .command("sources")
    .description("list the approved and revoked repositories")
    .option("--json", "print them as JSON")
    .action(async (options: Json) => (await showing()).sources(options));

  plugin
    .command("approve")
    .description("trust one repository's releases, or change its token")
    .argument("<repo>", "owner/name")
    .option("--token-stdin", "read a token from stdin, or ask for it at a terminal")
    .option("--token-env <variable>", "take the token from this variable")
    .addOption(new Option("--token <token>").hideHelp())
    .option("--no-token", "forget the saved token")
    .action(async (repo: string, options: TokenOptions) =>
      (await configuring()).approve(repo, options),
    );

  plugin
    .command("revoke")
    .description("stop trusting a repository, and deactivate its plugins")
    .argument("<repo>", "owner/name")
    .option("-y, --yes", "do not ask first")
    .action(async (repo: string, options: Yes) => (await commands()).revoke(repo, options));

  plugin
    .command("prepare")
    .alias("install")
    .description("fetch and verify a release; nothing of it runs")
    .argument("<repo>", "owner/name")
    .argument("<tag>", "the release's tag")
    .addOption(
      new Option("--format <format>", "what it was made for")
        .choices(["rove", "claude-code", "cursor", "codex-skill"])
        .default("rove"),
    )
    .option("--json", "print its review as JSON")
    .action(async (repo: string, tag: string, options: Json & { format: Format }) =>
      (await commands()).prepare(repo, tag, options),
    );
}

export function addManagingCommands(plugin: Command): void {
  const named = (verb: string, description: string): Command =>
    plugin
      .command(verb)
      .description(description)
      .argument("<plugin>", "its id, or owner/name/id if two share one");

  addSourceCommands(plugin);

  plugin
    .command("list")
    .description("list the plugins and their versions")
    .option("--json", "print them as JSON")
    .action(async (options: Json) => (await showing()).list(options));

  named("review", "show a version's evidence, permissions, changes and configuration")
    .alias("show")
    .argument("[version]", LAST_PREPARED)
    .option("--contents", "print every text in it too")
    .option("--json", "print it as JSON")
    .action(
      async (name: string, version: string | undefined, options: Json & { contents?: boolean }) =>
        (await showing()).review(name, version, options),
    );

  named("configure", "change what the next activation uses; what is not named stays")
    .argument("[version]", LAST_PREPARED)
    .option("--set <key=value>", "give a setting a value", collect)
    .option("--unset <key>", "put a setting back to its default", collect)
    .option("--secret <key>", "store a secret from stdin, or ask for it at a terminal", collect)
    .option("--secret-env <key=variable>", "store a secret from one of your variables", collect)
    .option("--bind <key=variable>", "use the server's ROVE_PLUGIN_SECRET_… variable", collect)
    .option("--remove-secret <key>", "forget a secret", collect)
    .option("--grant <permission>", "grant a permission, or all", collect)
    .option("--withhold <permission>", "take a grant back", collect)
    .option("--tenant <id>", "the channel's tenant")
    .option("--users <ids>", "who may use the channel, separated by commas")
    .option("--admins <ids>", "which of them may approve")
    .option("--destinations <ids>", "where on the channel Rove may be reached")
    .action(async (name: string, version: string | undefined, options: ConfigureOptions) =>
      (await configuring()).configure(name, version, options),
    );

  named("activate", "use a version with its saved configuration, all of it or none")
    .argument("<version>", "such as 1.2.0")
    .action(async (name: string, version: string) => (await commands()).activate(name, version));

  named("rollback", "activate the version that was active before").action(async (name: string) =>
    (await commands()).rollBack(name),
  );

  named("deactivate", "withdraw all that a plugin brings")
    .option("-y, --yes", "do not ask first")
    .action(async (name: string, options: Yes) => (await commands()).deactivate(name, options));

  named("prune", "drop the contents of a version that was never active")
    .argument("<version>", "such as 1.2.0")
    .action(async (name: string, version: string) => (await commands()).prune(name, version));

  named("remove", "uninstall a plugin, and erase its settings and secrets")
    .option("-y, --yes", "do not ask first")
    .action(async (name: string, options: Yes) => (await commands()).remove(name, options));
}
