import { z } from "zod";
import { JsonObject } from "./json.ts";
import { Channel } from "./people.ts";

export const AuditKind = z.enum([
  "call.requested",
  "call.started",
  "call.finished",
  "call.resolved",
  "call.sleeping",
  "call.revoked",
  "guard.changed",
  "approval.renewed",
  "approval.edited",
  "approval.reminded",
  "approval.settled",
  "vote.cast",
  "vote.refused",
  "vote.voided",
  "sign-in.succeeded",
  "sign-in.failed",
  "sign-in.ended",
  "sign-in.terminal",
  "token.created",
  "token.revoked",
  "person.created",
  "person.linked",
  "person.role-changed",
  "person.password-changed",

  "person.deactivated",
  "person.reactivated",
  "invitation.created",
  "invitation.revoked",
  "settings.policy",
  "settings.freeze",
  "settings.model",
  "settings.instructions",
  "settings.budgets",
  "settings.plugin",
  "settings.proposals",
  "proposal.changed",
  "case.changed",
  "schedule.changed",
  "settings.slack",
  "settings.retention",
  "conversation.erased",
  "person.channel-linked",
  "settings.mcp",
  "settings.skill",
  "settings.knowledge",
  "settings.sso",
  "settings.recovery-key",
  "settings.server",
  "audit.exported",
  "backup.taken",
  "backup.restored",
]);
export type AuditKind = z.infer<typeof AuditKind>;

export const AuditEntry = z.object({
  seq: z.number(),
  at: z.iso.datetime(),
  kind: z.string(),
  /** As they were at the time. Null for Rove itself, and for someone who is not signed in. */
  actor: z.object({ id: z.string(), name: z.string(), email: z.string() }).nullable(),
  channel: Channel.nullable(),
  conversationId: z.string().nullable(),
  callId: z.string().nullable(),
  rule: z.string().nullable(),
  /** Facts that are kept for good. */
  details: JsonObject,
  /** Arguments and reasons, which can be erased. The chain covers only their keyed digest. */
  content: JsonObject.nullable(),
  contentDigest: z.string().nullable(),
  hash: z.string(),
});
export type AuditEntry = z.infer<typeof AuditEntry>;

/** A signed statement that the chain had reached an entry: its number, its hash and a signature. */
export const HEAD_PATTERN = /rove-head:(\d{1,15}):([0-9a-f]{64}):([0-9a-f]{64})/;

export const Verification = z.object({
  ok: z.boolean(),
  /** How many entries were found intact. */
  entries: z.number(),
  /** How many of them have had their content erased, if any. */
  erased: z.number().optional(),
  problem: z.object({ seq: z.number(), message: z.string() }).optional(),
  /** Present when all is well. Keep it, to notice later if the chain is cut back. */
  head: z.string().optional(),
});
export type Verification = z.infer<typeof Verification>;
