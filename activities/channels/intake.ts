import { Refusal } from "../../core/errors.ts";
import type { Next } from "../../core/jobs.ts";
import { mapStrings } from "../../core/json.ts";
import { maskWith } from "../../core/masking.ts";
import { followUp } from "../../core/workflows.ts";
import {
  acceptArrival,
  countTry,
  dropArrival,
  findNextArrival,
} from "../../db/channels/arrivals.ts";
import { findActingPerson } from "../../db/channels/guests.ts";
import { readSecrets } from "../../db/secrets.ts";
import type { Basics } from "../services.ts";
import { asFault, ChannelFault, GIVE_UP_MS, type OpenMessenger } from "./messenger.ts";

const FULL_QUEUE_WAIT_MS = 10_000;

/** Makes a turn of the thread's oldest stored message. Access is checked again, since it may have waited. */
export async function takeArrival(
  basics: Basics,
  open: OpenMessenger,
  conversationId: string,
): Promise<Next> {
  const { db, keys, workflows } = basics;
  const arrival = await findNextArrival(db, conversationId);
  if (!arrival) return "idle";
  const messenger = await open(basics, arrival.connection);
  const message = await messenger?.welcome(arrival).catch(asFault);
  if (message instanceof ChannelFault && Date.now() - arrival.createdAt.getTime() < GIVE_UP_MS) {
    await countTry(db, arrival);
    return { waitMs: message.waitMs(arrival.tries) };
  }
  const person = await findActingPerson(db, arrival.guestId);
  if (!messenger || !message || message instanceof ChannelFault || !person) {
    await dropArrival(db, arrival);
    return "more";
  }
  const mask = mapStrings(message, maskWith(await readSecrets(db, keys)));
  try {
    const by = { id: person.id, channel: messenger.channel };
    await followUp(workflows, await acceptArrival(db, arrival, by, mask));
    return "more";
  } catch (error) {
    if (error instanceof Refusal && error.status === 429) return { waitMs: FULL_QUEUE_WAIT_MS };
    throw error;
  }
}
