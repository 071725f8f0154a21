import { sql } from "kysely";
import { isGranted, partFor, settingsOf } from "../../core/plugins/configuration.ts";
import { type Outline, serverNameOf } from "../../core/plugins/installation.ts";
import type { Manifest } from "../../core/plugins/manifest.ts";
import { meaningOf } from "../../core/plugins/review.ts";
import type { Db } from "../database.ts";
import { findSkillClashes } from "../skills/released.ts";
import { type Keyring, resolveSecrets } from "./active.ts";
import type { InstallationRow } from "./read.ts";
import { whyUnapproved } from "./sources.ts";

function* findUnconfigured(
  manifest: Outline,
  { configuration }: InstallationRow,
  secrets: Record<string, string>,
): Generator<string> {
  const values = new Map(Object.entries(settingsOf(manifest, configuration)));
  for (const { key, label, required } of manifest.settings)
    if (required && String(values.get(key) ?? "").trim() === "")
      yield `Give the setting “${label}” (${key}) a value.`;

  const part = partFor(manifest, configuration);
  for (const { key, label, required } of manifest.secrets) {
    const secret = `the secret “${label}” (${key})`;
    const binding = part.secrets.find((each) => each.key === key);
    const value = secrets[key];
    if (binding && !value)
      yield `Set the variable ${binding.name} for ${secret}, and restart Rove.`;
    else if (binding?.sentTo.length && !/^[ -~]+$/.test(value ?? ""))
      yield `Replace ${secret}. It is sent in a header, so it must be plain ASCII on one line.`;
    else if (!binding && configuration.secrets.some((each) => each.key === key) && required)
      yield `Enter ${secret} again, because this version sends it to a new address.`;
    else if (!binding && required) yield `Enter ${secret}.`;
  }

  for (const capability of manifest.capabilities)
    if (!isGranted(manifest, configuration, capability))
      yield `Grant the permission ${capability}: ${meaningOf(manifest, capability)}`;
  if (manifest.channel && !part.channelAccess) yield "Say who may use the channel, and where.";
}

async function findNameClashes(db: Db, id: string, manifest: Outline): Promise<string[]> {
  const names = [
    manifest.id,
    ...manifest.servers.map((each) => serverNameOf(manifest.id, each.id)),
  ];
  const rivals = await db
    .selectFrom("pluginInstallations")
    .select("repo")
    .where("pluginId", "=", manifest.id)
    .where("id", "!=", id)
    .where("activeDigest", "is not", null)
    .execute();
  const servers = await db
    .selectFrom("mcpServers")
    .select("name")
    .where("installationId", "is", null)
    .where(sql<boolean>`lower(name) = any(${names})`)
    .execute();
  return [
    ...rivals.map(({ repo }) => `The plugin ${manifest.id} from ${repo} is active. Deactivate it.`),
    ...servers.map(
      ({ name }) => `There is already an MCP server named ${name}. Remove it under MCP servers.`,
    ),
  ];
}

function bringsNothing(manifest: Manifest): boolean {
  const { skills, servers, operations, pages, instructions, channel } = manifest;
  const lists = [skills, servers, operations, pages, instructions.trim()];
  return !channel && lists.every(({ length }) => length === 0);
}

/** Everything in Rove's own rows that stands in the way of activating a version, as sentences. */
export async function whyNotReady(
  db: Db,
  keyring: Keyring,
  row: InstallationRow,
  manifest: Manifest,
  skillNames: string[],
): Promise<string[]> {
  const secrets = await resolveSecrets(db, keyring, row.id, partFor(manifest, row.configuration));
  return [
    (await whyUnapproved(db, row.repo)) ?? [],
    bringsNothing(manifest) ? "This version brings nothing that Rove could use." : [],
    [...findUnconfigured(manifest, row, secrets)],
    await findNameClashes(db, row.id, manifest),
    await findSkillClashes(db, row.id, skillNames),
  ].flat();
}
