import { setTimeout as sleep } from "node:timers/promises";
import { bounded, createBoundedText, MIN_EXCERPT_LENGTH } from "../../core/bounded-text.ts";
import {
  type Action,
  interruptedOutcome,
  type Outcome,
  UNKNOWN_OUTCOME,
} from "../../core/calls.ts";
import { errorOutline } from "../../core/errors.ts";
import type { Job } from "../../core/jobs.ts";
import { mask } from "../../core/masking.ts";
import { head, joinLines } from "../../core/text.ts";
import { followUp, RetryLater } from "../../core/workflows.ts";
import { giveUpLapsedCall, recordOutcome } from "../../db/calls.ts";
import { type Claim, claimCall, findNextCall, type NextCall, renewClaim } from "../../db/claims.ts";
import { readSecrets } from "../../db/secrets.ts";
import { createLiveText, createMaskedStream, whileChecking } from "../live.ts";
import type { Services } from "../services.ts";
import { describeCall } from "./admit.ts";
import type { Catalog } from "./catalog.ts";
import { InvalidInput, type Tool } from "./tool.ts";

const MAX_LIVE_LENGTH = 200_000;
const RECORD_TRIES = 120;
/** What `read_output` can reach of a huge output: this many characters from its start and from its end. */
const STORED_LENGTHS = [8_000_000, 2_000_000] as const;

type Ending = Outcome & { whole?: string };

function whyStop({ stopping, frozen }: Claim): string | undefined {
  if (frozen) return "all tools were frozen";
  return stopping ? "the turn was stopped" : undefined;
}

/** The second half of the door: describe and judge again, claim, run, mask, bound, record. */
export async function runNextCall(services: Services, turnId: string): Promise<void> {
  const call = await findNextCall(services.db, turnId);
  if (!call) return;
  const job = call.running
    ? await awaitEarlierRun(services, call)
    : await claimAndRun(services, call);
  if (job) await services.workflows.wakeJob(job);
}

/** Gives the guard that waits for this call's outcome, if there is one. */
async function claimAndRun(services: Services, call: NextCall): Promise<Job | undefined> {
  const { db, keys, settings, workflows, openCatalog, draining } = services;
  const open = (): Promise<[Catalog, string[]]> =>
    Promise.all([openCatalog(), readSecrets(db, keys)]);
  let [catalog, secrets] = await open();
  const tool = catalog.find(call.tool);
  if (tool?.refresh) {
    await tool.refresh(draining, call.input);
    [catalog, secrets] = await open();
  }
  const fresh = await describeCall(catalog, call.tool, call.input, secrets).catch(
    (error: unknown) => {
      if (!(error instanceof InvalidInput)) throw error;
      return undefined;
    },
  );
  if (draining.aborted) throw new RetryLater(100);
  const claim = await claimCall(db, call, fresh, settings.ROVE_APPROVAL_SECONDS);
  if (!claim.claimed || !fresh) {
    await followUp(workflows, claim);
    return undefined;
  }
  const ending = await perform(services, call, { ...fresh, secrets });
  await persist(services.halting, () => recordOutcome(db, call, ending));
  return claim.job;
}

/** An earlier try holds the claim. It records its own result if it lives; if not, the claim lapses. */
async function awaitEarlierRun(
  { db, draining }: Services,
  call: NextCall,
): Promise<Job | undefined> {
  while (await giveUpLapsedCall(db, call)) {
    if (draining.aborted) throw new RetryLater(100);
    await sleep(500);
  }
  return call.part === "change" && call.guardId ? { kind: "guard", id: call.guardId } : undefined;
}

async function perform(
  { db, keys, log, halting }: Services,
  call: NextCall,
  { tool, action, secrets }: { tool: Tool; action: Action; secrets: string[] },
): Promise<Ending> {
  const { id, turnId, conversationId, part } = call;
  // This process may have been paused since it took the claim.
  const claim = await renewClaim(db, id);
  const objection = whyStop(claim);
  if (objection) return { status: "cancelled", output: `Not run: ${objection} first.` };
  if (claim.lost)
    return { status: "failed", output: "Not run: Rove stalled before it could start." };

  const stop = new AbortController();
  const check = async (): Promise<void> => {
    const cause = whyStop(await renewClaim(db, id));
    if (cause) stop.abort(cause);
  };
  const live = createLiveText(db, { turnId, conversationId, callId: id }, () => {});

  const [kept, stored] = [createBoundedText(), createBoundedText(...STORED_LENGTHS)];
  let offset = 0;
  const show = (text: string): void => {
    kept.add(text);
    stored.add(text);
    if (offset > MAX_LIVE_LENGTH || part === "check") return;
    const fits = offset + text.length <= MAX_LIVE_LENGTH;
    const piece = fits
      ? text
      : `${head(text, MAX_LIVE_LENGTH - offset)}\n[… the end is shown when it finishes …]\n`;
    live.add({ type: "tool.output", turnId, callId: id, text: piece, offset });
    offset += piece.length;
  };

  const signal = AbortSignal.any([stop.signal, halting]);
  const { write, end } = createMaskedStream(secrets, show);
  const run = async (): Promise<Outcome> => {
    const result = await tool.run(action, { id, conversationId, signal, write });
    if (part === "check" && result.isOwnTrouble) return interruptedOutcome(action.subject, part);
    if (result.status !== "unknown") return result;
    // A check that gets no answer has failed, and nobody need wonder whether it happened.
    if (part === "check") return { ...result, status: "failed" };
    return { ...result, output: joinLines(result.output, UNKNOWN_OUTCOME.output) };
  };
  const { status, output, citations } = await whileChecking(check, run).catch(
    (error: unknown): Outcome => {
      if (!signal.aborted)
        log.error({ callId: id, error: errorOutline(error) }, "A tool failed unexpectedly");
      if (!stop.signal.aborted) return interruptedOutcome(action.subject, part);
      const output = `Cancelled: ${stop.signal.reason} while this ran, so it may have done part of its work.`;
      return { status: "cancelled", output };
    },
  );
  await live.close();
  end();
  // The call may have renewed a token.
  const renewed = tool.refresh ? await persist(halting, () => readSecrets(db, keys)) : [];
  const ending = mask(output, [...secrets, ...renewed]);
  const whole = joinLines(stored.text(), ending);
  return {
    status,
    output: joinLines(kept.text(), bounded(ending)),
    citations,
    ...(whole.length > MIN_EXCERPT_LENGTH && part !== "check" && { whole }),
  };
}

/** Only this process knows the result, so it outlasts a short loss of Postgres. */
async function persist<T>(halting: AbortSignal, query: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await query();
    } catch (error) {
      if (tries === RECORD_TRIES || halting.aborted) throw error;
      await sleep(1000);
    }
  }
}
