import { z } from "zod";
import type { Prices } from "./models.ts";

/** One request's tokens, as its provider counted them. */
export type TokenCounts = {
  /** All input, cached or not. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  /** Reasoning that is billed as output but left out of `outputTokens`, as xAI does. */
  extraOutputTokens?: number;
};

/** In US dollars. */
export function costOf(tokens: TokenCounts, prices: Prices): number {
  const {
    inputTokens,
    outputTokens,
    cacheReadTokens = 0,
    cacheWriteTokens = 0,
    extraOutputTokens = 0,
  } = tokens;
  const { input, output, cacheRead = input, cacheWrite = input } = prices;
  const fresh = Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens);
  const perMillion =
    fresh * input +
    cacheReadTokens * cacheRead +
    cacheWriteTokens * cacheWrite +
    (outputTokens + extraOutputTokens) * output;
  return perMillion / 1e6;
}

export function dollars(amount: number): string {
  const digits = amount > 0 && amount < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return amount.toLocaleString("en", { style: "currency", currency: "USD", ...digits });
}

export const Totals = z.object({
  requests: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  /** US dollars, at the prices that each request's profile had at the time. */
  cost: z.number(),
  /** Requests whose profile had no prices, and which add nothing to `cost`. */
  unpriced: z.number(),
  /** Requests that were cut short or came with no counts, whose tokens Rove estimated. */
  estimated: z.number(),
});
export type Totals = z.infer<typeof Totals>;

/** A limit for one calendar month, in UTC. Either part may be left out; 0 allows nothing. */
export const Budget = z.object({
  cost: z.number().min(0).max(1e9).optional(),
  tokens: z.number().int().min(0).max(1e15).optional(),
});
export type Budget = z.infer<typeof Budget>;

export const Budgets = z.object({
  overall: Budget.default({}),
  perPerson: Budget.default({}),
  /** By a person's id. It takes the place of `perPerson` for them, so `{}` means no limit. */
  people: z.record(z.uuid(), Budget).default({}),
});
export type Budgets = z.infer<typeof Budgets>;

export const Spent = z.object({ cost: z.number(), tokens: z.number() });
export type Spent = z.infer<typeof Spent>;

/** The limit that has been reached, in words, if one has. */
export function reachedLimit({ cost, tokens }: Budget, spent: Spent): string | undefined {
  if (cost !== undefined && spent.cost >= cost) return dollars(cost);
  return tokens !== undefined && spent.tokens >= tokens
    ? `${tokens.toLocaleString("en")} tokens`
    : undefined;
}

/** How full the model's window was after the latest step, by the provider's own count. */
export const ContextUse = z.object({
  usedTokens: z.number(),
  /** Null if neither the provider nor the profile says. */
  windowTokens: z.number().nullable(),
});
export type ContextUse = z.infer<typeof ContextUse>;

/** Never a guess: without both numbers, it says that the share is unavailable. */
export function describeContext(context: ContextUse | null | undefined): string {
  if (!context) return "Context use unavailable";
  const used = context.usedTokens.toLocaleString("en");
  if (context.windowTokens === null)
    return `${used} tokens of context; share unavailable, as the window is unknown`;
  const share = Math.round((100 * context.usedTokens) / context.windowTokens);
  return `${share}% of context used (${used} of ${context.windowTokens.toLocaleString("en")} tokens)`;
}

/** For judging what is near the limit, and for billing a request that came with no counts. Never shown as context. */
export const CHARACTERS_PER_TOKEN = 3.5;
