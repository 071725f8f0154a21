import type { Decision } from "../../core/api/approvals.ts";
import type { Approval } from "../../core/approvals.ts";
import type { JsonObject } from "../../core/json.ts";
import { connect, type Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { findApproval, readApprovals } from "../inbox.ts";
import { PAGE_SIZE } from "../lists.ts";
import { parseInput } from "../options.ts";
import { Card } from "../terminal/card.ts";
import { Keyboard } from "../terminal/keyboard.ts";
import { parseMoment } from "../terminal/moment.ts";
import { ANSWER_HELP, PROMPT, parseAnswer, tooTall } from "../terminal/question.ts";
import { stderr, stdout } from "../terminal/screen.ts";
import {
  BEHIND_ANOTHER,
  comesBefore,
  type Note,
  news,
  shortDigest,
  standing,
  stillNeeded,
  timing,
  whyNotAsked,
} from "../terminal/standing.ts";
import { clock } from "../terminal/time.ts";

type Answer = Omit<Decision, "digest">;

export type ApproveOptions = { digest?: string; at?: string };
export type EditOptions = { command?: string; input?: string };

const DIGEST_PREFIX = /^[0-9a-f]{8,}$/;

export async function approve(id: string, { digest, at }: ApproveOptions): Promise<void> {
  const runAt = at === undefined ? undefined : parseMoment(at).toISOString();
  const prefix = digest?.trim().toLowerCase();
  if (prefix !== undefined && !DIGEST_PREFIX.test(prefix)) {
    throw new CommandError("--digest: Expected at least the first 8 characters of a digest.");
  }
  const server = await connect();
  const approval = await findApproval(server, id);
  const isPending = approval.status === "pending";
  if (isPending && prefix && !approval.digest.startsWith(prefix)) {
    throw new CommandError(
      "This request has changed, or that is not its digest. Read it again with `rove approvals`.",
    );
  }
  // The person may have read it before the edit.
  if (isPending && !prefix && approval.editors.length > 0) return confirm(server, approval, runAt);
  showDecided(await vote(server, approval, { decision: "approve", runAt }));
}

export async function deny(id: string, { reason }: { reason?: string }): Promise<void> {
  const server = await connect();
  showDecided(await vote(server, await findApproval(server, id), { decision: "deny", reason }));
}

export async function edit(idOrPrefix: string, options: EditOptions): Promise<void> {
  const change = readChange(options);
  const server = await connect();
  const { id, digest, input, votes } = await findApproval(server, idOrPrefix);
  const approval = await server.call("editApproval", {
    params: { id },
    body: { digest, input: change(input) },
  });
  const card = new Card(stdout);
  card.open(approval, id, standing(approval));
  if (votes.length > 0) card.note("yellow", "Earlier votes are void");
  card.close(
    ["green", "✓ Edited"],
    `, and waiting for approval until ${clock(approval.expiresAt)}`,
  );
  const command = `rove approve ${id.slice(0, 8)} --digest ${shortDigest(approval)}`;
  stdout.line(["dim", `To approve this version: ${command}`]);
}

function readChange({ command, input }: EditOptions): (old: JsonObject) => JsonObject {
  if (input !== undefined) {
    const replacement = parseInput(input);
    return () => replacement;
  }
  if (command === undefined) throw new CommandError("Give --command TEXT or --input JSON.");
  return (old) => {
    if (typeof old.command === "string") return { ...old, command };
    throw new CommandError("This request has no command; give its arguments with --input JSON.");
  };
}

/** Shows an edited request, and votes only on a yes to what was shown. */
async function confirm(
  server: Server,
  approval: Approval,
  runAt: string | undefined,
): Promise<void> {
  const obstacle = whyNotAsked(await server.call("getMe"), approval);
  if (obstacle) throw new CommandError(obstacle);
  const screen = [stdout, stderr].find(({ stream }) => stream.isTTY);
  if (!process.stdin.isTTY || !screen) {
    throw new CommandError(
      "This request was edited. Read it again with `rove approvals`, then add --digest and the digest shown there.",
    );
  }
  using keyboard = new Keyboard(screen);
  const card = new Card(screen);
  const rows = card.open(approval, `for ${approval.requester.name}`, standing(approval));
  if (rows >= screen.rows) card.note(...tooTall(rows));
  let answer: Answer | undefined;
  while (!answer) {
    const line = await keyboard.ask(() => PROMPT, new AbortController().signal);
    if (line === undefined) throw new CommandError("Nothing was decided.");
    answer = parseAnswer(line);
    if (!answer) card.note(...ANSWER_HELP);
  }
  const decided = await vote(
    server,
    approval,
    answer.decision === "approve" ? { runAt, ...answer } : answer,
  );
  const isPending = decided.approval.status === "pending";
  conclude(
    card,
    decided.approval,
    isPending ? news(approval, decided.approval) : [...timing(decided.approval), ...decided.notes],
  );
  // `rove approve ID && …` must not go on after a no.
  if (answer.decision === "deny") process.exitCode = 1;
}

type Decided = { approval: Approval; notes: Note[] };

async function vote(server: Server, shown: Approval, answer: Answer): Promise<Decided> {
  const { id, digest, callId } = shown;
  // Read first, so that nothing can fail once the vote is in.
  const pending = await readApprovals(server, "pending", PAGE_SIZE);
  const approval = await server.call("decide", { params: { id }, body: { ...answer, digest } });
  if (approval.status === "pending") return { approval, notes: stillNeeded(approval) };
  const isBehind =
    approval.status === "approved" && pending.some((each) => comesBefore(each.callId, callId));
  return { approval, notes: isBehind ? [BEHIND_ANOTHER] : [] };
}

function showDecided({ approval, notes }: Decided): void {
  const card = new Card(stdout);
  // Where one person's word was all that it took, there is nothing to tell them.
  const isTeam =
    approval.requirements.length > 1 || approval.requirements.some((each) => each.approvals > 1);
  card.open(approval, approval.id, isTeam ? standing(approval) : timing(approval));
  conclude(card, approval, notes);
}

function conclude(card: Card, { status, expiresAt }: Approval, notes: Note[]): void {
  for (const note of notes) card.note(...note);
  if (status === "pending")
    card.close(["green", "✓ Your vote is in"], `; the request waits until ${clock(expiresAt)}`);
  else card.close(status === "approved" ? ["green", "✓ Approved"] : ["red", "✗ Denied"]);
}
