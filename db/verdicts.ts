import { sql } from "kysely";
import { canonicalJson } from "../core/json.ts";
import type { Channel } from "../core/people.ts";
import {
  judge,
  ownRequirements,
  type Requester,
  type Subject,
  type Verdict,
} from "../core/policy/judge.ts";
import type { Db } from "./database.ts";
import { findPerson } from "./people.ts";
import type { Gate } from "./policy.ts";

export type Request = {
  subject: Subject;
  requesterId: string;
  conversationId: string;
  channel: Channel;
  editors?: Requester[];
};

const REPEAT = "It repeats a call whose outcome is unknown, and which may already have happened.";

function denial(rule: string, explanation: string): Verdict {
  return { decision: "deny", rule, explanation, requirements: [] };
}

/** Policy's verdict, and the three things that outrank it: the freeze, a leaver, and an unknown outcome. */
export async function judgeCall(
  db: Db,
  { policy, freeze }: Gate,
  request: Request,
): Promise<Verdict> {
  const { subject, requesterId, channel, editors = [] } = request;
  if (freeze.frozen) {
    const reason = freeze.reason ? ` Reason: ${freeze.reason}` : "";
    return denial(
      "freeze",
      `${freeze.by} has frozen all tools, until an admin lifts the freeze.${reason}`,
    );
  }
  const requester = await findPerson(db, requesterId);
  if (!requester) return denial("deactivated", "The requester's account is deactivated.");
  const verdict = judge(policy, subject, { role: requester.role, channel }, ...editors);
  if (verdict.decision !== "allow" || !(await repeatsUnknown(db, request))) return verdict;
  return {
    decision: "ask",
    rule: "repeat",
    explanation: REPEAT,
    requirements: ownRequirements(subject, REPEAT, "repeat"),
  };
}

/** A model that asks again may reword the call, so one shared simple command is enough. */
async function repeatsUnknown(
  db: Db,
  { requesterId, conversationId, subject }: Request,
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
    .where("tool", "=", subject.tool)
    .execute();
  const doubtful = new Set(unknown.flatMap((call) => (call.subject ? parts(call.subject) : [])));
  return parts(subject).some((part) => doubtful.has(part));
}
