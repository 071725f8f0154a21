import { type Action, callId, deniedOutcome, type Outcome } from "../core/calls.ts";
import type { TurnRef } from "../core/conversations.ts";
import type { JsonObject } from "../core/json.ts";
import type { Channel } from "../core/people.ts";
import { rulesOf } from "../core/policy/requirements.ts";
import { requestApproval } from "./approvals/lifecycle.ts";
import { finishCall } from "./calls.ts";
import type { Tx } from "./database.ts";
import { readGate } from "./policy.ts";
import { judgeCall } from "./verdicts.ts";

/** A call that the model made: a valid action, or one that is already refused. */
export type NewCall =
  { action: Action; digest: string } | { tool: string; input: JsonObject; outcome: Outcome };

type Step = TurnRef & { step: number; authorId: string; channel: Channel };

/** Stores a step's calls and has policy judge each: it is denied, waits for people, or may run. */
export async function requestCalls(
  tx: Tx,
  from: Step,
  calls: NewCall[],
  defaultSeconds: number,
): Promise<void> {
  const { turnId, conversationId, step, authorId: requesterId, channel } = from;
  const gate = await readGate(tx);
  for (const [position, call] of calls.entries()) {
    const id = callId(turnId, step, position);
    const { tool, input } = "action" in call ? call.action : call;
    const store = async (
      decision: string,
      judged?: { rule?: string; digest: string; subject: string },
    ): Promise<void> => {
      const place = { id, turnId, conversationId, step, position, requesterId, channel };
      await tx
        .insertInto("calls")
        .values({ ...place, ...judged, tool, input: JSON.stringify(input), status: "waiting" })
        .execute();
      tx.audit({
        ...{
          kind: "call.requested",
          by: { id: requesterId, channel },
          conversationId,
          callId: id,
          rule: judged?.rule,
        },
        // The name of a tool that does not exist is the model's text, so it is content.
        details: { tool: judged && tool, decision, policyVersion: gate.version },
        content: { tool: judged ? undefined : tool, input, digest: judged?.digest },
      });
    };

    if ("outcome" in call) {
      await store("invalid");
      await finishCall(tx, id, "waiting", call.outcome);
      continue;
    }
    const { subject } = call.action;
    const {
      decision,
      rule,
      explanation,
      requirements,
      windows = [],
      expiresInSeconds = defaultSeconds,
    } = await judgeCall(tx, gate, { subject, requesterId, conversationId, channel });
    await store(decision, {
      rule: rulesOf(requirements) || rule,
      digest: call.digest,
      subject: JSON.stringify(subject),
    });
    if (decision === "deny") await finishCall(tx, id, "waiting", deniedOutcome(explanation));
    if (decision === "ask")
      await requestApproval(tx, { callId: id, ...call, requirements, windows, expiresInSeconds });
  }
}
