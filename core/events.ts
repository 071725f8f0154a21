import { z } from "zod";
import { Approval } from "./approvals.ts";
import { Attachment } from "./attachments.ts";
import { Citation, OutcomeStatus } from "./calls.ts";
import { Guard } from "./guards.ts";
import { JsonObject } from "./json.ts";
import { Named } from "./people.ts";
import { ContextUse } from "./usage.ts";

export const Usage = z.object({ inputTokens: z.number(), outputTokens: z.number() });
export type Usage = z.infer<typeof Usage>;

export const FinishReason = z.enum(["answered", "cancelled", "limit", "failed"]);
export type FinishReason = z.infer<typeof FinishReason>;

const turnId = z.string();
const call = { turnId, callId: z.string(), tool: z.string() };
const outcome = {
  status: OutcomeStatus,
  output: z.string(),
  citations: z.array(Citation).optional(),
};

/** What a conversation's log keeps. */
export const LoggedEvent = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("message.added"),
    turnId,
    message: z.object({
      role: z.enum(["user", "assistant"]),
      text: z.string(),
      reasoning: z.string().optional(),
      /** The profile that wrote a reply. */
      model: z.string().optional(),
      attachments: z.array(Attachment).optional(),
    }),
  }),
  // The turn was resumed with no new message, after a failure or at the step budget.
  z.object({ type: z.literal("turn.resumed"), turnId }),
  // Rove's own news. It begins a turn that runs beside the chat: one with a single call, or with no further event.
  z.object({
    type: z.literal("notice.added"),
    turnId,
    text: z.string(),
    path: z.string().optional(),
  }),
  // From here on the model is told this in place of older messages. They stay in the log.
  z.object({ type: z.literal("summary.added"), turnId, text: z.string() }),
  z.object({ type: z.literal("approval.changed"), turnId, approval: Approval }),
  // An errand's call waits for its time. Its next event ends the sleep: a start, a result or a fresh request.
  z.object({
    type: z.literal("tool.sleeping"),
    ...call,
    input: JsonObject,
    runAt: z.iso.datetime(),
    runBy: z.iso.datetime(),
  }),
  // In the guard's own errand, when its standing changes. Checks have no events.
  z.object({ type: z.literal("guard.changed"), turnId, guard: Guard }),
  z.object({
    type: z.literal("tool.started"),
    ...call,
    input: JsonObject,
    rule: z.string(),
    /** It is an undo, which stands on its change's approval and not on the rule alone. */
    covered: z.literal(true).optional(),
  }),
  z.object({ type: z.literal("tool.finished"), ...call, input: JsonObject, ...outcome }),
  // For a call that had finished as `unknown`: its late result, or a person's answer.
  z.object({
    type: z.literal("tool.resolved"),
    ...call,
    ...outcome,
    answer: z.object({ happened: z.boolean(), by: Named }).optional(),
  }),
  z.object({
    type: z.literal("turn.finished"),
    turnId,
    reason: FinishReason,
    usage: Usage,
    model: z.string().optional(),
    context: ContextUse.optional(),
    /** The sources of tools that were out of reach, and that the turn went on without. */
    unavailable: z.array(z.string()).optional(),
    error: z.string().optional(),
  }),
]);
export type LoggedEvent = z.infer<typeof LoggedEvent>;

export const StoredEvent = LoggedEvent.and(z.object({ seq: z.number(), at: z.iso.datetime() }));
export type StoredEvent = z.infer<typeof StoredEvent>;

/**
 * A piece of a reply or of a command's output that is still arriving. `offset` is where the piece
 * starts in its text, so one at 0 replaces what came before. `text.reset` discards the reply and
 * reasoning so far. `message.added`, `tool.finished` and `turn.finished` supersede them.
 */
export type Delta =
  | {
      type: "text.delta" | "reasoning.delta" | "text.reset";
      turnId: string;
      text: string;
      offset: number;
    }
  | { type: "tool.output"; turnId: string; callId: string; text: string; offset: number };

export type ConversationEvent = StoredEvent | Delta;
