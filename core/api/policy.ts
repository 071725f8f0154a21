import { z } from "zod";
import { JsonObject } from "../json.ts";
import { Channel, Role } from "../people.ts";
import { Verdict } from "../policy/judge.ts";
import { PresetName, type Rule } from "../policy/rules.ts";
import type { Routes } from "./route.ts";

export const MAX_YAML_LENGTH = 500_000;

/** A policy as `rules` and `presets`, or as `yaml`, whose comments are kept and whose errors name the line. */
const PolicyDraft = z.object({
  rules: z.array(z.unknown()).optional(),
  presets: z.array(z.unknown()).optional(),
  yaml: z.string().max(MAX_YAML_LENGTH).optional(),
});
export type PolicyDraft = z.infer<typeof PolicyDraft>;

const CheckedPolicy = z.object({
  rules: z.array(z.looseObject({}) as unknown as z.ZodType<Rule>),
  presets: z.array(PresetName),
  yaml: z.string(),
  warnings: z.array(z.string()),
});

const SavedPolicy = CheckedPolicy.extend({ version: z.number() });

export const Freeze = z.object({
  frozen: z.boolean(),
  by: z.string().optional(),
  at: z.iso.datetime().optional(),
  reason: z.string().optional(),
});
export type Freeze = z.infer<typeof Freeze>;

export const policyRoutes = {
  getPolicy: {
    method: "GET",
    path: "/api/policy",
    summary: "Read the policy",
    access: "admin",
    response: SavedPolicy,
  },
  setPolicy: {
    method: "PUT",
    path: "/api/policy",
    summary: "Replace the policy. With `version`, 409 if someone else has changed it since",
    access: "admin",
    body: PolicyDraft.extend({ version: z.number().int().optional() }),
    response: SavedPolicy,
  },
  validatePolicy: {
    method: "POST",
    path: "/api/policy/validate",
    summary: "Check a policy without saving it, and give it in both forms",
    access: "admin",
    body: PolicyDraft,
    response: CheckedPolicy,
  },
  checkPolicy: {
    method: "POST",
    path: "/api/policy/check",
    summary:
      "Say what policy would decide, running nothing. Admins may try a draft, another role or another channel",
    access: "person",
    body: z.object({
      tool: z.string().regex(/^\P{C}{1,200}$/u, "Expected a tool's name"),
      input: JsonObject,
      role: Role.optional(),
      channel: Channel.optional(),
      draft: PolicyDraft.optional(),
    }),
    response: Verdict,
  },
  getFreeze: {
    method: "GET",
    path: "/api/freeze",
    summary: "Say whether tools are frozen",
    access: "person",
    response: Freeze,
  },
  setFreeze: {
    method: "PUT",
    path: "/api/freeze",
    summary: "Stop all tool execution. Only an admin can lift it",
    access: "approver",
    body: z.object({ frozen: z.boolean(), reason: z.string().trim().max(500).optional() }),
    response: Freeze,
  },
} as const satisfies Routes;
