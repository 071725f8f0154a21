/** What goes on after an approval: calls that sleep, and changes that are guarded. */
import { nameCall } from "../../core/arguments.ts";
import { GUARD_LABELS, GUARD_TOOL, type Guard, TROUBLED, UNDER_WAY } from "../../core/guards.ts";
import type { SleepingCall } from "../../core/sleeping.ts";
import { plural } from "../../core/text.ts";
import { confirm } from "../confirm.ts";
import { connect } from "../connect.ts";
import { readGuards, readSleepingCalls } from "../inbox.ts";
import { findByPrefix } from "../lists.ts";
import type { Yes } from "../options.ts";
import { Card } from "../terminal/card.ts";
import { done, stdout } from "../terminal/screen.ts";
import { guardNote, howToRevoke, howToStopGuard } from "../terminal/standing.ts";
import { clock, exactly, timeUntil } from "../terminal/time.ts";

/** A request keeps its id while it sleeps. A call that a rule allowed has only its own. */
function idOf({ approvalId, callId }: SleepingCall): string {
  return approvalId ?? callId;
}

export function showSleeping(call: SleepingCall): void {
  const { approvers, rule, requester, runAt, mayRevoke } = call;
  const names = approvers.map(({ name }) => name).join(", ");
  const card = new Card(stdout);
  card.open(call, idOf(call), [
    ["green", names ? `Approved by ${names}` : `Allowed by the rule "${rule}"`],
  ]);
  if (mayRevoke) card.note("dim", howToRevoke(idOf(call)));
  card.close(
    ["cyan", `… sleeps until ${exactly(runAt)}`],
    ["dim", ` (${timeUntil(runAt)}), for ${requester.name}`],
  );
  stdout.line();
}

export function showGuard(guard: Guard & { mayStop: boolean }): void {
  const { id, plan, status, checksPassed, requester, startedAt, mayStop, dismissed } = guard;
  const card = new Card(stdout);
  card.open({ tool: GUARD_TOOL, input: plan }, id, [guardNote(guard)]);
  if (mayStop && UNDER_WAY.includes(status)) card.note("dim", howToStopGuard(guard));
  if (mayStop && TROUBLED.includes(status) && !dismissed)
    card.note("dim", `Once it is seen to: rove guard dismiss ${id.slice(0, 8)}`);
  card.close(GUARD_LABELS[status], [
    "dim",
    ` · ${plural(checksPassed, "check")} passed · for ${requester.name}, ${clock(startedAt)}`,
  ]);
  stdout.line();
}

export async function revoke(given: string, options: Yes & { reason?: string }): Promise<void> {
  const server = await connect();
  const calls = (await readSleepingCalls(server)).flatMap((call) =>
    // The chat may name it either way.
    [...new Set([idOf(call), call.callId])].map((id) => ({ id, call })),
  );
  const { call } = findByPrefix(calls, given, "sleeping call", "rove approvals");
  await confirm(options, `Revoke ${nameCall(call)}, which would run ${exactly(call.runAt)}?`);
  await server.call("revokeSleepingCall", {
    params: { callId: call.callId },
    body: { reason: options.reason },
  });
  const card = new Card(stdout);
  card.open(call, idOf(call));
  card.close(["green", "✓ Revoked"], ", so it will not run");
}

export async function endGuard(
  action: "stop" | "dismiss",
  given: string,
  options: Yes,
): Promise<void> {
  const server = await connect();
  const { id, plan } = findByPrefix(
    await readGuards(server),
    given,
    "guarded change",
    "rove approvals",
  );
  if (action === "stop")
    await confirm(
      options,
      `Keep ${nameCall(plan.change)} as it is, with no further check and no undo?`,
    );
  const guard = await server.call(`${action}Guard`, { params: { id }, body: {} });
  if (action === "stop") showGuard(guard);
  else done(`Took ${nameCall(plan.change)} out of the inbox.`);
}
