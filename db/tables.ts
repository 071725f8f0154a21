import type { ColumnType, Generated } from "kysely";
import type { Freeze } from "../core/api/policy.ts";
import type { ApprovalStatus } from "../core/approvals.ts";
import type { Attachment } from "../core/attachments.ts";
import type { AuditEntry } from "../core/audit.ts";
import type { CallStatus } from "../core/calls.ts";
import type { Delta, FinishReason, LoggedEvent } from "../core/events.ts";
import type { PartName } from "../core/guards.ts";
import type { Image, Opaque } from "../core/history.ts";
import type { Job } from "../core/jobs.ts";
import type { JsonObject } from "../core/json.ts";
import type { Abilities, ModelKind, ModelOptions } from "../core/models.ts";
import type { Channel, Named, Role } from "../core/people.ts";
import type { Requester, Subject } from "../core/policy/judge.ts";
import type { Requirement } from "../core/policy/requirements.ts";
import type { Policy } from "../core/policy/rules.ts";
import type { Window } from "../core/policy/windows.ts";
import type { SsoSettings } from "../core/sso.ts";
import type { Budgets, ContextUse } from "../core/usage.ts";
import type { CaseTables } from "./cases/tables.ts";
import type { ChannelTables } from "./channels/tables.ts";
import type { Big, JsonColumn } from "./columns.ts";
import type { GuardTables } from "./guards/tables.ts";
import type { KnowledgeTables } from "./knowledge/tables.ts";
import type { McpTables } from "./mcp/tables.ts";
import type { PluginTables } from "./plugins/tables.ts";
import type { ProjectTables } from "./projects/tables.ts";
import type { ProposalTables } from "./proposals/tables.ts";
import type { ReplicaTables } from "./replicas.ts";
import type { RetentionTables } from "./retention/tables.ts";
import type { ScheduleTables } from "./schedules/tables.ts";
import type { SkillTables } from "./skills/tables.ts";
import type { WorkspaceTables } from "./workspaces/tables.ts";

/** It stands for every message up to this turn's position and step, except the `question` at that position. */
export type Summary = { text: string; position: string; step: number; question?: string };

/** `inputTokens` is the provider's count for a request with `size` characters of history. */
export type LastCount = ContextUse & { inputTokens: number; size: number };

export type Tables = BaseTables &
  McpTables &
  SkillTables &
  KnowledgeTables &
  ChannelTables &
  RetentionTables &
  ReplicaTables &
  ProposalTables &
  WorkspaceTables &
  ProjectTables &
  PluginTables &
  CaseTables &
  GuardTables &
  ScheduleTables;

type BaseTables = {
  vault: { owner: string; name: string; sealed: string };
  catalog: { version: Big };
  people: {
    id: string;
    name: string;
    email: string;
    role: Role;
    active: Generated<boolean> /** Stays set after reactivation: votes from before it never count again. */;
    deactivatedAt: Date | null;
    /** The profile that they picked as their default. */
    model: string | null;
    createdAt: Generated<Date>;
  };
  credentials: {
    id: string;
    userId: string;
    providerId: string;
    accountId: string;
    password: string | null;
  };
  signIns: { id: string; userId: string; expiresAt: Date };
  verifications: { id: string; expiresAt: Date };
  installation: {
    id: string;
    secretCheck: string | null;
    setUpAt: Date | null;
    recoveryAdminId: string | null;
    recoveryKeyHash: string | null;
    instructions: string;
    policy: JsonColumn<Policy>;
    policyYaml: string;
    policyVersion: number;
    freezeState: JsonColumn<Freeze>;
    budgets: JsonColumn<Budgets>;
    sso: ColumnType<SsoSettings | null, never, string | null>;
    sealedSsoSecret: string | null;
    serverSettings: JsonColumn<JsonObject | null>;
  };
  invitations: {
    id: Generated<string>;
    tokenHash: string;
    email: string;
    role: Role;
    /** Set for a link that resets this person's password. */
    personId: string | null;
    createdBy: string;
    expiresAt: Date;
  };
  tokens: {
    id: Generated<string>;
    personId: string;
    name: string;
    channel: Channel;
    hash: string;
    createdAt: Generated<Date>;
  };
  deviceSignIns: {
    deviceCodeHash: string;
    userCode: string;
    name: string;
    status: Generated<"pending" | "approved" | "denied">;
    personId: string | null;
    expiresAt: Date;
  };
  attempts: { key: string; count: number; resetsAt: Date };
  knownAddresses: { email: string; address: string; seenAt: Generated<Date> };
  models: {
    name: string;
    kind: ModelKind;
    baseUrl: string;
    model: string;
    options: JsonColumn<ModelOptions>;
    sealedKey: string | null;
    isDefault: Generated<boolean>;
  };
  modelReports: { provider: string; abilities: JsonColumn<Abilities>; dueAt: Date };
  conversations: {
    id: Generated<string>;
    /** Null for a channel's thread, which is in nobody's history. */
    ownerId: string | null;
    /** Its events go to the delivery workflow. */
    followed: Generated<boolean>;
    position: Big;
    title: Generated<string>;
    model: string | null;

    summary: ColumnType<Summary | null, never, string>;
    /** How many characters of history the model takes, as learned from its refusals. */
    fittingSize: number | null;
    context: ColumnType<LastCount | null, never, string | null>;
    /** The tools that its model's searches have turned up, the latest first. */
    foundTools: Generated<string[]>;
    archived: Generated<boolean>;
    lastSeq: Generated<number>;
    createdAt: Generated<Date>;
    updatedAt: Generated<Date>;
  };
  turns: {
    id: Generated<string>;
    conversationId: string;
    position: Big;
    requestId: string | null;
    authorId: string;
    /** See `errands.ts`. Its `job` is woken when it ends. */
    errand: Generated<boolean>;
    job: ColumnType<Job | null, string | undefined, never>;
    /** While this is set, a sleeper or guard workflow has the errand, and no turn workflow does. */
    parkedUntil: Date | null;
    channel: Channel;
    status: "queued" | "running" | "finished";
    reason: FinishReason | null;
    /** Stop was pressed while a call ran, and the turn ends when that call has. */
    stopping: Generated<boolean>;
    /** Fixed at its first step, so that a switch waits for the next turn. */
    model: string | null;
    windowTokens: number | null;
    unavailable: Generated<string[]>;
    summaries: Generated<number>;
    steps: Generated<number>;
    /** Counts tries at model steps. Only the latest try may write. */
    attempt: Generated<number>;
    /** The model's passing faults in the current step. */
    faults: Generated<number>;
    inputTokens: Big;
    outputTokens: Big;
    movedAt: Generated<Date>;
  };
  messages: {
    turnId: string;
    /** 0 for the person's message. */
    step: number;
    role: "user" | "assistant";
    text: string;
    opaque: ColumnType<Opaque | null, string | undefined, never>;
    /** The provider whose content filter turned down the request that ended with this message. */
    refusedBy: string | null;
  };
  calls: {
    id: string;
    turnId: string;
    conversationId: string;
    step: number;
    position: number;
    tool: string;
    input: JsonColumn<JsonObject>;
    /** These three are null for a call that was invalid. */
    digest: string | null;
    subject: ColumnType<Subject | null, string | null, string>;
    rule: string | null;
    requesterId: string;
    channel: Channel;
    status: CallStatus;
    output: string | null;
    /** A person's answer to an unknown outcome. */
    happened: boolean | null;
    serial: Big;
    startedAt: Date | null;
    claimExpiresAt: Date | null;
    /** Between these a call that sleeps, or has slept, may start. */
    runAt: Date | null;
    runBy: Date | null;
    /** The model's call, which ended as `deferred`, that this one carries on. */
    deferredFrom: string | null;
    guardId: string | null;
    part: PartName | null;
  };
  attachments: {
    id: Generated<string>;
    conversationId: string;
    /** Null until a message takes it. */
    turnId: string | null;
    position: number | null;
    name: string;
    kind: Attachment["kind"];
    bytes: number;
    /** A text file's head and tail. All of it is a stored text. */
    ends: string | null;
    mediaType: Image["mediaType"] | null;
    data: Buffer | null;
    refusedBy: string | null;
    createdAt: Generated<Date>;
  };
  storedTexts: {
    conversationId: string;
    handle: string;
    callId: string | null;
    attachmentId: string | null;
    length: number;
    text: string;
  };
  approvals: {
    id: Generated<string>;
    position: Big;
    callId: string;
    summary: string;
    warning: string | null;
    digest: string;
    requirements: JsonColumn<Requirement[]>;
    /** The roles and addresses that may decide now, for finding a member's inbox. */
    audience: string[];
    /** With the role and channel that each had when editing. */
    /** One who `isInherited` edited the guarded change whose undo this is, and not this request. */
    editors: ColumnType<(Named & Requester & { isInherited?: true })[], string | undefined, string>;
    /** When this version of the action was put to people. Reminders count from here. */
    askedAt: Generated<Date>;
    remindedSeconds: Generated<number>;
    status: Generated<ApprovalStatus>;
    decidedBy: string | null;
    decidedThrough: Channel | null;
    reason: string | null;
    settledAt: Date | null;
    staleBecause: string | null;
    askedAgainBecause: string | null;
    windows: JsonColumn<Window[]>;
    expiresAt: Date;
    createdAt: Generated<Date>;
  };
  votes: {
    approvalId: string;
    personId: string;
    channel: Channel;
    reason: string | null;
    runAt: Date | null;
    createdAt: Generated<Date>;
  };
  audit: {
    seq: ColumnType<string, number, never>;
    at: Date;
    kind: string;
    actor: ColumnType<AuditEntry["actor"], string | null, never>;
    channel: Channel | null;
    conversationId: string | null;
    callId: string | null;
    rule: string | null;
    details: JsonColumn<JsonObject>;
    contentDigest: string | null;
    hash: string;
  };
  auditContent: {
    seq: ColumnType<string, number, never>;
    salt: string;
    content: JsonColumn<JsonObject>;
  };
  auditHead: { seq: ColumnType<string, never, number>; signature: string };
  events: {
    conversationId: string;
    seq: number;
    turnId: string;
    position: Big;
    data: JsonColumn<LoggedEvent>;
    createdAt: Generated<Date>;
  };
  deltas: { id: Big; conversationId: string; turnId: string; data: JsonColumn<Delta> };
};
