/** What all steps share: beginning from the row, waiting, and turning a fault into a wait or a block. */
import { mask } from "../../core/masking.ts";
import { type Evidence, FailedCheck } from "../../core/plugins/release.ts";
import {
  CASES_CHECK,
  hasEnded,
  type Progress,
  STEPS,
  type Step,
  WATCHING,
} from "../../core/proposals.ts";
import { followUp } from "../../core/workflows.ts";
import type { Db } from "../../db/database.ts";
import { readGate } from "../../db/policy.ts";
import { lockUnchanged, type Move, Outrun, writeMove } from "../../db/proposals/move.ts";
import { type ProposalRow, readRow } from "../../db/proposals/read.ts";
import { schedule } from "../../db/proposals/schedule.ts";
import { type Connection, readConnection } from "../../db/proposals/settings.ts";
import { readSecrets } from "../../db/secrets.ts";
import { type GitHub, GitHubFault, openGitHub } from "../github/client.ts";
import type { Services } from "../services.ts";

/** One look at one proposal. `row` follows the look's own moves. */
export type Look = Services & { row: ProposalRow };

export type Remote = Connection & { github: GitHub };

/** `on` says what can end the wait, and so how often to look. Waiting on nothing ends the activity, so that none runs long. */
export type Wait = {
  on: "github" | "rove" | "person" | "nothing";
  standing?: string;
  limitMs?: number;
};

/** With no wait, the row has moved and the step looks again. */
export type Work = (look: Look) => Promise<Wait | undefined>;

export class Frozen extends Error {}

const FIRST_WAIT_MS = 5000;
const LONGEST_WAIT_MS = { github: 600_000, rove: 20_000 };
/** More than any step makes in a row, unless something keeps changing under it. */
const MAX_MOVES = 12;

export async function move(look: Look, change: Move): Promise<undefined> {
  const [followup, moved] = await lockUnchanged(
    look.db,
    look.row,
    async (tx, row) => [await writeMove(tx, row, change), await readRow(tx, row.id)] as const,
  );
  look.row = moved;
  await followUp(look.workflows, followup);
}

export async function block(
  look: Look,
  { check, message }: FailedCheck,
  facts?: Move["facts"],
): Promise<undefined> {
  // It may quote a file that someone has pushed.
  const reason = mask(message, await readSecrets(look.db, look.keys));
  const speaksForItself = check === "approval" || check === CASES_CHECK;
  const text = speaksForItself ? reason : `The check “${check}” failed. ${reason}`;
  return move(look, {
    ...{ status: "blocked", failedCheck: check, voids: "the proposal is blocked" },
    // Or whoever retried it, however much later, would act in the approver's name.
    facts: { ...facts, approvedBy: undefined },
    news: { change: `failed the check ${check} of the proposal`, text },
  });
}

/** Notes a check that passed, or throws one that did not. */
export function attest(
  evidence: Evidence[],
  check: string,
  problem: string | false | undefined,
  found: string,
): void {
  if (problem) throw new FailedCheck(check, problem);
  evidence.push({ check, found });
}

export async function requireConnection({ db, keys, row }: Look): Promise<Connection> {
  const saved = await readConnection(db, keys.secret);
  if (saved?.repo === row.repo) return saved;
  const problem = `The settings of proposals no longer name its repository, ${row.repo}.`;
  throw new FailedCheck("repository", problem);
}

export async function connect(look: Look): Promise<Remote> {
  const saved = await requireConnection(look);
  return { ...saved, github: await openGitHub(look, saved.token) };
}

export async function refuseFrozen(db: Db, { hold = false } = {}): Promise<void> {
  if ((await readGate(db, { hold })).freeze.frozen) throw new Frozen();
}

/** Comes just before each write to GitHub. */
export async function confirmWrite({ db, row }: Look): Promise<void> {
  await refuseFrozen(db);
  if ((await readRow(db, row.id)).revision !== row.revision) throw new Outrun();
}

/** The wait for a fault that will pass by itself, or undefined for any other. */
export function waitAfter(error: unknown): Wait | undefined {
  if (error instanceof Frozen)
    return { on: "rove", standing: "Waiting for an admin to lift the freeze." };
  if (!(error instanceof GitHubFault && error.isPassing)) return undefined;
  const standing = `${error.message.replace(/ Try again.*/, "")} Rove will try again.`;
  return { on: "github", standing, limitMs: error.retryAfterMs };
}

export async function pause({ db, row }: Look, { on, standing, limitMs }: Wait): Promise<Progress> {
  if (on === "nothing") {
    await schedule(db, row, { waitMs: 0, standing });
    return "more";
  }
  const backoff = FIRST_WAIT_MS * 2 ** row.polls;
  const waitMs = limitMs ?? (on === "person" ? null : Math.min(backoff, LONGEST_WAIT_MS[on]));
  await schedule(db, row, {
    waitMs,
    isRateLimit: limitMs !== undefined,
    standing: row.status === "open" ? standing : undefined,
  });
  return { waitMs };
}

export function pausedFor({ pausedUntil, now }: ProposalRow): Progress | undefined {
  const waitMs = (pausedUntil?.getTime() ?? 0) - now.getTime();
  return waitMs > 0 ? { waitMs } : undefined;
}

async function attempt(look: Look, work: Work): Promise<Wait | undefined> {
  const { status, step } = look.row;
  // A blocked pull request is still watched, because a push or its closing moves it on.
  if (status === "blocked" && !WATCHING.includes(step)) return { on: "person" };
  try {
    return await work(look);
  } catch (error) {
    const wait = waitAfter(error);
    if (wait) return wait;
    const failed = error instanceof GitHubFault ? new FailedCheck("github", error.message) : error;
    if (!(failed instanceof FailedCheck)) throw error;
    return look.row.status === "blocked" ? { on: "github" } : block(look, failed);
  }
}

/** Safe to repeat or to overlap: of two tries that began from one row, only one can write. */
export async function takeStep(
  services: Services,
  id: string,
  step: Step,
  work: Work,
): Promise<Progress> {
  for (let moves = 0; moves < MAX_MOVES; moves++) {
    const row = await readRow(services.db, id);
    const lead = STEPS.indexOf(row.step) - STEPS.indexOf(step);
    if (hasEnded(row) || lead > 0) return "done";
    if (lead < 0) return "pushed";
    const paused = pausedFor(row);
    if (paused) return paused;
    const look = { ...services, row };
    try {
      const wait = await attempt(look, work);
      if (wait) return await pause(look, wait);
    } catch (error) {
      if (!(error instanceof Outrun)) throw error;
    }
  }
  return { waitMs: FIRST_WAIT_MS };
}
