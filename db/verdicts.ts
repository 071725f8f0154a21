import { sql } from "kysely";
import { GUARD_TOOL, type PartName } from "../core/guards.ts";
import { canonicalJson } from "../core/json.ts";
import type { Channel } from "../core/people.ts";
import {
  denyIfNeverOpen,
  judge,
  ownRequirements,
  type Requester,
  type Subject,
  type Verdict,
} from "../core/policy/judge.ts";
import type { Requirement } from "../core/policy/requirements.ts";
import type { Window } from "../core/policy/windows.ts";
import type { Db } from "./database.ts";
import { findPerson } from "./people.ts";
import type { Gate } from "./policy.ts";

export type Request = {
  subject: Subject;
  requesterId: string;
  conversationId: string;
  channel: Channel;
  editors?: Requester[];
  part?: PartName | null;
  /** Its own arguments were edited, and not only those of the guarded change that it is part of. */
  isEdited?: boolean;
};

const REPEAT = "It repeats a call whose outcome is unknown, and which may already have happened.";

function denial(rule: string, explanation: string): Verdict {
  return { decision: "deny", rule, explanation, requirements: [] };
}

/** Policy's verdict, and the three things that outrank it: the freeze, a leaver, and an unknown outcome. */
export async function judgeCall(
  db: Db,
  { policy, freeze, now }: Gate,
  request: Request,
): Promise<Verdict> {
  const { subject, requesterId, channel, editors = [], part, isEdited } = request;
  if (freeze.frozen) {
    const reason = freeze.reason ? ` Reason: ${freeze.reason}` : "";
    return denial(
      "freeze",
      `${freeze.by} has frozen all tools, until an admin lifts the freeze.${reason}`,
    );
  }
  const requester = await findPerson(db, requesterId);
  if (!requester) return denial("deactivated", "The requester's account is deactivated.");
  const authors: [Requester, ...Requester[]] = [{ role: requester.role, channel }, ...editors];
  const judged = judge(policy, subject, ...authors);
  const windows = windowsOf(judged, part, isEdited);
  const verdict = denyIfNeverOpen({ ...judged, windows }, now);
  if (verdict.decision === "deny") return verdict;
  const repeats: Subject[] = [];
  for (const each of subject.parts ? Object.values(subject.parts) : [subject]) {
    const alone = each === subject ? verdict : judge(policy, each, ...authors);
    if (alone.decision === "allow" && (await repeatsUnknown(db, request, each))) repeats.push(each);
  }
  const strictest = repeats.find(({ needsAdmin }) => needsAdmin) ?? repeats[0];
  if (!strictest) return verdict;
  const own = ownRequirements(strictest, REPEAT, "repeat");
  const requirements = [
    ...verdict.requirements,
    ...own.map((each) => ({ ...each, reason: REPEAT })),
  ];
  return { ...verdict, decision: "ask", rule: "repeat", explanation: REPEAT, requirements };
}

export function isRepeat({ reason }: Requirement): boolean {
  return reason === REPEAT;
}

/** A guard's windows held for its change. Its checks and its undo come when they must, unless edited into something else. */
export function windowsOf(
  { windows = [] }: Verdict,
  part: PartName | null | undefined,
  isEdited = false,
): Window[] {
  return (part === "check" || part === "undo") && !isEdited ? [] : windows;
}

/** A model that asks again may reword the call, so one shared simple command is enough. */
async function repeatsUnknown(
  db: Db,
  { requesterId, conversationId }: Request,
  subject: Subject,
): Promise<boolean> {
  const parts = ({ shell, input }: Subject): string[] =>
    (shell?.commands ?? [input]).map(canonicalJson);
  const unknown = await db
    .selectFrom("calls")
    .select("subject")
    .where("status", "=", "unknown")
    .where("happened", "is", null)
    // A thread has several authors, and a person may have asked as a guest before.
    .where(sql<boolean>`(conversation_id = ${conversationId} or requester_id = ${requesterId} or exists (
      select from guests join people on email = any(known_emails)
      where array[guests.id, people.id] @> array[requester_id, ${requesterId}]))`)
    .where("tool", "in", [subject.tool, GUARD_TOOL])
    .execute();
  const made = unknown.flatMap((call) => call.subject?.parts?.change ?? call.subject ?? []);
  const doubtful = new Set(made.filter(({ tool }) => tool === subject.tool).flatMap(parts));
  return parts(subject).some((part) => doubtful.has(part));
}
