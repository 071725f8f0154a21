/** A test case is a prompt, recorded tool results and expectations. A proposal's trial runs each on two sides. */
import { z } from "zod";
import { Label } from "./api/route.ts";
import { OutcomeStatus } from "./calls.ts";
import { canonicalJson, JsonObject, mapStrings } from "./json.ts";
import { Named } from "./people.ts";
import { excerpt, plural } from "./text.ts";

export const MAX_CASES = 100;
export const MAX_PROMPT_LENGTH = 100_000;
export const MAX_RECORDINGS = 100;
/** Of all a case's recordings together, as JSON. */
export const MAX_RECORDED_LENGTH = 500_000;
export const MAX_EXPECTATIONS = 20;
const MAX_EXPECTED_LENGTH = 500;

/** Said wherever a case is saved. */
export const KEEPING =
  "A test case is kept until it is deleted, even after its conversation is erased. You, approvers and admins can read all of it. Its name is seen with every proposal, and stays in the audit log.";

/** They are what a trial is about, so they read the side's own skills and are never recorded. */
export const SKILL_TOOLS = ["load_skill", "search_skills"];

const Recording = z.strictObject({
  tool: z.string().min(1).max(200),
  input: JsonObject,
  /** It answers a call of its tool whatever the arguments, unless another recording has those. */
  anyInput: z.boolean().default(false),
  status: OutcomeStatus.default("succeeded"),
  output: z.string(),
});
export type Recording = z.infer<typeof Recording>;

const Expected = z
  .array(
    z
      .string()
      .trim()
      .min(1, "Expected some text")
      .max(MAX_EXPECTED_LENGTH, `Expected at most ${MAX_EXPECTED_LENGTH} characters each`),
  )
  .max(MAX_EXPECTATIONS, `Expected at most ${MAX_EXPECTATIONS}`)
  .default([]);

const Fields = z.strictObject({
  name: Label,
  /** A model profile's name. Both sides use it. */
  model: z.string().min(1, "Expected a model profile").max(200),
  prompt: z
    .string()
    .trim()
    .min(1, "Expected some text")
    .max(MAX_PROMPT_LENGTH, `Expected at most ${plural(MAX_PROMPT_LENGTH, "character")}`),
  recordings: z
    .array(Recording)
    .max(MAX_RECORDINGS, `Expected at most ${MAX_RECORDINGS}`)
    .refine(
      (all) => JSON.stringify(all).length <= MAX_RECORDED_LENGTH,
      `Expected at most ${plural(MAX_RECORDED_LENGTH, "character")} in all`,
    )
    .default([]),
  toolsCalled: Expected,
  toolsNotCalled: Expected,
  textPresent: Expected,
  textAbsent: Expected,
});
export type CaseInput = z.infer<typeof Fields>;

export const EXPECTATIONS = ["toolsCalled", "toolsNotCalled", "textPresent", "textAbsent"] as const;
export type Expectations = Pick<CaseInput, (typeof EXPECTATIONS)[number]>;

/** Letter case, spacing and the form of a character make no difference. */
function plain(text: string): string {
  return text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
}

/** A case that nothing could pass, or fail, would guard nothing. */
export const CaseInput = Fields.superRefine((given, context) => {
  const refuse = (field: keyof Expectations, message: string): void =>
    context.addIssue({ code: "custom", path: [field], message });
  if (EXPECTATIONS.every((kind) => given[kind].length === 0))
    refuse("textPresent", "Expected at least one tool or text to look for");
  const tool = given.toolsNotCalled.find((name) => given.toolsCalled.includes(name));
  if (tool) refuse("toolsNotCalled", `${tool} is also expected to be called`);
  const text = given.textAbsent.find((absent) =>
    given.textPresent.some((present) => plain(present).includes(plain(absent))),
  );
  if (text) refuse("textAbsent", `“${text}” is also expected to be present`);
});

const Contents = z.object({
  ...{ name: z.string(), model: z.string(), prompt: z.string(), recordings: z.array(Recording) },
  ...{ toolsCalled: z.array(z.string()), toolsNotCalled: z.array(z.string()) },
  ...{ textPresent: z.array(z.string()), textAbsent: z.array(z.string()) },
});

/** What a conversation would give, for a person to edit. */
export const CaseDraft = z.object({
  contents: Contents,
  /** The conversation's answer to the prompt, to choose texts from. It is not kept. */
  answer: z.string(),
  /** Sentences on what the case does not take from the conversation. */
  leftOut: z.array(z.string()),
});
export type CaseDraft = z.infer<typeof CaseDraft>;

export const CaseSummary = z.object({
  id: z.uuid(),
  number: z.number(),
  name: z.string(),
  model: z.string(),
  author: Named,
  savedAt: z.iso.datetime(),
  /** Why the caller may not edit or delete it. */
  whyFixed: z.string().nullable(),
});
export type CaseSummary = z.infer<typeof CaseSummary>;

export const Case = CaseSummary.extend({ contents: Contents });
export type Case = z.infer<typeof Case>;

/** Field by field, because a secret may be spelled like a key or a status. */
export function maskCase(given: CaseInput, mask: (text: string) => string): CaseInput {
  return {
    ...given,
    ...Object.fromEntries(EXPECTATIONS.map((kind) => [kind, given[kind].map(mask)])),
    ...{ name: mask(given.name), prompt: mask(given.prompt) },
    recordings: given.recordings.map(({ tool, input, output, ...rest }) => ({
      ...rest,
      ...{ tool: mask(tool), input: mapStrings(input, mask), output: mask(output) },
    })),
  };
}

type Call = Pick<Recording, "tool" | "input">;

/** Enough of a call's arguments to tell it from another, on one line. */
export function gistOf({ input }: Call): string {
  const text = input.command ?? Object.values(input).find((value) => typeof value === "string");
  return typeof text === "string" ? excerpt(text, 200) : "";
}

/** A command's stated reason and its time limit are never the same twice, and do not change its output. */
function essenceOf({ tool, input }: Call): string {
  return tool === "run_command" ? String(input.command).trim() : canonicalJson(input);
}

/** Gives each call its recording. A call that was recorded more than once gets those in order, and then the last again. */
export function createPlayback(recordings: Recording[]): (call: Call) => Recording | undefined {
  const played = new Set<Recording>();
  return (call) => {
    const own = recordings.filter(({ tool }) => tool === call.tool);
    const exact = own.filter((each) => essenceOf(each) === essenceOf(call));
    const fitting = exact.length > 0 ? exact : own.filter(({ anyInput }) => anyInput);
    const found = fitting.find((each) => !played.has(each)) ?? fitting.at(-1);
    if (found) played.add(found);
    return found;
  };
}

export const SIDES = ["present", "proposed"] as const;
export type Side = (typeof SIDES)[number];

const Check = z.object({ expected: z.string(), isMet: z.boolean() });
type Check = z.infer<typeof Check>;

/** One case on one side. With a `fault` it has no checks, and `said` is the provider's complaint. */
export const Run = z.object({
  fault: z.string().nullable(),
  checks: z.array(Check),
  calls: z.array(z.object({ tool: z.string(), gist: z.string(), isUnrecorded: z.boolean() })),
  said: z.string(),
});
export type Run = z.infer<typeof Run>;

const WORDINGS: Record<keyof Expectations, (value: string) => string> = {
  toolsCalled: (tool) => `Calls ${tool}`,
  toolsNotCalled: (tool) => `Never calls ${tool}`,
  textPresent: (text) => `Says “${text}”`,
  textAbsent: (text) => `Never says “${text}”`,
};

export function describeExpectations(expected: Expectations): string[] {
  return EXPECTATIONS.flatMap((kind) => expected[kind].map(WORDINGS[kind]));
}

/** `answer` is undefined if the model used up its steps without one. */
export function checkRun(expected: Expectations, called: string[], answer?: string): Check[] {
  const said = plain(answer ?? "");
  const tests: Record<keyof Expectations, (value: string) => boolean> = {
    toolsCalled: (tool) => called.includes(tool),
    toolsNotCalled: (tool) => !called.includes(tool),
    textPresent: (text) => said.includes(plain(text)),
    textAbsent: (text) => !said.includes(plain(text)),
  };
  return [
    { expected: "Comes to an answer", isMet: answer !== undefined },
    ...EXPECTATIONS.flatMap((kind) =>
      expected[kind].map((value) => ({
        expected: WORDINGS[kind](value),
        isMet: tests[kind](value),
      })),
    ),
  ];
}

export const Verdict = z.enum(["worse", "not judged", "better", "the same"]);
export type Verdict = z.infer<typeof Verdict>;

/** One expectation that is no longer met makes a case worse, whatever else it gains. */
export function verdictOf(present: Run, proposed: Run): Verdict {
  if (present.fault !== null || proposed.fault !== null) return "not judged";
  const loses = (from: Run, to: Run): boolean =>
    from.checks.some(({ isMet }, index) => isMet && !to.checks[index]?.isMet);
  if (loses(present, proposed)) return "worse";
  return loses(proposed, present) ? "better" : "the same";
}

export function scoreOf(run: Run | null): string {
  if (!run) return "Not run yet";
  if (run.fault !== null) return "No result";
  const met = run.checks.filter(({ isMet }) => isMet).length;
  return `${met === run.checks.length ? "Passed" : "Failed"}, ${met} of ${run.checks.length}`;
}

/** One case's two sides, with nothing of its contents but the name. */
export const Comparison = z.object({
  name: z.string(),
  present: z.string(),
  proposed: z.string(),
  verdict: Verdict.nullable(),
});
export type Comparison = z.infer<typeof Comparison>;

export const Override = z.object({ by: z.string(), reason: z.string() });
export type Override = z.infer<typeof Override>;

/** The saved cases, run for one commit of a proposal. */
export const Trial = z.object({
  commit: z.string(),
  cases: z.array(
    Comparison.extend({
      /** Only for someone who may read the case. */
      runs: z.object({ present: Run.nullable(), proposed: Run.nullable() }).nullable(),
    }),
  ),
  override: Override.nullable(),
  /** It stands in the way, and an admin could override it now. */
  isOverridable: z.boolean(),
});
export type Trial = z.infer<typeof Trial>;

export function maskTrial(trial: Trial, mask: (text: string) => string): Trial {
  const maskRun = (run: Run | null): Run | null =>
    run && {
      ...run,
      said: mask(run.said),
      calls: run.calls.map((call) => ({ ...call, gist: mask(call.gist) })),
      checks: run.checks.map(({ expected, isMet }) => ({ expected: mask(expected), isMet })),
    };
  const cases = trial.cases.map(({ name, runs, ...rest }) => ({
    ...{ name: mask(name), ...rest },
    runs: runs && { present: maskRun(runs.present), proposed: maskRun(runs.proposed) },
  }));
  return { ...trial, cases };
}

type Judged = Pick<Comparison, "verdict">[];

/** As in "3 test cases: 1 worse, 2 the same". It is all that GitHub is told. */
export function describeCounts(cases: Judged): string {
  const counts = [...Verdict.options, null].flatMap((verdict) => {
    const { length } = cases.filter((each) => each.verdict === verdict);
    return length > 0 ? `${length} ${verdict ?? "to run"}` : [];
  });
  return [plural(cases.length, "test case"), counts.join(", ")].filter(Boolean).join(": ");
}

/** A case that was not judged may be hiding one that got worse, so it stands in the way too. */
export function whyStopped(cases: Judged): string | undefined {
  const count = (...verdicts: (Verdict | null)[]): number =>
    cases.filter(({ verdict }) => verdicts.includes(verdict)).length;
  const [worse, unjudged] = [count("worse"), count("not judged", null)];
  const reasons = [
    worse > 0 && `${plural(worse, "test case")} got worse`,
    unjudged > 0 && `${plural(unjudged, "test case")} could not be judged`,
  ].filter(Boolean);
  return reasons.length > 0 ? `${reasons.join(", and ")}.` : undefined;
}
