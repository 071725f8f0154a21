import { UNKNOWN_OUTCOME } from "../core/calls.ts";
import type { Entry, PastCall } from "../core/history.ts";
import type { Db } from "./database.ts";

/** The conversation up to and including its running turn. Messages that wait behind it are left out. */
export async function readHistory(db: Db, conversationId: string): Promise<Entry[]> {
  const turns = db
    .selectFrom("turns")
    .where("turns.conversationId", "=", conversationId)
    .where("turns.status", "!=", "queued");
  const [messages, calls] = await Promise.all([
    turns
      .innerJoin("messages", "messages.turnId", "turns.id")
      .selectAll("messages")
      .orderBy("turns.position")
      .orderBy("step")
      .execute(),
    turns
      .innerJoin("calls", "calls.turnId", "turns.id")
      .leftJoin("approvals", "approvals.callId", "calls.id")
      .select(["calls.id", "turnId", "step", "tool", "input", "calls.status", "output", "editors"])
      .orderBy("calls.position")
      .execute(),
  ]);
  const callsByStep = Map.groupBy(calls, ({ turnId, step }) => `${turnId} ${step}`);
  return messages.flatMap(({ turnId, step, role, text, opaque }): Entry[] => {
    if (role === "user") return [{ role, text }];
    const made = (callsByStep.get(`${turnId} ${step}`) ?? []).map(
      ({ id, tool, input, status, output, editors }): PastCall => ({
        id,
        tool,
        input,
        ...(editors?.length && { editedBy: editors.map(({ name }) => name) }),
        // Every ending writes a result. Should a row lack one all the same, the request stays valid.
        outcome:
          status === "waiting" || status === "running"
            ? UNKNOWN_OUTCOME
            : { status, output: output ?? "" },
      }),
    );
    return text.trim() || made.length > 0
      ? [{ role, text, calls: made, ...(opaque && { opaque }) }]
      : [];
  });
}
