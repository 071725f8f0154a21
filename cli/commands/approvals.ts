import type { Decision } from "../../core/api/approvals.ts";
import { ById } from "../../core/api/route.ts";
import type { Approval } from "../../core/approvals.ts";
import { plural } from "../../core/text.ts";
import { connect, type Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { Card, deadline } from "../terminal/card.ts";
import { stdout } from "../terminal/screen.ts";

const PAGE_SIZE = 200;
const MIN_PREFIX_LENGTH = 4;

export async function listApprovals({ json }: { json?: boolean }): Promise<void> {
  const items = await allPending(await connect());
  if (json) return stdout.json({ items });
  if (items.length === 0) return stdout.line("No requests are waiting.");

  // The newest comes last, next to the prompt.
  for (const approval of items.toReversed()) {
    const card = new Card(stdout);
    card.open(approval, approval.id);
    card.close(["dim", `For ${approval.requester.name}, until ${deadline(approval)}`]);
    stdout.line();
  }
  const advice = "Decide with `rove approve ID` or `rove deny ID`.";
  stdout.line(`${plural(items.length, "request")} waiting. `, ["dim", advice]);
}

export async function decide(
  idOrPrefix: string,
  decision: Decision["decision"],
  reason?: string,
): Promise<void> {
  const server = await connect();
  const { id, digest } = await find(server, idOrPrefix.trim().toLowerCase());
  const approval = await server.call("decide", {
    params: { id },
    body: { decision, digest, reason },
  });
  const card = new Card(stdout);
  card.open(approval, approval.id);
  card.close(decision === "approve" ? ["green", "✓ Approved"] : ["red", "✗ Denied"]);
}

async function allPending(server: Server): Promise<Approval[]> {
  const items: Approval[] = [];
  let cursor: string | undefined;
  do {
    const query = { status: "pending", limit: PAGE_SIZE, cursor } as const;
    const page = await server.call("listApprovals", { query });
    items.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor);
  return items;
}

async function find(server: Server, id: string): Promise<Approval> {
  if (ById.safeParse({ id }).success) return server.call("getApproval", { params: { id } });
  if (id.length < MIN_PREFIX_LENGTH) {
    throw new CommandError(`Give at least the first ${MIN_PREFIX_LENGTH} characters of the id.`);
  }
  // Settled requests count too: a late decider should hear who was first, not hit another request.
  const recent = await server.call("listApprovals", { query: { limit: PAGE_SIZE } });
  const [match, ...others] = [...(await allPending(server)), ...recent.items].filter((approval) =>
    approval.id.startsWith(id),
  );
  if (!match) {
    throw new CommandError(`No recent request's id starts with ${id}; see \`rove approvals\`.`);
  }
  if (others.some((other) => other.id !== match.id)) {
    throw new CommandError(`Several requests' ids start with ${id}; give more of it.`);
  }
  return match;
}
