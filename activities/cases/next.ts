import type { Run, Side } from "../../core/cases.ts";
import { mask } from "../../core/masking.ts";
import type { Actor } from "../../core/people.ts";
import { RetryLater } from "../../core/workflows.ts";
import { claimNextCase, isClaimHeld, recordRun } from "../../db/cases/results.ts";
import { nameOf } from "../../db/proposals/move.ts";
import { readSecrets } from "../../db/secrets.ts";
import { whileChecking } from "../live.ts";
import { ModelError } from "../models/model.ts";
import type { Basics } from "../services.ts";
import { connectionFor } from "../step/choose-model.ts";
import { runCase } from "./run.ts";
import type { Sides } from "./sides.ts";

/** Well within the activity's own limit, so that a slow model is a fault and not an endless retry. */
const MAX_MINUTES = 15;
/** Each try is paid for, so one that keeps breaking off goes to a person. */
const MAX_TRIES = 5;

function faultOf(fault: string, said = ""): Run {
  return { fault, checks: [], calls: [], said };
}

/** Runs the missing sides of the proposal's next case, at `payer`'s expense. Each is stored once, however often this is tried. */
export async function runNextCase(
  basics: Basics,
  proposalId: string,
  payer: Actor,
  sides: Sides,
): Promise<void> {
  const { db, keys, draining } = basics;
  const [secrets, name] = await Promise.all([readSecrets(db, keys), nameOf(db, payer)]);
  const spender = { authorId: payer.id, channel: payer.channel, name };
  const claim = await claimNextCase(db, proposalId);
  if (!claim) return;
  const { contents, tries } = claim;
  const lost = new AbortController();
  const overdue = AbortSignal.timeout(MAX_MINUTES * 60_000);
  const signal = AbortSignal.any([lost.signal, overdue, draining]);

  async function run(side: Side): Promise<Run | undefined> {
    if (tries > MAX_TRIES) return faultOf(`It was interrupted ${MAX_TRIES} times.`);
    try {
      const model = await connectionFor(basics, payer.id, contents.model);
      const catalog = sides[side](model.contextTokens ?? null);
      return await runCase({ ...basics, model, spender, secrets, signal }, contents, catalog);
    } catch (error) {
      if (lost.signal.aborted) return undefined;
      if (draining.aborted) throw new RetryLater(100);
      if (overdue.aborted) return faultOf(`It did not end within ${MAX_MINUTES} minutes.`);
      if (!(error instanceof ModelError)) throw error;
      const advice = "Edit the test case to use another.";
      const fault = mask(error.message, secrets);
      const said = error.sentence(secrets).slice(fault.length).trim();
      return faultOf(fault.replace(/Pick another with \/model.*/, advice), said);
    }
  }

  const check = async (): Promise<void> => {
    if (!(await isClaimHeld(db, claim))) lost.abort();
  };
  const runs = claim.sides.map(async (side) => {
    const result = await run(side);
    if (result) await recordRun(db, claim, side, result);
  });
  await whileChecking(check, () => Promise.allSettled(runs));
  await Promise.all(runs);
}
