/** Stores a Slack message before it is acknowledged. Nothing here waits for Slack or Temporal. */
import { z } from "zod";
import type { Thread } from "../../core/channels.ts";
import { type Json, JsonObject, mapStrings } from "../../core/json.ts";
import { maskWith } from "../../core/masking.ts";
import {
  isAllowedChannel,
  isDirect,
  receiptKey,
  SLACK,
  type SlackSetup,
} from "../../core/slack.ts";
import { addArrival } from "../../db/channels/arrivals.ts";
import { addNotice } from "../../db/channels/deliveries.ts";
import { noteSharing } from "../../db/channels/destinations.ts";
import { findActingPerson, meetGuest } from "../../db/channels/guests.ts";
import { LINK_CODE, redeemLinkCode } from "../../db/channels/links.ts";
import { holdSlack, noteEvent, rosterOf } from "../../db/channels/slack.ts";
import { findThread, openThread, setMuted, takeReceipt } from "../../db/channels/threads.ts";
import { readSecrets } from "../../db/secrets.ts";
import type { Services } from "../services.ts";

const id = z.string().regex(/^[\w.-]{1,40}$/);

const Envelope = z.object({
  team_id: id,
  is_ext_shared_channel: z.boolean().optional(),
  event: z.unknown(),
});

/** What a person wrote. Bots' messages, edits and joins do not fit. */
const Message = z.object({
  type: z.enum(["message", "app_mention"]),
  subtype: z.enum(["file_share", "thread_broadcast"]).nullish(),
  bot_id: z.null().optional(),
  user: id,
  team: id.nullish(),
  user_team: id.nullish(),
  channel: id,
  ts: id,
  thread_ts: id.nullish(),
  text: z.string().default(""),
  files: z.array(z.object({ name: z.string().nullish() })).default([]),
  /** A forwarded message, or the preview of a link. */
  attachments: z.array(JsonObject).optional().catch(undefined),
});
type Message = z.infer<typeof Message>;

const LINK_COMMAND = new RegExp(`^link(?:\\s+\`?(${LINK_CODE.source})\`?)?$`);

const MUTINGS: Record<string, string> = {
  mute: "Muted. In this thread Rove now answers only when mentioned. Say “unmute” to undo that.",
  unmute: "Rove is following this thread again.",
};

export async function receiveEvent(
  services: Services,
  setup: SlackSetup,
  payload: unknown,
): Promise<void> {
  const { db } = services;
  const { settings, workspace } = setup;
  const envelope = Envelope.safeParse(payload).data;
  if (envelope?.team_id !== workspace.teamId) return;
  await noteEvent(db);
  const message = Message.safeParse(envelope.event).data;
  if (!message || !settings.enabled || !settings.allowedUsers.includes(message.user)) return;
  if ([message.team, message.user_team].some((team) => team && team !== workspace.teamId)) return;

  const { channel, ts, type, files } = message;
  const mention = `<@${workspace.botUserId}(\\|[^>]*)?>`;
  const said = message.text.replace(new RegExp(`^\\s*${mention}[\\s,:]*`), "").trim();
  const command = said.toLowerCase().replace(/[.!]$/, "");
  const linking = command.match(LINK_COMMAND);
  const direct = isDirect(channel);
  // A code is best sent where nobody else sees it, so a DM takes one even while DMs are off.
  if (!isAllowedChannel(settings, channel) && !(direct && linking)) return;

  const place = { connection: SLACK, tenant: workspace.teamId, destination: channel };
  const { is_ext_shared_channel: isShared } = envelope;
  if (isShared !== undefined && !direct) await noteSharing(db, place, isShared);
  if (isShared) return;

  const thread = { ...place, thread: message.thread_ts ?? ts, direct };
  const known = await findThread(db, thread);
  const isAddressed = direct || type === "app_mention" || new RegExp(mention).test(message.text);
  if (!isAddressed && !(known && (!known.muted || command === "unmute"))) return;

  const names = files.map(({ name }) => name).join(", ");
  const text =
    files.length > 0 ? `${said}\n[Attached in Slack, where you cannot open them: ${names}]` : said;
  const mask = maskWith(await readSecrets(db, services.keys));
  await store(services, setup, message, {
    thread,
    text: mask(text),
    attached: message.attachments && mapStrings(message.attachments, mask),
    linking: linking ? { code: linking[1] } : undefined,
    muting: !direct && Object.hasOwn(MUTINGS, command) ? command : undefined,
  });
}

type Intent = {
  thread: Thread;
  text: string;
  attached?: Json;
  linking?: { code?: string };
  muting?: string;
};

async function store(
  { db, workflows, slack, settings }: Services,
  setup: SlackSetup,
  { user, channel, ts, thread_ts: parent }: Message,
  { thread, text, attached, linking, muting }: Intent,
): Promise<void> {
  const whisper = (text: string): Promise<void> =>
    slack.whisper(setup, { channel, user, thread: parent ?? undefined, text });
  const account = `${settings.ROVE_URL}/settings/account`;

  const afterwards = await db.transact(async (tx): Promise<(() => Promise<void>) | undefined> => {
    const saved = await holdSlack(tx, "rely");
    if (!saved?.settings.allowedUsers.includes(user)) return undefined;

    if (!(await takeReceipt(tx, SLACK, receiptKey(thread, ts)))) return undefined;
    const guestId = await meetGuest(tx, rosterOf(saved), user);
    if (!(await findActingPerson(tx, guestId)))
      return () => whisper("Your Rove account is deactivated.");

    if (linking) {
      if (!linking.code) return () => whisper(`To link your account, get a code at ${account}`);
      if (!(await redeemLinkCode(tx, linking.code, guestId)))
        return () =>
          whisper(`That code is wrong, used or out of date. Get a new one at ${account}`);
      return async () => {
        await slack.meet(setup, guestId);
        await whisper(`Now confirm that this was you, at ${account}`);
      };
    }
    const conversationId = await openThread(tx, thread, guestId);
    if (muting) {
      await addNotice(
        tx,
        { ...thread, conversationId },
        { text: MUTINGS[muting] ?? "", blocks: [] },
      );
      await setMuted(tx, conversationId, muting === "mute");
      return undefined;
    }
    await addArrival(tx, { conversationId, guestId, ref: ts, text, attached });
    return () => workflows.wakeJob({ kind: "intake", id: conversationId });
  });
  void afterwards?.();
}
