import { z } from "zod";
import { Trial } from "./cases.ts";
import { JsonObject } from "./json.ts";
import { type Actor, Named } from "./people.ts";
import { Slug, Text, Version } from "./plugins/fields.ts";
import { MAX_LENGTH } from "./plugins/limits.ts";
import { Repo } from "./plugins/release.ts";

function words(most: number): z.ZodString {
  return Text.trim().min(1, "Expected some text").max(most, `Expected at most ${most} characters`);
}

/** Every word of it is published. The descriptions are for the model. */
export const Draft = z.strictObject({
  title: words(200)
    .regex(/^[^\p{Cc}\p{Bidi_Control}]*$/u, "Expected one line")
    .describe("The pull request's title, on one line."),
  summary: words(2000).describe("What Rove would learn, in a sentence or two."),
  bullets: z.array(words(500)).max(20).describe("The main points."),
  skillName: Slug.describe("Such as disk-checks. A skill of that name in the plugin is replaced."),
  skillContent: Text.max(MAX_LENGTH.markdown).describe(
    "The whole SKILL.md: frontmatter with `name` (equal to skillName) and `description` (when to use it), then the instructions.",
  ),
  rationale: words(4000).describe("Why it is worth keeping."),
  validation: words(4000).describe("How a reviewer can check that it works."),
  packageVersion: Version.optional().describe(
    "Leave it out to take the next after the repository's.",
  ),
  pluginPackage: JsonObject.optional().describe(
    "Rarely needed: a whole rove-plugin.json, with this skill in it, to replace the repository's.",
  ),
});
export type Draft = z.infer<typeof Draft>;

export const STEPS = ["publish", "test", "review", "merge", "release", "activate"] as const;
export type Step = (typeof STEPS)[number];

/** The steps at which its pull request is watched, and a push starts it over. */
export const WATCHING: Step[] = ["test", "review", "merge"];

/** The one check that an admin can override. */
export const CASES_CHECK = "cases";

/** A `blocked` proposal can be retried. The last four are ends. */
export const Status = z.enum([
  "open",
  "blocked",
  "cancelled",
  "closed",
  "activated",
  "rolled-back",
]);
export type Status = z.infer<typeof Status>;

export function hasEnded({ status }: { status: Status }): boolean {
  return status !== "open" && status !== "blocked";
}

const LABELS: Record<Step | Exclude<Status, "open">, string> = {
  publish: "Draft",
  test: "Testing",
  review: "In review",
  merge: "Awaiting merge",
  release: "Awaiting release",
  activate: "Awaiting activation",
  blocked: "Blocked",
  cancelled: "Cancelled",
  closed: "Closed",
  activated: "Activated",
  "rolled-back": "Rolled back",
};

export function labelOf({ step, status }: { step: Step; status: Status }): string {
  return LABELS[status === "open" ? step : status];
}

/** One part of a pull request's diff, as `diffLines` gives it. */
export const Change = z.object({ name: z.string(), diff: z.string() });
export type Change = z.infer<typeof Change>;

export const ProposalSummary = z.object({
  id: z.uuid(),
  number: z.number(),
  title: z.string(),
  repo: z.string(),
  author: Named,
  step: z.enum(STEPS),
  status: Status,
  /** What it waits for, or why it stopped. */
  standing: z.string(),
  failedCheck: z.string().nullable(),
  movedAt: z.iso.datetime(),
});
export type ProposalSummary = z.infer<typeof ProposalSummary>;

export const Proposal = ProposalSummary.extend({
  draft: Draft,
  isRevisable: z.boolean(),
  /** Its version is the active one. */
  mayRollBack: z.boolean(),
  /** The approval that it waits for. */
  approvalId: z.string().nullable(),
  /** What an admin must do under Plugins before it can be activated. */
  needs: z.array(z.string()),
  installationId: z.string().nullable(),
  links: z.array(z.object({ label: z.string(), url: z.string() })),
  /** Of the commit that is, or was last, under review. */
  diff: z.object({ commit: z.string(), changes: z.array(Change) }).nullable(),
  /** Null if there were no test cases to run. */
  trial: Trial.nullable(),
  evidence: z.array(z.object({ check: z.string(), found: z.string() })),
  timeline: z.array(z.object({ at: z.iso.datetime(), text: z.string() })),
});
export type Proposal = z.infer<typeof Proposal>;

export const OverrideInput = z.strictObject({
  /** The trial's, so that an admin overrides only what they saw. */
  commit: z.string().max(64),
  reason: words(1000),
});
export type OverrideInput = z.infer<typeof OverrideInput>;

export const DEFAULT_WORKFLOW_PATH = ".github/workflows/plugin-release.yml";

export const ProposalSettings = z.object({
  repo: z.string(),
  workflowPath: z.string(),
  merge: z.boolean(),
  hasWebhookSecret: z.boolean(),
});
export type ProposalSettings = z.infer<typeof ProposalSettings>;

/** A secret that is left out stays as it is. */
export const SettingsChange = z.strictObject({
  repo: Repo,
  token: z
    .string()
    .trim()
    .regex(/^[!-~]{8,2000}$/, "Expected a token: plain ASCII with no spaces")
    .optional(),
  workflowPath: z
    .string()
    .trim()
    .regex(
      /^\.github\/workflows\/[\w.-]{1,200}\.ya?ml$/,
      `Expected a path like ${DEFAULT_WORKFLOW_PATH}`,
    )
    .default(DEFAULT_WORKFLOW_PATH),
  merge: z.boolean().default(false),
  /** Null turns the webhook off. */
  webhookSecret: z
    .string()
    .trim()
    .regex(/^[ -~]{16,500}$/, "Expected 16 to 500 plain ASCII characters")
    .nullish(),
});
export type SettingsChange = z.infer<typeof SettingsChange>;

/** The tools whose calls are a proposal's three approvals. */
export const APPROVAL_TOOLS = {
  publish: "publish_proposal",
  review: "review_proposal",
  activate: "activate_proposal",
} as const;

export function pathOf({ id }: { id: string }): string {
  return `/proposals/${id}`;
}

export function branchOf({ id }: { id: string }): string {
  return `rove/aip-${id}`;
}

export function skillPathOf({ skillName }: Pick<Draft, "skillName">): string {
  return `.rove/skills/${skillName}.md`;
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 7);
}

/** `pushed` says that the pull request must be tested and reviewed again. A null `waitMs` waits for a wake alone. */
export type Progress = "done" | "pushed" | "more" | { waitMs: number | null };

/** Each is done at once if the proposal is past it or has ended. */
export type ProposalActivities = Record<
  | "publishProposal"
  | "runCases"
  | "reviewProposal"
  | "awaitMerge"
  | "verifyRelease"
  | "activateProposal"
  | "closeIfCancelled",
  (id: string) => Promise<Progress>
>;

/** Each throws a `Refusal` that says what to change. */
export type ProposalAdapter = {
  /** Gives a warning if the repository has no release workflow yet. */
  checkAccess(settings: SettingsChange & { token: string }): Promise<string | undefined>;
  checkDraft(draft: Draft): Promise<void>;
  rollBack(by: Actor, id: string): Promise<void>;
};
