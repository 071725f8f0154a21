import { sql } from "kysely";
import type { Freeze } from "../core/api/policy.ts";
import { Refusal } from "../core/errors.ts";
import type { Json } from "../core/json.ts";
import type { Actor, Caller } from "../core/people.ts";
import type { Policy } from "../core/policy/rules.ts";
import { type Db, now } from "./database.ts";
import { notify } from "./notifications.ts";

export type PolicySource = { policy: Policy; yaml: string };

/** What stands between a call and its execution. */
export type Gate = { policy: Policy; version: number; freeze: Freeze; now: Date };

/** With `hold`, neither can change before the transaction ends, so a change that has returned is in force. */
export async function readGate(db: Db, { hold = false } = {}): Promise<Gate> {
  return db
    .selectFrom("installation")
    .select(["policy", "policyVersion as version", "freezeState as freeze", now.as("now")])
    .$if(hold, (query) => query.forShare())
    .executeTakeFirstOrThrow();
}

export async function readPolicySource(db: Db): Promise<PolicySource & { version: number }> {
  return db
    .selectFrom("installation")
    .select(["policy", "policyYaml as yaml", "policyVersion as version"])
    .executeTakeFirstOrThrow();
}

export async function savePolicy(
  db: Db,
  by: Actor,
  { policy, yaml }: PolicySource,
  expectedVersion?: number,
): Promise<number> {
  return db.transact(async (tx) => {
    const { version } = await tx
      .updateTable("installation")
      .set({
        policy: JSON.stringify(policy),
        policyYaml: yaml,
        policyVersion: sql`policy_version + 1`,
      })
      .where(
        sql<boolean>`policy_version = coalesce(${expectedVersion ?? null}::bigint, policy_version)`,
      )
      .returning("policyVersion as version")
      .executeTakeFirstOrThrow(
        () =>
          new Refusal(
            409,
            "Someone else has changed the policy since you opened it. Load it again.",
          ),
      );
    tx.audit({
      kind: "settings.policy",
      by,
      details: { version, policy: policy as Json },
    });
    return version;
  });
}

export async function setFreeze(
  db: Db,
  by: Caller,
  frozen: boolean,
  reason: string | undefined,
): Promise<Freeze> {
  const freeze: Freeze = frozen
    ? { frozen, by: by.name, at: new Date().toISOString(), reason }
    : { frozen };
  await db.transact(async (tx) => {
    await tx
      .updateTable("installation")
      .set({ freezeState: JSON.stringify(freeze) })
      .execute();
    tx.audit({ kind: "settings.freeze", by, details: { frozen }, content: { reason } });
    await notify(tx, "inbox");
  });
  return freeze;
}
