import { Refusal } from "../errors.ts";
import type { ChannelAccess, ConfigurationChange, Outline } from "./installation.ts";
import { resolveSettings, type SettingValues } from "./settings.ts";

/** `name` is the secret's name in the vault, or the variable's. It may be sent only to `sentTo`. */
export type Binding = {
  key: string;
  sentTo: string[];
  source: "stored" | "environment";
  name: string;
};

/**
 * What admins have supplied for all versions of one installation. Each version takes the part that it
 * declares, so an update inherits what still fits, and a rollback finds what a newer version dropped.
 */
export type Configuration = {
  /** One key may hold a text for one version and a boolean for another. */
  values: { key: string; value: string | boolean }[];
  /** Each is a capability with the address that it reaches. */
  grants: string[];
  /** The newest first. */
  secrets: Binding[];
  channelAccess?: ChannelAccess;
};

export const UNCONFIGURED: Configuration = { values: [], grants: [], secrets: [] };

function grantOf({ servers, channel }: Outline, capability: string): string {
  const url =
    capability === "channel:delivery"
      ? channel?.outgoing.url
      : servers.find(({ id }) => capability === `mcp:${id}`)?.url;
  return url ? `${capability} ${url}` : capability;
}

export function isGranted(
  manifest: Outline,
  { grants }: Configuration,
  capability: string,
): boolean {
  return grants.includes(grantOf(manifest, capability));
}

export function addressesOf({ servers, channel }: Outline, key: string): string[] {
  const users = [...servers, ...(channel ? [channel.outgoing] : [])];
  return [...new Set(users.filter(({ secret }) => secret === key).map(({ url }) => url))];
}

function covers(binding: Binding, key: string, addresses: string[]): boolean {
  return binding.key === key && addresses.every((url) => binding.sentTo.includes(url));
}

function declares({ settings }: Outline, key: string, value: string | boolean): boolean {
  const type = typeof value === "string" ? "text" : "boolean";
  return settings.some((setting) => setting.key === key && setting.type === type);
}

/** The part that this version uses, in the manifest's order. */
export function partFor(manifest: Outline, all: Configuration): Configuration {
  const values = all.values.filter(({ key, value }) => declares(manifest, key, value));
  return {
    values: manifest.settings.flatMap(({ key }) => values.filter((each) => each.key === key)),
    grants: manifest.capabilities
      .map((capability) => grantOf(manifest, capability))
      .filter((grant) => all.grants.includes(grant)),
    secrets: manifest.secrets.flatMap(
      ({ key }) => all.secrets.find((each) => covers(each, key, addressesOf(manifest, key))) ?? [],
    ),
    ...(manifest.channel && all.channelAccess && { channelAccess: all.channelAccess }),
  };
}

export function settingsOf(manifest: Outline, configuration: Configuration): SettingValues {
  const { values } = partFor(manifest, configuration);
  return resolveSettings(
    manifest,
    Object.fromEntries(values.map(({ key, value }) => [key, value])),
  );
}

type Change = Pick<ConfigurationChange, "values" | "secrets" | "grants" | "channelAccess">;

function refuseUndeclared(manifest: Outline, change: Change): void {
  const refuse = (field: string, problem: string): never => {
    throw new Refusal(400, `${field}: ${problem}.`);
  };
  const version = `Version ${manifest.version}`;
  for (const [key, value] of Object.entries(change.values)) {
    if (!manifest.settings.some((setting) => setting.key === key))
      refuse(`values.${key}`, `${version} has no such setting`);
    if (!declares(manifest, key, value))
      refuse(`values.${key}`, `Expected ${typeof value === "string" ? "true or false" : "text"}`);
  }
  for (const key of Object.keys(change.secrets))
    if (!manifest.secrets.some((secret) => secret.key === key))
      refuse(`secrets.${key}`, `${version} has no such secret`);
  for (const [index, grant] of change.grants.entries())
    if (!manifest.capabilities.includes(grant))
      refuse(`grants.${index}`, `${version} does not ask for ${grant}`);
  if (change.channelAccess && !manifest.channel)
    refuse("channelAccess", `${version} has no channel`);
}

/** Replaces this version's values and grants, and merges its secrets. `stored` is for the vault, by name. */
export function applyChange(
  manifest: Outline,
  before: Configuration,
  change: Change,
): { configuration: Configuration; stored: Record<string, string> } {
  refuseUndeclared(manifest, change);
  const replaced = partFor(manifest, before);
  const stored: Record<string, string> = {};
  let { secrets } = before;
  for (const [key, given] of Object.entries(change.secrets)) {
    const sentTo = addressesOf(manifest, key);
    if (given.source === "remove") {
      secrets = secrets.filter((each) => !covers(each, key, sentTo));
      continue;
    }
    const name = given.source === "stored" ? crypto.randomUUID() : given.name;
    if (given.source === "stored") stored[name] = given.value;
    const binding = { key, sentTo, source: given.source, name };
    secrets = [binding, ...secrets.filter((each) => !covers(binding, each.key, each.sentTo))];
  }
  const configuration = {
    values: [
      ...before.values.filter((each) => !replaced.values.includes(each)),
      ...Object.entries(change.values).map(([key, value]) => ({ key, value })),
    ],
    grants: [
      ...before.grants.filter((grant) => !replaced.grants.includes(grant)),
      ...new Set(change.grants.map((capability) => grantOf(manifest, capability))),
    ],
    secrets,
    channelAccess: change.channelAccess ?? before.channelAccess,
  };
  return { configuration, stored };
}
