import { followUp, type OpenCall, RetryLater } from "../../core/workflows.ts";
import { readPast } from "../../db/history.ts";
import { readProfiles } from "../../db/models.ts";
import { readSecrets } from "../../db/secrets.ts";
import {
  type Attempt,
  beginStep,
  failStep,
  type Progress,
  recordFault,
  recordStep,
  type StepResult,
  touchAttempt,
} from "../../db/steps.ts";
import { whyOverBudget } from "../../db/usage.ts";
import { whileChecking } from "../live.ts";
import { ModelError } from "../models/model.ts";
import type { Services } from "../services.ts";
import { chooseModel } from "./choose-model.ts";
import { getReply } from "./reply.ts";
import { retryDelayFor } from "./request.ts";

/** One model step, from the rows to the rows. A reply is stored once, however often this is tried. */
export async function askModel(
  services: Services,
  turnId: string,
): Promise<OpenCall[] | "finished"> {
  const begun = await beginStep(services.db, turnId, services.settings.ROVE_STEP_BUDGET);
  const progress = "next" in begun ? begun : await takeStep(services, begun);
  await followUp(services.workflows, progress);
  return progress.next;
}

async function takeStep(services: Services, attempt: Attempt): Promise<Progress> {
  const { db, keys, settings, openCatalog, draining } = services;
  const [secrets, catalog, overBudget, profiles, past] = await Promise.all([
    readSecrets(db, keys),
    openCatalog(attempt.catalogVersion),
    whyOverBudget(db, attempt.authorId, attempt.budgets),
    readProfiles(db, keys),
    readPast(db, attempt),
  ]);
  if (overBudget) return failStep(db, attempt, overBudget);

  const outdated = new AbortController();
  const onOutdated = (): void => outdated.abort();
  const check = async (): Promise<void> => {
    if (!(await touchAttempt(db, attempt))) onOutdated();
  };
  const ask = async (): Promise<StepResult> => {
    const model = await chooseModel(services, attempt, profiles);
    const signal = AbortSignal.any([outdated.signal, draining]);
    return getReply(
      { db, attempt, model, signal, idleMs: settings.ROVE_MODEL_IDLE_SECONDS * 1000 },
      { catalog, secrets, past, onOutdated },
    );
  };

  try {
    return await recordStep(
      db,
      attempt,
      await whileChecking(check, ask),
      settings.ROVE_APPROVAL_SECONDS,
    );
  } catch (error) {
    if (outdated.signal.aborted) return { next: [] };
    if (draining.aborted) throw new RetryLater(100);
    if (!(error instanceof ModelError)) throw error;
    const delayMs = retryDelayFor(error, attempt.faults);
    if (delayMs === undefined) return failStep(db, attempt, error.sentence(secrets));
    await recordFault(db, attempt);
    throw new RetryLater(delayMs);
  }
}
