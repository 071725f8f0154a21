import type { Next } from "../../core/jobs.ts";
import { maskWith } from "../../core/masking.ts";
import { NO_SUMMARIES } from "../../core/resume.ts";
import { findInventions } from "../../core/resume-check.ts";
import { RESUME_TASK, resumeHistory, sectionIn } from "../../core/resume-request.ts";
import { RetryLater } from "../../core/workflows.ts";
import { listProjects } from "../../db/projects/projects.ts";
import { beginDraft, type Changes, touchDraft, type Writing } from "../../db/projects/resumes.ts";
import { readSecrets } from "../../db/secrets.ts";
import { whyOverBudget } from "../../db/usage.ts";
import { whileChecking } from "../live.ts";
import { ModelError } from "../models/model.ts";
import type { Basics } from "../services.ts";
import { connectionFor } from "../step/choose-model.ts";
import { request, retryDelayFor } from "../step/request.ts";

const MAX_CORRECTIONS = 2;

const CUT_SHORT = {
  length: "The résumé was cut off at the model's output limit. Try again, or pick another model.",
  filtered: "The provider's content filter stopped the résumé.",
};

const TOO_LONG =
  "The job description and your project summaries are too long for this model. Pick a larger one with /model, or delete some with `rove projects delete`.";

/** One draft, from the row to the row. The job description is erased with the last. */
export async function writeResume(basics: Basics, id: string): Promise<Next> {
  const { db, keys, draining } = basics;
  const writing = await beginDraft(db, id);
  if (!writing) return "idle";
  const secrets = await readSecrets(db, keys);
  const outdated = new AbortController();
  const check = async (): Promise<void> => {
    if (!(await touchDraft(db, writing))) outdated.abort();
  };
  const signal = AbortSignal.any([outdated.signal, draining]);
  try {
    const changes = await whileChecking(check, () => draft(basics, writing, secrets, signal));
    await touchDraft(db, writing, changes);
  } catch (error) {
    if (outdated.signal.aborted) return "idle";
    if (draining.aborted) throw new RetryLater(100);
    if (!(error instanceof ModelError)) throw error;
    const waitMs = retryDelayFor(error, writing.faults);
    if (waitMs !== undefined) {
      await touchDraft(db, writing, { faults: writing.faults + 1 });
      return { waitMs };
    }
    const sentence = error.kind === "context" ? TOO_LONG : error.sentence(secrets);
    await touchDraft(db, writing, { jobDescription: null, error: sentence });
  }
  return "more";
}

async function draft(
  basics: Basics,
  writing: Writing,
  secrets: string[],
  signal: AbortSignal,
): Promise<Changes> {
  const { db, settings } = basics;
  const { personId, channel, drafts } = writing;
  const mask = maskWith(secrets);
  const summaries = (await listProjects(db, personId)).flatMap(({ name, report }) =>
    report ? mask(`# ${name}\n\n${report}`) : [],
  );
  const obstacle = summaries.length === 0 ? NO_SUMMARIES : await whyOverBudget(db, personId);
  if (obstacle) throw new ModelError("lasting", obstacle);

  const jobDescription = mask(writing.jobDescription);
  const model = await connectionFor(basics, personId, writing.model);
  const idleMs = settings.ROVE_MODEL_IDLE_SECONDS * 1000;
  let written = "";
  const { ending } = await request(
    { db, attempt: { authorId: personId, channel }, model, idleMs, signal },
    {
      instructions: RESUME_TASK,
      history: resumeHistory(jobDescription, summaries, writing),
      tools: [],
      onText(part, piece) {
        if (part === "text") written += piece;
      },
    },
  );
  if (ending !== "complete") throw new ModelError("lasting", CUT_SHORT[ending]);
  const section = sectionIn(mask(written));
  if (!section) throw new ModelError("lasting", "The model sent an empty résumé. Try again.");

  const flags = findInventions(section, summaries, jobDescription);
  const isFinal = flags.length === 0 || drafts >= MAX_CORRECTIONS;
  return {
    ...{ draft: section, flags, drafts: drafts + 1, faults: 0 },
    ...(isFinal && { jobDescription: null }),
  };
}
