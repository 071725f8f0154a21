import { createHmac } from "node:crypto";
import { Refusal } from "../../core/errors.ts";
import { canonicalJson } from "../../core/json.ts";
import type { Actor } from "../../core/people.ts";
import { partFor } from "../../core/plugins/configuration.ts";
import type { ChannelAccess, Seen, SourceChange } from "../../core/plugins/installation.ts";
import type { Manifest } from "../../core/plugins/manifest.ts";
import type { Skill } from "../../core/skills/skill.ts";
import { plural } from "../../core/text.ts";
import { applyRoster } from "../channels/guests.ts";
import { deriveKey } from "../crypto.ts";
import { type Db, now, type Tx } from "../database.ts";
import { whyGated } from "../proposals/gate.ts";
import { swapSkills } from "../skills/released.ts";
import { dropSecrets } from "../vault.ts";
import {
  type Keyring,
  listActivePlugins,
  readPluginSecrets,
  resolveSecrets,
  vaultOwnerOf,
} from "./active.ts";
import { changeInstallation, type Write, type Written } from "./change.ts";
import { lockPlugins } from "./lock.ts";
import { type InstallationRow, readRow } from "./read.ts";
import { whyNotReady } from "./readiness.ts";
import { type PlannedServer, planServers, swapServers } from "./servers.ts";
import { writeSource } from "./sources.ts";
import type { SwitchedOff } from "./tables.ts";

/** A version, with its settings filled into its skills. */
export type Candidate = { digest: string; manifest: Manifest; skills: Skill[] };

type Contributions = { skills: Skill[]; servers: PlannedServer[]; access?: ChannelAccess };

type Within = (tx: Tx) => Promise<void>;

const MAX_REASONS_SHOWN = 10;

function digestOf(secret: string, secrets: Record<string, string>): string {
  return createHmac("sha256", deriveKey(secret, "plugin secrets"))
    .update(canonicalJson(secrets))
    .digest("hex");
}

export async function refuseNotReady(
  db: Db,
  keyring: Keyring,
  row: InstallationRow,
  { manifest, skills }: Candidate,
): Promise<void> {
  const names = skills.map(({ name }) => name);
  const reasons = await whyNotReady(db, keyring, row, manifest, names);
  if (reasons.length === 0) return;
  const rest = reasons.splice(MAX_REASONS_SHOWN).length;
  const more = rest > 0 ? ` And ${plural(rest, "more thing")}.` : "";
  throw new Refusal(422, `Version ${manifest.version} is not ready. ${reasons.join(" ")}${more}`);
}

export function whyVersionGated(
  db: Db,
  { repo, pluginId }: InstallationRow,
  { manifest, digest }: Omit<Candidate, "skills">,
): Promise<string | undefined> {
  return db.transact((tx) => whyGated(tx, { repo, pluginId, version: manifest.version, digest }));
}

export async function refuseGated(db: Db, row: InstallationRow, version: Candidate): Promise<void> {
  const why = await whyVersionGated(db, row, version);
  if (why) throw new Refusal(409, why);
}

/** Gives what the installation must remember of the switches. */
async function contribute(
  tx: Tx,
  secret: string,
  by: Actor,
  row: InstallationRow,
  { skills, servers, access }: Contributions,
): Promise<string> {
  const off: SwitchedOff = {
    skills: await swapSkills(tx, by, row.id, skills, row.switchedOff.skills),
    tools: await swapServers(tx, secret, row, servers),
  };
  await applyRoster(tx, { connection: row.id, tenant: "", users: [], admins: [], ...access });
  return JSON.stringify(off);
}

/** The revision vouches that `version` and `servers` were made from the configuration that is there now. */
export function activate(
  db: Db,
  keyring: Keyring,
  by: Actor,
  seen: Seen,
  version: Candidate & { servers: PlannedServer[] },
  within?: Within,
): Promise<Written> {
  const { secret } = keyring.keys;
  const { digest, manifest } = version;
  return changeInstallation(db, by, seen, async (tx, row) => {
    await within?.(tx);
    await refuseGated(tx, row, version);
    await refuseNotReady(tx, keyring, row, version);
    const used = partFor(manifest, row.configuration);
    await tx
      .updateTable("pluginVersions")
      .set({ activatedAt: now })
      .where("digest", "=", digest)
      .execute();
    return {
      switchedOff: await contribute(tx, secret, by, row, {
        ...version,
        access: used.channelAccess,
      }),
      activeDigest: digest,
      activeConfiguration: JSON.stringify(used),
      secretsDigest: digestOf(secret, await resolveSecrets(tx, keyring, row.id, used)),
      change: `activated version ${manifest.version} of the plugin`,
      facts: { digest },
    };
  });
}

function withdraw(
  db: Db,
  secret: string,
  by: Actor,
  seen: Seen,
  change: string,
  within?: Within,
): Promise<Written> {
  return changeInstallation(db, by, seen, async (tx, row): Promise<Write> => {
    await within?.(tx);
    const switchedOff = await contribute(tx, secret, by, row, { skills: [], servers: [] });
    return { switchedOff, activeDigest: null, activeConfiguration: null, change };
  });
}

export function deactivate(
  db: Db,
  secret: string,
  by: Actor,
  seen: Seen,
  within?: Within,
): Promise<Written> {
  return withdraw(db, secret, by, seen, "deactivated the plugin", within);
}

export function remove(db: Db, secret: string, by: Actor, seen: Seen): Promise<Written> {
  return db.transact(async (tx) => {
    const written = await withdraw(tx, secret, by, seen, "removed the plugin");
    await tx.deleteFrom("pluginInstallations").where("id", "=", seen.id).execute();
    await dropSecrets(tx, vaultOwnerOf(seen.id));
    return written;
  });
}

/** Revoking a source deactivates its plugins, and approving it again does not bring them back. */
export function setSource(
  db: Db,
  secret: string,
  by: Actor,
  change: SourceChange,
): Promise<Written[]> {
  return db.transact(async (tx) => {
    await lockPlugins(tx);
    await writeSource(tx, secret, by, change);
    if (change.approved) return [];
    const written: Written[] = [];
    for (const plugin of await listActivePlugins(tx))
      if (plugin.repo === change.repo) written.push(await deactivate(tx, secret, by, plugin));
    return written;
  });
}

/** Treats a secret from the environment that has changed since the last start as a write. */
export function noticeEnvironment(db: Db, keyring: Keyring): Promise<Written[]> {
  const { secret } = keyring.keys;
  return db.transact(async (tx) => {
    await lockPlugins(tx);
    const written: Written[] = [];
    for (const plugin of await listActivePlugins(tx)) {
      const secrets = await readPluginSecrets(tx, keyring, plugin.id);
      const secretsDigest = digestOf(secret, secrets);
      if ((await readRow(tx, plugin.id)).secretsDigest === secretsDigest) continue;
      const servers = await planServers(tx, secret, plugin.id, plugin.manifest, secrets);
      const write = await changeInstallation(tx, undefined, plugin, async (_tx, row) => {
        await swapServers(tx, secret, row, servers);
        return {
          secretsDigest,
          change: "found a changed secret in the environment for the plugin",
        };
      });
      written.push(write);
    }
    return written;
  });
}
