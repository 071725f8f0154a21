/** A button says only what was pressed. Who may press it is checked here, at that moment. */
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { Refusal } from "../../core/errors.ts";
import { type Caller, isGuest } from "../../core/people.ts";
import {
  BUTTONS,
  isAllowedChannel,
  REASON_FIELD,
  type SlackSetup,
  TIME_FIELD,
} from "../../core/slack.ts";
import { head, plural } from "../../core/text.ts";
import { followUp } from "../../core/workflows.ts";
import { findApproval } from "../../db/approvals/read.ts";
import { findDestination } from "../../db/channels/destinations.ts";
import { findActingPerson, meetGuest } from "../../db/channels/guests.ts";
import { holdSlack, noteEvent, rosterOf } from "../../db/channels/slack.ts";
import { findThread } from "../../db/channels/threads.ts";
import { stopTurnFor } from "../../db/guards/stop.ts";
import { resumeTurn } from "../../db/turns.ts";
import { decide, revoke, stopGuard } from "../decide.ts";
import type { Services } from "../services.ts";

const id = z.string().regex(/^[\w.-]{1,40}$/);
const Field = z.object({
  value: z.string().nullish(),
  selected_date_time: z.int().min(0).max(1e10).nullish(),
});

const Click = z.object({
  type: z.literal("block_actions"),
  team: z.object({ id }),
  user: z.object({ id, team_id: id.optional() }),
  channel: z.object({ id }).optional(),
  container: z.object({ channel_id: id.optional() }).optional(),
  message: z.object({ thread_ts: id.optional() }).optional(),
  state: z.object({ values: z.record(z.string(), z.record(z.string(), Field)) }).optional(),
  actions: z.tuple([
    z.object({
      action_id: z.enum(BUTTONS),
      // An approval and its digest, or a conversation and its turn, call or guard.
      value: z
        .string()
        .transform((value) => value.split(" "))
        .pipe(z.tuple([z.uuid(), z.string().regex(/^[0-9a-f.-]{1,64}$/)])),
    }),
  ]),
});
type Click = z.infer<typeof Click>;

/** Slack shows an error unless it hears back within three seconds. */
const PROFILE_WAIT_MS = 1000;

export async function receiveClick(
  services: Services,
  setup: SlackSetup,
  payload: unknown,
): Promise<void> {
  const click = Click.safeParse(payload).data;
  if (click?.team.id !== setup.workspace.teamId || !setup.settings.enabled) return;
  const channel = click.channel?.id ?? click.container?.channel_id ?? "";
  const to = { channel, thread: click.message?.thread_ts, user: click.user.id };
  const whisper = (text: string): void => void services.slack.whisper(setup, { ...to, text });
  try {
    await noteEvent(services.db);
    const note = await act(services, setup, await identify(services, setup, click), click);
    if (note) whisper(note);
  } catch (error) {
    if (error instanceof Refusal) return whisper(error.message);
    whisper("Rove could not store that. Try again.");
    throw error;
  }
}

async function identify({ db, slack }: Services, setup: SlackSetup, click: Click): Promise<Caller> {
  const { user, team, actions } = click;
  const guestId = await db.transact(async (tx) => {
    const saved = await holdSlack(tx, "rely");
    const isListed = saved?.settings.allowedUsers.includes(user.id);
    if (!saved || !isListed || (user.team_id ?? team.id) !== team.id) return undefined;
    return meetGuest(tx, rosterOf(saved), user.id);
  });
  // So that the record has their name, if this is the first that Rove sees of them.
  if (guestId) await Promise.race([slack.meet(setup, guestId), sleep(PROFILE_WAIT_MS)]);
  const person = guestId && (await findActingPerson(db, guestId));
  if (person) return { ...person, channel: "slack" };

  const cause = guestId
    ? "Your Rove account is deactivated."
    : "You are not among Rove's allowed users.";
  const [{ action_id: action, value }] = actions;
  const approval = await findApproval(db, value[0]);
  if (approval) {
    const { conversationId, callId } = approval;
    const details = { decision: action === BUTTONS.deny ? "deny" : "approve", slackUser: user.id };
    await db.transact(async (tx) =>
      tx.audit({
        ...{ kind: "vote.refused", by: { channel: "slack" }, conversationId, callId, details },
        content: { cause },
      }),
    );
  }
  throw new Refusal(403, cause);
}

/** Everyone in a thread sees its buttons, also those from whom the inbox hides the call. */
function explainAbsence(error: unknown): never {
  if (!(error instanceof Refusal && error.status === 404)) throw error;
  throw new Refusal(404, "That is gone, or only its requester and approvers can end it.");
}

/** An approver who has not linked their account is a guest here, and would not guess that this is why. */
function adviseLinking({ settings }: Services, caller: Caller, error: unknown): never {
  if (!(error instanceof Refusal && error.status === 403 && isGuest(caller))) throw error;
  const advice = `If you have a Rove account, link it at ${settings.ROVE_URL}/settings/account to act with its role here.`;
  throw new Refusal(403, `${error.message} ${advice}`);
}

function pickedTime({ state }: Click): string {
  const seconds = state?.values[TIME_FIELD]?.[TIME_FIELD]?.selected_date_time;
  if (!seconds) throw new Refusal(400, "Pick a date and a time first.");
  return new Date(seconds * 1000).toISOString();
}

/** Gives a note for the person, where the card alone would leave them wondering. */
async function act(
  services: Services,
  { settings }: SlackSetup,
  caller: Caller,
  click: Click,
): Promise<string | undefined> {
  const { db, workflows } = services;
  const [
    {
      action_id: action,
      value: [subject, detail],
    },
  ] = click.actions;
  if (action === BUTTONS.revoke) {
    await revoke(services, caller, detail).catch(explainAbsence);
    return undefined;
  }
  if (action === BUTTONS.stopGuard) {
    if (!z.uuid().safeParse(detail).success) throw new Refusal(404, "That guarded change is gone.");
    await stopGuard(services, caller, detail).catch(explainAbsence);
    return undefined;
  }
  if (action === BUTTONS.approve || action === BUTTONS.approveFor || action === BUTTONS.deny) {
    const reason = click.state?.values[REASON_FIELD]?.[REASON_FIELD]?.value ?? "";
    const { status, votes } = await decide(services, caller, subject, {
      decision: action === BUTTONS.deny ? "deny" : "approve",
      digest: detail,
      reason: head(reason.trim(), 2000),
      runAt: action === BUTTONS.approveFor ? pickedTime(click) : undefined,
    }).catch((error: unknown) => adviseLinking(services, caller, error));
    if (status !== "pending") return undefined;
    return `Your approval is stored. The request has ${plural(votes.length, "approval")} and needs more.`;
  }
  const thread = await findThread(db, { conversationId: subject });
  if (!thread || !z.uuid().safeParse(detail).success)
    throw new Refusal(404, "That conversation is gone.");
  if (action === BUTTONS.resume) {
    if (
      !isAllowedChannel(settings, thread.destination) ||
      (await findDestination(db, thread))?.isShared
    )
      throw new Refusal(403, "Rove no longer works in this channel.");
    void workflows.startTurn(await resumeTurn(db, subject, caller.channel, detail));
    return undefined;
  }
  const stopped = await stopTurnFor(db, caller, subject, detail);
  void followUp(workflows, stopped);
  return stopped.turnId ? undefined : "That turn has already ended.";
}
