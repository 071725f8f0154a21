import { z } from "zod";
import { AuditEntry, HEAD_PATTERN, Verification } from "../audit.ts";
import { Channel } from "../people.ts";
import { CallId, Page, Paging, type Routes } from "./route.ts";

export const AuditFilter = z.object({
  /** A whole kind, or the part before its dot, such as `vote`. */
  kind: z
    .string()
    .regex(/^[a-z.-]{1,40}$/, "Expected a kind such as vote or vote.cast")
    .optional(),
  actorId: z.uuid().optional(),
  channel: Channel.optional(),
  callId: CallId.optional(),
  /** Looked for in the rule, the details and the content. */
  text: z
    .string()
    .regex(/^\P{C}{1,200}$/u, "Expected up to 200 printable characters")
    .optional(),
  from: z.iso.datetime({ offset: true }).optional(),
  to: z.iso.datetime({ offset: true }).optional(),
});
export type AuditFilter = z.infer<typeof AuditFilter>;

export const auditRoutes = {
  listAudit: {
    method: "GET",
    path: "/api/audit",
    summary: "List audit entries, newest first",
    access: "admin",
    query: Paging.extend(AuditFilter.shape),
    response: Page(AuditEntry),
  },
  exportAudit: {
    method: "GET",
    path: "/api/audit/export",
    summary: "Download entries, oldest first. The last line holds the chain's signed head",
    access: "admin",
    query: AuditFilter.extend({ format: z.enum(["jsonl", "csv"]).default("jsonl") }),
  },
  verifyAudit: {
    method: "GET",
    path: "/api/audit/verify",
    summary: "Check the whole chain and, if given, that it still reaches an earlier signed head",
    access: "admin",
    query: z.object({
      head: z
        .string()
        .regex(
          new RegExp(`^${HEAD_PATTERN.source}$`),
          "Expected a signed head, which begins rove-head:",
        )
        .optional(),
    }),
    response: Verification,
  },
} as const satisfies Routes;
