import type { ColumnType, Generated } from "kysely";
import type { Comparison, Override } from "../../core/cases.ts";
import type { Actor } from "../../core/people.ts";
import type { Evidence } from "../../core/plugins/release.ts";
import type { Change, Draft, Status, Step } from "../../core/proposals.ts";
import type { Big, JsonColumn } from "../columns.ts";

/** What one head commit holds. The digests are of the two files' bytes. */
export type Review = {
  commit: string;
  pluginId: string;
  version: string;
  digest: string;
  skillDigest: string;
  changes: Change[];
  evidence: Evidence[];
};

/** The test cases of one head commit. Their results are rows of their own. */
export type TrialFacts = {
  commit: string;
  /** Of the proposal's skill as that commit's manifest has it, by which the gate knows it in any version. */
  skillDigest: string;
  /** Of that manifest without its version. */
  manifestDigest: string;
  /** Fixed once all have run, so that no later change to a case alters what people decide on. */
  outcome?: Comparison[];
  override?: Override;
};

export type Verified = {
  digest: string;
  assetId: number | null;
  commit: string;
  permissions: string[];
  runUrl: string;
};

/** What the steps have found, in the order that they find it. */
export type Facts = {
  /** Who approved the step that it is at. */
  approvedBy?: Actor;
  /** The branch that the pull request goes into. */
  base?: string;
  /** Each is stored before any branch points to it. */
  ownCommits?: string[];
  pull?: { number: number; url: string };
  /** Both branches as last seen. */
  head?: string;
  baseHead?: string;
  review?: Review;
  trial?: TrialFacts;
  reviewedHead?: string;
  mergeCommit?: string;
  verified?: Verified;
  evidence?: Evidence[];
  needs?: string[];
  installationId?: string;
  /** The installation's, when approval to activate was asked for. */
  revision?: string;
  /** The active version that people were asked to replace. */
  replaces?: { digest: string; version: string };
  /** What else the release changes in the active version, beyond the reviewed diff. */
  unreviewed?: Change[];
  /** It was cancelled, and its pull request has been seen to. */
  isTidy?: boolean;
};

export type ProposalTables = {
  proposalSettings: {
    onlyRow: Generated<boolean>;
    repo: string;
    workflowPath: string;
    merge: boolean;
  };
  proposals: {
    id: Generated<string>;
    number: Generated<number>;
    /** Null once it has been deleted. */
    conversationId: string | null;
    authorId: string;
    /** In whose name approvals are asked: whoever last drafted, revised or retried it. */
    asker: JsonColumn<Actor>;
    repo: string;
    title: string;
    draft: JsonColumn<Draft>;
    step: Generated<Step>;
    status: Generated<Status>;
    standing: Generated<string>;
    failedCheck: string | null;
    facts: ColumnType<Facts, never, string>;
    /** The turn whose approval it waits for. */
    errandId: string | null;
    activatedDigest: string | null;
    /** Counts changes, so that a step which began from an older row writes nothing. */
    revision: Generated<number>;
    /** Looks since it last moved, for the backoff. */
    polls: Generated<number>;
    /** Null while only a person can move it on. */
    dueAt: Generated<Date | null>;
    /** GitHub's rate limit, which no wake cuts short. */
    pausedUntil: Date | null;
    /** When it last began any look. */
    triedAt: Generated<Date>;
    /** When it last began a look at its pull request that succeeded. */
    lookedAt: Generated<Date>;
    movedAt: Generated<Date>;
  };
  proposalTimeline: { position: Big; proposalId: string; text: string; at: Generated<Date> };
  proposalVersions: { repo: string; pluginId: string; version: string; proposalId: string };
};
