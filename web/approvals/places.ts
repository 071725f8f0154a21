import type { SeenGuard } from "../../core/api/approvals.ts";
import { type Approval, hasVoted, whyNotApprover } from "../../core/approvals.ts";
import type { UnknownOutcome } from "../../core/calls.ts";
import { TROUBLED } from "../../core/guards.ts";
import type { Person } from "../../core/people.ts";

export type Entry = Approval | UnknownOutcome | SeenGuard;

/** An entry as it was last listed, and whether it stands among those that wait for the reader. */
export type Place = { key: string; entry: Entry; mine: boolean; listed: boolean };

export function isApproval(entry: Entry): entry is Approval {
  return "digest" in entry;
}

export function isGuard(entry: Entry): entry is SeenGuard {
  return "plan" in entry;
}

export function timeOf(entry: Entry): string {
  return isApproval(entry) ? entry.createdAt : entry.startedAt;
}

/** Anyone who sees an unknown outcome may answer it. A request waits for those whose vote it still lacks. */
export function waitsFor(me: Person, entry: Entry): boolean {
  if (isGuard(entry)) return entry.mayStop && TROUBLED.includes(entry.status);
  if (!isApproval(entry)) return true;
  const requirements = entry.requirements.filter(({ votes, approvals }) => votes < approvals);
  return !hasVoted(me, entry) && !whyNotApprover(me, { ...entry, requirements });
}

/**
 * Brings the inbox up to date with a listing, which is newest first. Entries join at the end, and
 * stay in place for the rest of the visit once they are dealt with. So the reader sees who decided,
 * and another request's Approve does not take the place of the one being read.
 */
export function arrange(before: Place[], listing: Entry[], me: Person): Place[] {
  const places = new Map(before.map((place) => [place.key, { ...place, listed: false }]));
  const oldestFirst = listing.toReversed().sort((a, b) => timeOf(a).localeCompare(timeOf(b)));
  for (const entry of oldestFirst) {
    const key = "id" in entry ? entry.id : entry.callId;
    const wasMine = places.get(key)?.mine ?? false;
    const mine = wasMine || waitsFor(me, entry);
    if (mine && !wasMine) places.delete(key);
    places.set(key, { key, entry, mine, listed: true });
  }
  return [...places.values()];
}
