import { Refusal } from "../../core/errors.ts";
import type { Actor } from "../../core/people.ts";
import type { PluginSource, SourceChange } from "../../core/plugins/installation.ts";
import type { Db, Tx } from "../database.ts";
import { putSecrets, readVault } from "../vault.ts";

function vaultOwnerOf(repo: string): string {
  return `plugin source ${repo}`;
}

export function listSources(db: Db): Promise<PluginSource[]> {
  return db.selectFrom("pluginSources").selectAll().orderBy("repo").execute();
}

function findSource(db: Db, repo: string): Promise<PluginSource | undefined> {
  return db.selectFrom("pluginSources").selectAll().where("repo", "=", repo).executeTakeFirst();
}

export async function whyUnapproved(db: Db, repo: string): Promise<string | undefined> {
  return (await findSource(db, repo))?.approved
    ? undefined
    : `The repository ${repo} is not approved. Approve it under Plugins.`;
}

export async function refuseUnapproved(db: Db, repo: string): Promise<void> {
  const why = await whyUnapproved(db, repo);
  if (why) throw new Refusal(422, why);
}

export async function readSourceToken(
  db: Db,
  secret: string,
  repo: string,
): Promise<string | undefined> {
  return (await readVault(db, secret, vaultOwnerOf(repo)))[0]?.[1];
}

export async function writeSource(
  tx: Tx,
  secret: string,
  by: Actor,
  { repo, approved, token, clearToken }: SourceChange,
): Promise<void> {
  const before = await findSource(tx, repo);
  // Or a misspelt name would seem to have been revoked.
  if (!before && !approved) throw new Refusal(404, `The repository ${repo} was never approved.`);
  const note = (change: string): void =>
    tx.audit({ kind: "settings.plugin", by, details: { change, name: repo } });
  const hasToken = Boolean(token || (before?.hasToken && !clearToken));
  await tx
    .insertInto("pluginSources")
    .values({ repo, approved, hasToken })
    .onConflict((conflict) => conflict.column("repo").doUpdateSet({ approved, hasToken }))
    .execute();
  if (approved !== before?.approved) note(`${approved ? "approved" : "revoked"} the plugin source`);
  if (!token && hasToken === Boolean(before?.hasToken)) return;
  await putSecrets(tx, secret, vaultOwnerOf(repo), { token: token ?? null });
  note(`${token ? "set" : "removed"} the token of the plugin source`);
}
