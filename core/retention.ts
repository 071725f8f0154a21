import { z } from "zod";
import type { Next } from "./jobs.ts";
import { plural } from "./text.ts";

export const SWEEP_HOUR_UTC = 4;

const DAY_MS = 86_400_000;
const DAYS = "Expected a whole number of days from 1 to 3,650";
export const Days = z.number(DAYS).int(DAYS).min(1, DAYS).max(3650, DAYS);

/** How long content lasts while idle: in a channel that is confirmed to be public, and anywhere else. */
export const Periods = z.object({ privateDays: Days, publicDays: Days });
export type Periods = z.infer<typeof Periods>;

export const HoldScope = z.enum(["everything", "person", "channel", "conversation"]);
export type HoldScope = z.infer<typeof HoldScope>;

export const Hold = z.object({
  id: z.string(),
  scope: HoldScope,
  /** The id of the person, channel or conversation. */
  target: z.string().nullable(),
  /** What it covers, in words. Never a conversation's title. */
  name: z.string(),
  reason: z.string(),
  placedBy: z.string(),
  placedAt: z.iso.datetime(),
});
export type Hold = z.infer<typeof Hold>;

/** What an admin may know of a conversation that has expired, or is about to. */
export const Expiring = z.object({
  id: z.string(),
  /** Its owner's name, its channel's, or whose direct messages it is. */
  place: z.string(),
  lastActivityAt: z.iso.datetime(),
  expiresAt: z.iso.datetime(),
  /** A sweep passes over one that is `held`, or `busy` with work in progress. */
  state: z.enum(["due", "held", "busy"]),
});
export type Expiring = z.infer<typeof Expiring>;

export const Forecast = z.object({
  /** When the next daily sweep runs. The counts are as of then. */
  at: z.iso.datetime(),
  due: z.number(),
  held: z.number(),
  busy: z.number(),
  /** Of those that are due, how many a sweep would erase already. */
  dueNow: z.number(),
  /** How many more it would erase if no channel could be confirmed to be public. */
  ifUnconfirmed: z.number(),
});
export type Forecast = z.infer<typeof Forecast>;

export const Sweep = z.object({
  id: z.string(),
  /** The admin's name, or null for a daily sweep. */
  startedBy: z.string().nullable(),
  startedAt: z.iso.datetime(),
  finishedAt: z.iso.datetime().nullable(),
  erased: z.number(),
  held: z.number(),
  busy: z.number(),
  /** Conversations that could not be erased. Another sweep follows an hour later. */
  failed: z.number(),
  /** Channels that could not be asked whether they are public. */
  unconfirmed: z.number(),
});
export type Sweep = z.infer<typeof Sweep>;

export const Erasure = z.object({ erased: z.number(), held: z.number(), busy: z.number() });
export type Erasure = z.infer<typeof Erasure>;

export function nextSweepAfter(moment: Date): Date {
  const offset = SWEEP_HOUR_UTC * 3_600_000;
  return new Date((Math.floor((moment.getTime() - offset) / DAY_MS) + 1) * DAY_MS + offset);
}

export function describePeriods({ privateDays, publicDays }: Periods): string {
  return `Content expires after ${plural(privateDays, "idle day")}, or ${publicDays.toLocaleString("en")} in a public Slack channel.`;
}

export function describeErasure({ erased, held, busy }: Erasure): string {
  const kept = [
    held > 0 && `${held.toLocaleString("en")} under a legal hold`,
    busy > 0 && `${busy.toLocaleString("en")} with work in progress`,
  ].filter(Boolean);
  return `Erased ${plural(erased, "conversation")}.${kept.length > 0 ? ` Kept ${kept.join(" and ")}.` : ""}`;
}

export function describeSweep(sweep: Sweep): string {
  const { finishedAt, erased, failed, unconfirmed } = sweep;
  const channels = plural(unconfirmed, "channel");
  const sentences = finishedAt
    ? [
        describeErasure(sweep),
        failed > 0 && `${plural(failed, "conversation")} could not be erased; see Rove's log.`,
        unconfirmed > 0 && `Slack did not answer about ${channels}, so the shorter period applied.`,
      ]
    : [
        `Erased ${plural(erased, "conversation")} so far.`,
        unconfirmed > 0 && `Slack has not answered about ${channels}, and will be asked again.`,
      ];
  return sentences.filter(Boolean).join(" ");
}

function describeRisk(count: number): string | false {
  const more = count.toLocaleString("en");
  return (
    count > 0 &&
    `If Slack cannot confirm that their channels are public, up to ${more} more will go.`
  );
}

export function describeForecast({ due, held, busy, ifUnconfirmed }: Forecast): string {
  const sentences = [
    `The next sweep will erase ${plural(due, "conversation")}.`,
    describeRisk(ifUnconfirmed),
    held > 0 && `It will keep ${held.toLocaleString("en")} under a legal hold.`,
    busy > 0 && `It will keep ${busy.toLocaleString("en")} if work there is still in progress.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

export function describeSweepNow({ dueNow, ifUnconfirmed }: Forecast): string {
  const loss = `This erases ${plural(dueNow, "expired conversation")} for good.`;
  return [loss, describeRisk(ifUnconfirmed)].filter(Boolean).join(" ");
}

export type RetentionActivities = {
  /** Begins a sweep, unless one is under way. */
  beginSweep(): Promise<void>;
  /** Takes the next step of the sweep that is under way. */
  advanceSweep(): Promise<Next>;
};
