import type { Approval } from "../../core/approvals.ts";
import type { UnknownOutcome } from "../../core/calls.ts";
import { TROUBLED } from "../../core/guards.ts";
import type { Person } from "../../core/people.ts";
import { plural } from "../../core/text.ts";
import { connect } from "../connect.ts";
import { readApprovals, readGuards, readSleepingCalls, readUnknownOutcomes } from "../inbox.ts";
import { Card, OUTCOMES } from "../terminal/card.ts";
import { stdout } from "../terminal/screen.ts";
import { howToResolve, standing, whyNotAsked } from "../terminal/standing.ts";
import { clock, timeLeft } from "../terminal/time.ts";
import { showGuard, showSleeping } from "./approvals-later.ts";
import { showFreeze } from "./freeze.ts";

export type ApprovalsOptions = { json?: boolean; history?: boolean; limit?: number };

const HISTORY_LENGTH = 20;

export async function listApprovals({ json, history, limit }: ApprovalsOptions): Promise<void> {
  if (history) return listHistory(json, limit ?? HISTORY_LENGTH);
  const server = await connect();
  const [items, unknown, sleeping, guards, freeze, person] = await Promise.all([
    readApprovals(server, "pending"),
    readUnknownOutcomes(server),
    readSleepingCalls(server),
    readGuards(server),
    server.call("getFreeze"),
    server.call("getMe"),
  ]);
  if (json)
    return stdout.json({ items, unknown, sleeping, guards, ...(freeze.frozen && { freeze }) });

  // The newest comes last, next to the prompt.
  for (const call of sleeping.toSorted((a, b) => b.runAt.localeCompare(a.runAt)))
    showSleeping(call);
  for (const guard of guards.toReversed()) showGuard(guard);
  for (const call of unknown.toReversed()) showUnknown(call);
  for (const approval of items.toReversed()) showPending(approval, person);
  if (items.length === 0) stdout.line("No requests are waiting.");
  else {
    const advice = "Decide with `rove approve ID` or `rove deny ID`.";
    stdout.line(`${plural(items.length, "request")} waiting. `, ["dim", advice]);
  }
  if (unknown.length > 0)
    stdout.line(["yellow", `${plural(unknown.length, "unknown outcome")} to check.`]);
  const troubled = guards.filter(({ status }) => TROUBLED.includes(status)).length;
  if (troubled > 0) stdout.line(["yellow", `${plural(troubled, "guarded change")} to see to.`]);
  if (guards.length > troubled)
    stdout.line(`${plural(guards.length - troubled, "guarded change")} under way.`);
  if (sleeping.length > 0) stdout.line(`${plural(sleeping.length, "call")} sleeping.`);
  if (freeze.frozen) showFreeze(freeze);
}

async function listHistory(json: boolean | undefined, limit: number): Promise<void> {
  const items = await readApprovals(await connect(), "settled", limit);
  if (json) return stdout.json({ items });
  if (items.length === 0) return stdout.line("No request has been settled yet.");
  for (const approval of items.toReversed()) {
    const { outcome, happened, requester, createdAt } = approval;
    const card = new Card(stdout);
    card.open(approval, approval.id, standing(approval));
    // An answered call keeps its status, so the call to action would be wrong here.
    const answer =
      happened === undefined
        ? "? outcome unknown"
        : `checked: it ${happened ? "happened" : "did not happen"}`;
    const ending = outcome === "unknown" ? answer : outcome && OUTCOMES[outcome];
    card.close(ending ?? (approval.asleepUntil ? "… sleeping" : "… not finished"), [
      "dim",
      ` · for ${requester.name}, ${clock(createdAt)}`,
    ]);
    stdout.line();
  }
  const advice = items.length === limit ? " `--limit N` goes further back." : "";
  stdout.line(`${plural(items.length, "settled request")}.`, ["dim", advice]);
}

function showPending(approval: Approval, person: Person): void {
  const { id, requester, expiresAt } = approval;
  const card = new Card(stdout);
  card.open(approval, id, standing(approval));
  const obstacle = whyNotAsked(person, approval);
  if (obstacle) card.note("dim", obstacle);
  card.close(["dim", `For ${requester.name}, until ${clock(expiresAt)} (${timeLeft(expiresAt)})`]);
  stdout.line();
}

function showUnknown(call: UnknownOutcome): void {
  const card = new Card(stdout);
  card.open(call, call.callId, [
    ["dim", `Started for ${call.requester.name} at ${clock(call.startedAt)}`],
    howToResolve(call.callId),
  ]);
  card.close(OUTCOMES.unknown);
  stdout.line();
}
