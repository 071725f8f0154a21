import { z } from "zod";
import { ModelName } from "../models.ts";
import { Channel } from "../people.ts";
import { Budget, Budgets, Spent, Totals } from "../usage.ts";
import type { Routes } from "./route.ts";

/** `key` is a day, a person's id, a channel or a profile's name. `label` is what to show. */
const Group = Totals.extend({ key: z.string(), label: z.string() });

export const UsageReport = z.object({
  from: z.iso.date(),
  to: z.iso.date(),
  total: Totals,
  /** In order, and only days with use. The other three are by cost, then tokens, the highest first. */
  byDay: z.array(Group),
  byPerson: z.array(Group),
  byChannel: z.array(Group),
  byModel: z.array(Group),
});
export type UsageReport = z.infer<typeof UsageReport>;

const Day = z.iso.date().regex(/^2/, "Expected a day in this millennium");

export const UsageFilter = z.object({
  /** Days in UTC, both included. The default is this month so far. */
  from: Day.optional(),
  to: Day.optional(),
  personId: z.uuid().optional(),
  channel: Channel.optional(),
  model: ModelName.optional(),
});
export type UsageFilter = z.infer<typeof UsageFilter>;

const Standing = z.object({ budget: Budget, spent: Spent });

export const usageRoutes = {
  getUsage: {
    method: "GET",
    path: "/api/usage",
    summary: "Tokens and cost by day, person, channel and model. Only admins see other people's",
    access: "person",
    query: UsageFilter,
    response: UsageReport,
  },
  getMyBudget: {
    method: "GET",
    path: "/api/me/budget",
    summary: "The caller's budget, and what they have spent this month",
    access: "person",
    response: Standing,
  },
  getBudgets: {
    method: "GET",
    path: "/api/budgets",
    summary: "Read the monthly budgets",
    access: "admin",
    response: Budgets,
  },
  setBudgets: {
    method: "PUT",
    path: "/api/budgets",
    summary: "Replace the monthly budgets",
    access: "admin",
    body: Budgets,
    response: Budgets,
  },
} as const satisfies Routes;
