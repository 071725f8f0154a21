import { Refusal } from "../../core/errors.ts";
import { mask } from "../../core/masking.ts";
import type { Caller } from "../../core/people.ts";
import { whyOnlyDeniable } from "../../core/plugins/signed-channel.ts";
import { type Followup, followUp } from "../../core/workflows.ts";
import { findApproval } from "../../db/approvals/read.ts";
import { addArrival, countUnfinished } from "../../db/channels/arrivals.ts";
import { addNotice } from "../../db/channels/deliveries.ts";
import { findActingPerson, meetGuest } from "../../db/channels/guests.ts";
import { findResumable } from "../../db/channels/news.ts";
import { openThread, takeReceipt } from "../../db/channels/threads.ts";
import { underLock } from "../../db/conversations.ts";
import { findActivePlugin } from "../../db/plugins/active.ts";
import { readSecrets } from "../../db/secrets.ts";
import { resumeTurn } from "../../db/turns.ts";
import { decide, revoke } from "../decide.ts";
import type { Services } from "../services.ts";
import type { ChannelDecision, ChannelEvent } from "./read.ts";

const MAX_UNFINISHED = 1000;

/** The event's receipt commits with its effect. False if it was seen before. */
export async function storeEvent(services: Services, event: ChannelEvent): Promise<boolean> {
  const { db, keys, workflows } = services;
  const { access, eventId, actor, thread, content } = event;
  const { connection } = thread;
  const secrets = await readSecrets(db, keys);

  const followup = await db.transact(async (tx): Promise<Followup | undefined> => {
    if ((await findActivePlugin(tx, connection, { hold: true }))?.revision !== event.revision)
      throw new Refusal(409, "The plugin's configuration changed meanwhile. Send the event again.");
    if (!(await takeReceipt(tx, connection, eventId))) return undefined;
    // A decision is how unfinished work ends, so it is never turned away.
    if ("text" in content && (await countUnfinished(tx, connection)) >= MAX_UNFINISHED)
      throw new Refusal(503, `${MAX_UNFINISHED} messages are unfinished. Send it again later.`);
    const guestId = await meetGuest(tx, { ...access, connection }, actor);
    const conversationId = await openThread(tx, thread, guestId);
    if ("text" in content) {
      const text = mask(content.text, secrets);
      await addArrival(tx, { conversationId, guestId, ref: eventId, text });
      return { job: { kind: "intake", id: conversationId } };
    }
    const person = await findActingPerson(tx, guestId);
    if (!person) throw new Refusal(403, "That user is not allowed.");
    return underLock(tx, conversationId, () =>
      act({ ...services, db: tx }, { ...person, channel: "plugin" }, conversationId, content),
    ).catch(async (error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      const text = `Nothing changed. ${error.message}`;
      await addNotice(tx, { ...thread, conversationId }, { text });
      // Even a refused vote may have found the request expired.
      return { wake: [content.approvalId] };
    });
  });
  if (followup) void followUp(workflows, followup);
  return followup !== undefined;
}

async function act(
  services: Services,
  caller: Caller,
  conversationId: string,
  { approvalId, decision }: ChannelDecision,
): Promise<Followup> {
  const { db } = services;
  const approval = await findApproval(db, approvalId);
  if (approval?.conversationId !== conversationId)
    throw new Refusal(404, "This thread has no such approval.");
  const { id, digest, status } = approval;
  if (decision === "resume") {
    if ((await findResumable(db, conversationId)) !== id)
      throw new Refusal(409, "No model step after that approval is waiting to be retried.");
    return { start: await resumeTurn(db, conversationId, caller.channel) };
  }
  if (decision === "deny" && approval.asleepUntil) {
    await revoke(services, caller, approval.callId);
    return {};
  }
  const objection = decision === "approve" && status === "pending" && whyOnlyDeniable(approval);
  if (objection)
    throw new Refusal(409, `This request ${objection}, so it can only be denied here.`);
  await decide(services, caller, id, { decision, digest });
  return { wake: [id] };
}
