import { z } from "zod";
import type { ChannelAccess, Review, SecretChange } from "../../core/plugins/installation.ts";
import { Repo } from "../../core/plugins/release.ts";
import { savedIn } from "../../core/plugins/review.ts";
import type { SettingValues } from "../../core/plugins/settings.ts";
import { connect } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { readText } from "../files.ts";
import { checked } from "../options.ts";
import { Form } from "../terminal/form.ts";
import { done } from "../terminal/screen.ts";
import { fetchReview } from "./plugin-manage-find.ts";
import { printStanding } from "./plugin-manage-show.ts";

export type TokenOptions = {
  /** False for `--no-token`. A text is taken only to be refused without being printed. */
  token?: string | false;
  tokenStdin?: boolean;
  tokenEnv?: string;
};

type Repeated =
  "set" | "unset" | "secret" | "secretEnv" | "bind" | "removeSecret" | "grant" | "withhold";
export type ConfigureOptions = Partial<
  Record<Repeated, string[]> & Record<keyof ChannelAccess, string>
>;

const MAX_SECRET_INPUT = 20_000;
const Switch = z.stringbool({ error: "Expected true or false" });

// No message here repeats what was given with a secret's option: it may be the secret itself.

async function readSecret(option: string, label: string): Promise<string> {
  using form = Form.open();
  const Secret = z.string().trim().min(1, "Nothing was entered");
  if (form) return await form.ask(label, "hidden", Secret, { isSecret: true });
  return checked(option, Secret, await readText("-", MAX_SECRET_INPUT));
}

function readVariable(option: string, name: string): string {
  const help = "Expected the name of an exported variable that holds the secret";
  return checked(option, z.string(help).trim().min(1, help), process.env[name]);
}

export async function approve(given: string, options: TokenOptions): Promise<void> {
  const { token: flag, tokenStdin, tokenEnv } = options;
  const ways = "--token-stdin, --token-env VAR or --no-token";
  if (typeof flag === "string")
    throw new CommandError(
      `A token on the command line stays in the shell's history. Use ${ways}.`,
    );
  if ([flag, tokenStdin, tokenEnv].filter((each) => each !== undefined).length > 1)
    throw new CommandError(`Give only one of ${ways}.`);
  const repo = checked("The repository", Repo, given);
  const server = await connect();
  const typed = tokenStdin ? await readSecret("--token-stdin", "Token") : undefined;
  const token = tokenEnv === undefined ? typed : readVariable("--token-env", tokenEnv);
  const body = { repo, approved: true, token, clearToken: flag === false };
  await server.call("setPluginSource", { body });
  done(`${repo} is approved. Next: \`rove plugin prepare ${repo} TAG\`.`);
}

function split(option: string, pair: string): [key: string, rest: string] {
  const at = pair.indexOf("=");
  if (at < 1) throw new CommandError(`${option}: Expected a key, then =, then the rest.`);
  return [pair.slice(0, at), pair.slice(at + 1)];
}

function declared<T extends { key: string }>(option: string, all: T[], key: string): T {
  const found = all.find((each) => each.key === key);
  if (found) return found;
  const keys = all.map((each) => each.key).join(", ");
  throw new CommandError(
    `${option}: ${keys ? `Expected one of ${keys}` : "This version has none"}.`,
  );
}

function valuesFrom(review: Review, { set = [], unset = [] }: ConfigureOptions): SettingValues {
  const { values } = savedIn(review);
  for (const key of unset) delete values[declared("--unset", review.settings, key).key];
  for (const [key, text] of set.map((pair) => split("--set", pair))) {
    const { type } = declared("--set", review.settings, key);
    values[key] = type === "text" ? text : checked(`--set ${key}`, Switch, text);
  }
  return values;
}

function grantsFrom(review: Review, { grant = [], withhold = [] }: ConfigureOptions): string[] {
  const all = review.permissions.map(({ capability }) => ({ key: capability }));
  const named = (option: string, names: string[]): string[] =>
    names
      .flatMap((name) => (name === "all" ? all : declared(option, all, name)))
      .map(({ key }) => key);
  const withheld = named("--withhold", withhold);
  const granted = new Set([...savedIn(review).grants, ...named("--grant", grant)]);
  return [...granted].filter((capability) => !withheld.includes(capability));
}

async function secretsFrom(
  review: Review,
  { secret = [], secretEnv = [], bind = [], removeSecret = [] }: ConfigureOptions,
): Promise<Record<string, SecretChange>> {
  const secrets: Record<string, SecretChange> = {};
  const keyOf = (option: string, key: string): string => declared(option, review.secrets, key).key;
  for (const key of removeSecret) secrets[keyOf("--remove-secret", key)] = { source: "remove" };
  for (const [key, name] of bind.map((pair) => split("--bind", pair)))
    secrets[keyOf("--bind", key)] = { source: "environment", name };
  for (const [key, name] of secretEnv.map((pair) => split("--secret-env", pair))) {
    const value = readVariable("--secret-env", name);
    secrets[keyOf("--secret-env", key)] = { source: "stored", value };
  }
  if (secret.some((key) => key.includes("=")))
    throw new CommandError("--secret: Give only the key. The value comes from stdin or a prompt.");
  if (secret.length > 1 && !process.stdin.isTTY)
    throw new CommandError("--secret: Stdin holds one secret. Use --secret-env for the others.");
  for (const key of secret.map((each) => keyOf("--secret", each)))
    secrets[key] = { source: "stored", value: await readSecret("--secret", key) };
  return secrets;
}

function accessFrom({ channel }: Review, options: ConfigureOptions): ChannelAccess | undefined {
  const lists = ["users", "admins", "destinations"] as const;
  if ([options.tenant, ...lists.map((list) => options[list])].every((each) => each === undefined))
    return undefined;
  const [users = [], admins = [], destinations = []] = lists.map(
    (list) => options[list]?.split(/[\s,]+/).filter(Boolean) ?? channel?.access?.[list],
  );
  return { tenant: options.tenant ?? channel?.access?.tenant ?? "", users, admins, destinations };
}

export async function configure(
  name: string,
  version: string | undefined,
  options: ConfigureOptions,
): Promise<void> {
  if (Object.keys(options).length === 0)
    throw new CommandError(
      "Say what to change, such as --grant all, --set KEY=VALUE or --secret KEY. `rove plugin review` shows what there is.",
    );
  const server = await connect();
  const review = await fetchReview(server, name, version);
  const { id, revision, pluginId } = review.installation;
  const { digest } = review.version;
  const body = {
    ...{ id, revision, digest },
    values: valuesFrom(review, options),
    grants: grantsFrom(review, options),
    channelAccess: accessFrom(review, options),
    secrets: await secretsFrom(review, options),
  };
  await server.call("configurePlugin", { body });
  done(`Saved for ${pluginId} ${review.version.version}.`);
  printStanding(await server.call("reviewPlugin", { params: { id, digest } }));
}
