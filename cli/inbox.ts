import type { SeenGuard } from "../core/api/approvals.ts";
import { ById } from "../core/api/route.ts";
import type { Approval } from "../core/approvals.ts";
import type { UnknownOutcome } from "../core/calls.ts";
import type { SleepingCall } from "../core/sleeping.ts";
import type { Server } from "./connect.ts";
import { CommandError } from "./errors.ts";
import { PAGE_SIZE, readPages } from "./lists.ts";

const MIN_PREFIX_LENGTH = 4;

export function readApprovals(
  server: Server,
  status: "pending" | "settled" | undefined,
  most = Number.POSITIVE_INFINITY,
): Promise<Approval[]> {
  return readPages((query) => server.call("listApprovals", { query: { ...query, status } }), most);
}

export function readUnknownOutcomes(server: Server): Promise<UnknownOutcome[]> {
  return readPages((query) => server.call("listUnknownOutcomes", { query }));
}

export function readSleepingCalls(server: Server): Promise<SleepingCall[]> {
  return readPages((query) => server.call("listSleepingCalls", { query }));
}

export function readGuards(server: Server): Promise<SeenGuard[]> {
  return readPages((query) => server.call("listGuards", { query }));
}

export async function findApproval(server: Server, idOrPrefix: string): Promise<Approval> {
  const id = idOrPrefix.trim().toLowerCase();
  if (ById.safeParse({ id }).success) return server.call("getApproval", { params: { id } });
  // Settled requests count too: a late decider should hear who was first, not hit another request.
  const lists = await Promise.all([
    readApprovals(server, "pending"),
    readApprovals(server, undefined, PAGE_SIZE),
  ]);
  return pick(new Map(lists.flat().map((each) => [each.id, each])), id, "recent request");
}

/** The one item whose id starts with `prefix`. */
export function pick<T>(byId: Map<string, T>, prefix: string, noun: string): T {
  if (prefix.length < MIN_PREFIX_LENGTH) {
    throw new CommandError(`Give at least the first ${MIN_PREFIX_LENGTH} characters of the id.`);
  }
  const [match, ...others] = [...byId].filter(([id]) => id.startsWith(prefix));
  if (!match)
    throw new CommandError(`No ${noun}'s id starts with ${prefix}; see \`rove approvals\`.`);
  if (others.length > 0) {
    throw new CommandError(`Several ${noun}s' ids start with ${prefix}; give more of it.`);
  }
  return match[1];
}
