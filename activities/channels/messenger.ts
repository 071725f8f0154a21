import type { Place, Thread } from "../../core/channels.ts";
import type { Channel } from "../../core/people.ts";
import type { Arrival, Message } from "../../db/channels/arrivals.ts";
import type { Delivery, Post } from "../../db/channels/deliveries.ts";
import type { News, Progress } from "../../db/channels/news.ts";
import type { Basics } from "../services.ts";

/**
 * All that is particular to one channel. Order, retries, records and turns are the work of
 * `intake.ts` and `delivery.ts`. Whatever reaches the channel throws a `ChannelFault` when it fails.
 */
export type Messenger = {
  channel: Channel;
  /** Makes a stored message ready for the model. Undefined if it is not to be answered after all. */
  welcome(arrival: Arrival): Promise<Message | undefined>;
  /** Turns events into posts, reading nothing else. `thread` is absent if the conversation is elsewhere. */
  plan(news: News, thread: Thread | undefined): Post[];
  /** Gives the channel's id for the message, if it has one. It sends nothing once the signal has fired. */
  send(delivery: Delivery, signal: AbortSignal): Promise<string | null>;
  /** Looks for a post that may have arrived. Without this, such a post is never sent again. */
  find?(delivery: Delivery): Promise<string | undefined>;
  /** Shows a reply while it is written. Nothing is lost if this fails. */
  showProgress?(progress: Progress): Promise<void>;
  /** Asks afresh whether a destination is public, and stores the answer. */
  refresh?(place: Place): Promise<unknown>;
};

/** How long a message or a post waits for a channel that is away. */
export const GIVE_UP_MS = 24 * 3600 * 1000;

/** Undefined unless the connection is of this kind and still there. */
export type OpenMessenger = (basics: Basics, connection: string) => Promise<Messenger | undefined>;

/** `passing` surely had no effect and is worth a retry, `doubtful` may have had one, and `lasting` needs a person. */
export class ChannelFault extends Error {
  readonly kind: "passing" | "doubtful" | "lasting";
  readonly retryAfterMs: number | undefined;

  /** The message is shown to admins and kept, so it holds no content. */
  constructor(kind: ChannelFault["kind"], message: string, retryAfterMs?: number) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }

  waitMs(tries: number): number {
    return this.retryAfterMs ?? Math.min(1000 * 2 ** tries, 60_000);
  }
}

/** Gives a `ChannelFault` as a value. Anything else is a bug or Postgres, and is Temporal's to retry. */
export function asFault(error: unknown): ChannelFault {
  if (error instanceof ChannelFault) return error;
  throw error;
}
