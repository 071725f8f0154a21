import { fitHistory, historySize, mapText } from "../core/history.ts";
import { mapStrings } from "../core/json.ts";
import { scrubWith } from "../core/masking.ts";
import type { ModelConnection } from "../core/models.ts";
import { followUp, type OpenCall, RetryLater } from "../core/workflows.ts";
import { readHistory } from "../db/history.ts";
import { readInstructions } from "../db/installation.ts";
import { type Profile, readProfiles } from "../db/models.ts";
import { readSecrets } from "../db/secrets.ts";
import {
  type Attempt,
  beginStep,
  failStep,
  type Progress,
  recordFault,
  recordStep,
  type StepResult,
  touchAttempt,
} from "../db/steps.ts";
import type { Context } from "./context.ts";
import { systemInstructions } from "./instructions.ts";
import {
  createLiveText,
  createScrubbedStream,
  type ScrubbedStream,
  whileChecking,
} from "./live.ts";
import { callModel } from "./models/index.ts";
import { ModelError, type ModelRequest, type Reply } from "./models/model.ts";
import { admitCall } from "./tools/admit.ts";

const MAX_FAULTS = 4;
const MAX_RETRY_DELAY_MS = 60_000;
const MAX_HISTORY_SIZE = 4_000_000;
/** The share of the history that each further try keeps. The last keeps only what must stay. */
const SHRINKS = [1 / 2, 1 / 2, 1 / 4, 1 / 4, 0];

/** One model step, from the rows to the rows. A reply is stored once, however often this is tried. */
export async function askModel(context: Context, turnId: string): Promise<OpenCall[] | "finished"> {
  const begun = await beginStep(context.db, turnId, context.settings.ROVE_STEP_BUDGET);
  const progress = "next" in begun ? begun : await takeStep(context, begun);
  await followUp(context.workflows, progress);
  return progress.next;
}

async function takeStep(context: Context, attempt: Attempt): Promise<Progress> {
  const { db, keys, settings, draining } = context;
  const [profiles, secrets] = await Promise.all([readProfiles(db, keys), readSecrets(db, keys)]);
  const outdated = new AbortController();
  const check = async (): Promise<void> => {
    if (!(await touchAttempt(db, attempt))) outdated.abort();
  };
  try {
    const model = chooseModel(profiles, attempt.model);
    const result = await whileChecking(check, () =>
      getReply(context, attempt, { model, secrets, outdated }),
    );
    return await recordStep(db, attempt, result, settings.ROVE_APPROVAL_SECONDS);
  } catch (error) {
    if (outdated.signal.aborted) return { next: [] };
    if (draining.aborted) throw new RetryLater(100);
    if (!(error instanceof ModelError)) throw error;
    const delayMs = error.retryAfterMs ?? 1000 * 2 ** attempt.faults;
    if (error.kind !== "passing" || attempt.faults >= MAX_FAULTS || delayMs > MAX_RETRY_DELAY_MS) {
      return failStep(db, attempt, error.sentence(secrets));
    }
    await recordFault(db, attempt);
    throw new RetryLater(Math.max(delayMs, 100));
  }
}

function chooseModel(profiles: Profile[], name: string | null): Profile {
  const profile = profiles.find((each) => (name === null ? each.isDefault : each.name === name));
  if (profile) return profile;
  if (name !== null) {
    throw new ModelError(
      "lasting",
      `The model profile "${name}" was removed. Start a new conversation, or have an admin add it again.`,
    );
  }
  const fix = profiles.length > 0 ? "choose a default" : "connect one";
  throw new ModelError(
    "lasting",
    `No model is connected. An admin can ${fix} in the model settings.`,
  );
}

async function getReply(
  { db, settings, tools, draining }: Context,
  attempt: Attempt,
  {
    model,
    secrets,
    outdated,
  }: { model: ModelConnection; secrets: string[]; outdated: AbortController },
): Promise<StepResult> {
  const { turnId, conversationId } = attempt;
  const clean = scrubWith(secrets);
  const [history, instructions] = await Promise.all([
    readHistory(db, conversationId),
    readInstructions(db),
  ]);
  const live = createLiveText(db, attempt, () => outdated.abort());

  const written = { text: "", reasoning: "" };
  const streamOf = (part: "text" | "reasoning"): ScrubbedStream =>
    createScrubbedStream(secrets, (text) => {
      live.add({ type: `${part}.delta`, turnId, text, offset: written[part].length });
      written[part] += text;
    });
  const streams = { text: streamOf("text"), reasoning: streamOf("reasoning") };

  const reply = await callWithinContext(model, () => written.text + written.reasoning === "", {
    // A secret may have been saved after the text that holds it.
    instructions: clean(systemInstructions(instructions)),
    history: fitHistory(history, MAX_HISTORY_SIZE).map((entry) => mapText(entry, clean)),
    tools: tools.map(({ spec }) => spec),
    idleMs: settings.ROVE_MODEL_IDLE_SECONDS * 1000,
    signal: AbortSignal.any([outdated.signal, draining]),
    onText: (part, piece) => streams[part].write(piece),
  }).finally(live.close);
  streams.text.end();
  streams.reasoning.end();

  const calls = await Promise.all(reply.calls.map((call) => admitCall(tools, call, secrets)));
  const opaque = reply.opaque && { ...reply.opaque, data: mapStrings(reply.opaque.data, clean) };
  return { ...written, calls, opaque, usage: reply.usage, error: whyNoAnswer(reply, written.text) };
}

/** Leaves out more of the oldest history each time the provider finds it too long. */
async function callWithinContext(
  model: ModelConnection,
  isUnstarted: () => boolean,
  request: ModelRequest,
): Promise<Reply> {
  let { history } = request;
  for (let shrinks = 0; ; shrinks++) {
    try {
      return await callModel(model, { ...request, history });
    } catch (error) {
      const tooLong = error instanceof ModelError && error.kind === "context";
      const share = SHRINKS[shrinks];
      if (!tooLong || share === undefined || !isUnstarted()) throw error;
      const shorter = fitHistory(request.history, historySize(history) * share);
      if (historySize(shorter) >= historySize(history)) throw error;
      history = shorter;
    }
  }
}

function whyNoAnswer({ ending }: Reply, text: string): string | undefined {
  if (ending === "length")
    return "The reply was cut off at the model's output limit. Retry to have it carry on.";
  if (ending === "filtered") return "The provider's content filter stopped the reply.";
  return text.trim() === ""
    ? "The model sent an empty reply. Retry, or put it another way."
    : undefined;
}
