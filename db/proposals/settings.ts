import { Refusal } from "../../core/errors.ts";
import type { Actor } from "../../core/people.ts";
import type { ProposalSettings, SettingsChange } from "../../core/proposals.ts";
import type { Db } from "../database.ts";
import { dropSecrets, putSecrets, readVault } from "../vault.ts";

const OWNER = "proposals";

export type Connection = Omit<ProposalSettings, "hasWebhookSecret"> & {
  token?: string;
  webhookSecret?: string;
};

export async function findRepo(db: Db): Promise<string | undefined> {
  return (await db.selectFrom("proposalSettings").select("repo").executeTakeFirst())?.repo;
}

/** The row is held meanwhile, so that a token is never paired with another repository. */
export function readConnection(db: Db, secret: string): Promise<Connection | undefined> {
  return db.transact(async (tx) => {
    const row = await tx
      .selectFrom("proposalSettings")
      .select(["repo", "workflowPath", "merge"])
      .forShare()
      .executeTakeFirst();
    return row && { ...row, ...Object.fromEntries(await readVault(tx, secret, OWNER)) };
  });
}

export function tokenFor({ repo, token }: SettingsChange, saved: Connection | undefined): string {
  const chosen = token ?? (saved?.repo === repo ? saved.token : undefined);
  if (chosen) return chosen;
  const isOther = saved && saved.repo !== repo;
  throw new Refusal(400, `token: ${isOther ? "Another repository needs a new token" : "Required"}`);
}

export function saveConnection(
  db: Db,
  secret: string,
  by: Actor,
  { token, webhookSecret, ...settings }: SettingsChange & { token: string },
): Promise<void> {
  return db.transact(async (tx) => {
    await tx
      .insertInto("proposalSettings")
      .values(settings)
      .onConflict((conflict) => conflict.column("onlyRow").doUpdateSet(settings))
      .execute();
    const webhook = webhookSecret === undefined ? undefined : { webhookSecret };
    await putSecrets(tx, secret, OWNER, { token, ...webhook });
    const { repo: name, ...rest } = settings;
    const details = { change: "saved the settings of proposals for", name, ...rest };
    tx.audit({ kind: "settings.proposals", by, details });
  });
}

export function removeConnection(db: Db, by: Actor): Promise<void> {
  return db.transact(async (tx) => {
    const removed = await tx.deleteFrom("proposalSettings").returning("repo").executeTakeFirst();
    if (!removed) return;
    await dropSecrets(tx, OWNER);
    const details = { change: "turned off proposals for", name: removed.repo };
    tx.audit({ kind: "settings.proposals", by, details });
  });
}
