import { sql, type UpdateObject } from "kysely";
import type { Actor } from "../../core/people.ts";
import { SLACK, SlackSecrets, type SlackSetup, type SlackStatus } from "../../core/slack.ts";
import { type Db, now, type Tx } from "../database.ts";
import { notify } from "../notifications.ts";
import type { Tables } from "../tables.ts";
import { dropSecrets, putSecrets, readVault } from "../vault.ts";
import { readBacklog } from "./deliveries.ts";
import { applyRoster, type Roster } from "./guests.ts";

type Saved = Omit<SlackSetup, "secrets">;

export async function readSlack(db: Db, secret: string): Promise<SlackSetup | undefined> {
  const saved = await db.selectFrom("slack").select(["settings", "workspace"]).executeTakeFirst();
  return saved && { ...saved, secrets: Object.fromEntries(await readVault(db, secret, SLACK)) };
}

export function rosterOf({ settings, workspace }: Saved): Roster {
  const { allowedUsers: users, adminUsers: admins } = settings;
  return { connection: SLACK, tenant: workspace.teamId, users, admins };
}

/**
 * The settings, which then cannot change until the transaction ends. Those who only rely on them
 * take the weaker lock, which lets the status be written meanwhile.
 */
export function holdSlack(tx: Tx, purpose: "rely" | "change"): Promise<Saved | undefined> {
  const row = tx.selectFrom("slack").select(["settings", "workspace"]);
  return (purpose === "rely" ? row.forKeyShare() : row.forUpdate()).executeTakeFirst();
}

export async function saveSlack(
  db: Db,
  secret: string,
  by: Actor,
  setup: SlackSetup,
): Promise<void> {
  const { settings, workspace, secrets } = setup;
  const values = {
    settings: JSON.stringify(settings),
    workspace: JSON.stringify(workspace),
    problem: null,
    problemAt: null,
  };
  await db.transact(async (tx) => {
    await holdSlack(tx, "change");
    await tx
      .insertInto("slack")
      .values(values)
      .onConflict((conflict) => conflict.column("onlyRow").doUpdateSet(values))
      .execute();
    const all = SlackSecrets.keyof().options.map((name) => [name, secrets[name] || null]);
    await putSecrets(tx, secret, SLACK, Object.fromEntries(all));
    await applyRoster(tx, rosterOf(setup));
    await notify(tx, "slack");
    const change = `${settings.enabled ? "saved the settings for" : "turned off"} Slack in`;
    const socketMode = Boolean(secrets.appToken);
    const details = { change, name: workspace.name, socketMode, ...settings };
    tx.audit({ kind: "settings.slack", by, details });
  });
}

export async function removeSlack(db: Db, by: Actor): Promise<void> {
  await db.transact(async (tx) => {
    const saved = await tx.deleteFrom("slack").returningAll().executeTakeFirst();
    if (!saved) return;
    await dropSecrets(tx, SLACK);
    await applyRoster(tx, { ...rosterOf(saved), users: [], admins: [] });
    await notify(tx, "slack");
    const details = { change: "disconnected Slack in", name: saved.workspace.name };
    tx.audit({ kind: "settings.slack", by, details });
  });
}

async function note(db: Db, changes: UpdateObject<Tables, "slack">): Promise<void> {
  await db.updateTable("slack").set(changes).execute();
}

export function noteEvent(db: Db): Promise<void> {
  return note(db, { lastEventAt: now });
}

export function noteProblem(db: Db, problem: string): Promise<void> {
  return note(db, { problem, problemAt: now });
}

/** A replica says this every so often while its socket is open, so that one that dies stops counting. */
export const SOCKET_NOTE_SECONDS = 15;

export function noteSocketUp(db: Db): Promise<void> {
  return note(db, { socketUpAt: now });
}

export function noteSocketLost(db: Db, socketProblem: string): Promise<void> {
  return note(db, { socketLostAt: now, socketProblem });
}

const usesSocket = sql<boolean>`(settings ->> 'enabled')::boolean
  and exists (select from vault where owner = ${SLACK} and name = 'appToken')`;

const connected = sql<boolean>`coalesce(socket_up_at > greatest(socket_lost_at,
  ${now} - make_interval(secs => ${3 * SOCKET_NOTE_SECONDS})), false)`;

/** Undefined without Socket Mode. */
export async function isSocketConnected(db: Db): Promise<boolean | undefined> {
  const row = await db
    .selectFrom("slack")
    .select(connected.as("connected"))
    .where(usesSocket)
    .executeTakeFirst();
  return row?.connected;
}

export async function readSlackStatus(db: Db): Promise<SlackStatus> {
  const [row, isConnected, { lastDeliveryAt, ...backlog }] = await Promise.all([
    db.selectFrom("slack").selectAll().executeTakeFirst(),
    isSocketConnected(db),
    readBacklog(db, SLACK),
  ]);
  const iso = (date: Date | null | undefined): string | null => date?.toISOString() ?? null;
  return {
    ...backlog,
    lastEventAt: iso(row?.lastEventAt),
    lastDeliveryAt: iso(lastDeliveryAt),
    socket:
      row && isConnected !== undefined
        ? { connected: isConnected, lostAt: iso(row.socketLostAt), problem: row.socketProblem }
        : null,
    problem:
      row?.problem && row.problemAt
        ? { message: row.problem, at: row.problemAt.toISOString() }
        : null,
  };
}
