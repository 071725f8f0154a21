import type { AuditEntry, AuditKind } from "../../core/audit.ts";
import type { Json } from "../../core/json.ts";
import { describeApprovers } from "../../core/policy/requirements.ts";
import { describeMoment } from "../../core/policy/windows.ts";
import { excerpt, revealed } from "../../core/text.ts";

function show(value: Json | undefined): string {
  return excerpt(revealed(typeof value === "string" ? value : JSON.stringify(value ?? "")), 160);
}

/** `fact` gives one of the entry's details as text; `is` gives them raw, to choose words by. */
type Words = { who: string; fact: (name: string) => string; is: AuditEntry["details"] };

const VERDICTS: Record<string, string> = {
  allow: "allowed by policy",
  ask: "needed approval",
  deny: "blocked",
  invalid: "refused as invalid",
  check: "is the check of a guarded change",
  undo: "is the undo of a guarded change",
};

const ENDINGS: Record<string, string> = {
  succeeded: "succeeded",
  failed: "failed",
  denied: "was denied, and did not run",
  expired: "expired, and did not run",
  stale: "became void, and did not run",
  cancelled: "was stopped",
  deferred: "was put off until later",
  unknown: "was interrupted, so its outcome is unknown",
};

const SETTLEMENTS: Record<string, string> = {
  approved: "was approved",
  denied: "was denied",
  expired: "expired",
  cancelled: "was withdrawn",
  stale: "became void",
};

const GUARDS: Record<string, string> = {
  changing: "began",
  checking: "was made, and its checks began",
  undoing: "failed a check, and awaits its undo",
  kept: "passed its checks, and was kept",
  undone: "was undone",
  failed: "failed, so nothing was checked or undone",
  stopped: "was stopped",
  abandoned: "was left unchecked",
  "not-undone": "failed a check, and was not undone",
};

const MEANS: Record<string, string> = {
  password: "with a password",
  sso: "through single sign-on",
  "device code": "from a terminal",
  "recovery key": "with the recovery key",
  link: "with a one-time link",
  invitation: "by invitation",
  setup: "at setup",
};

function means(name: string): string {
  return name in MEANS ? ` ${MEANS[name]}` : "";
}

function approvers({ approvers }: AuditEntry["details"]): string[] {
  return Array.isArray(approvers) ? approvers.map(show) : [];
}

/** `change` is a whole phrase, such as "removed the skill". */
function changeOfNamed({ who, fact, is }: Words): string {
  return `${who} ${fact("change")}${is.name ? ` “${fact("name")}”` : ""}`;
}

const LIST = new Intl.ListFormat("en-GB");

/** For each kind, its name in the filter and its sentence. */
export const KINDS: Record<AuditKind, [label: string, say: (words: Words) => string]> = {
  "call.requested": [
    "Call requested",
    ({ who, fact }) => `A call was requested for ${who}, and ${VERDICTS[fact("decision")]}`,
  ],
  "call.started": [
    "Call started",
    ({ who, is }) =>
      `${who}'s call started, ${approvers(is).length > 0 ? `approved by ${LIST.format(approvers(is))}` : "allowed by a rule"}`,
  ],
  "call.finished": ["Call finished", ({ who, fact }) => `${who}'s call ${ENDINGS[fact("status")]}`],
  "call.resolved": [
    "Unknown outcome resolved",
    ({ who, fact, is }) =>
      "happened" in is
        ? `${who} said that an interrupted call ${is.happened ? "happened" : "did not happen"}`
        : `A late result showed that ${who}'s call ${ENDINGS[fact("status")]}`,
  ],
  "call.sleeping": [
    "Call put off",
    ({ who, fact }) => `${who}'s call was set to run on ${describeMoment(fact("runAt"))}`,
  ],
  "call.revoked": ["Call revoked", ({ who }) => `${who} revoked a sleeping call`],
  "guard.changed": [
    "Guarded changes",
    ({ who, fact, is }) =>
      is.dismissed
        ? `${who} dismissed a guarded change that needed a person`
        : `A guarded change ${GUARDS[fact("status")]}${is.status === "stopped" && who !== "Rove" ? ` by ${who}` : ""}`,
  ],
  "approval.renewed": ["Asked again", () => "A call that had been allowed was put to people again"],
  "approval.edited": ["Request edited", ({ who }) => `${who} edited a request`],
  "approval.reminded": [
    "Reminder",
    ({ is }) => `A reminder called on ${describeApprovers(approvers(is))}`,
  ],
  "approval.settled": ["Request settled", ({ fact }) => `A request ${SETTLEMENTS[fact("status")]}`],
  "vote.cast": [
    "Vote cast",
    ({ who, fact, is }) =>
      `${who} voted to ${fact("decision")} a request${is.runAt ? `, for ${describeMoment(fact("runAt"))}` : ""}`,
  ],
  "vote.refused": [
    "Vote refused",
    ({ who, fact }) => `${who} tried to ${fact("decision")} a request, and was refused`,
  ],
  "vote.voided": ["Vote voided", ({ fact }) => `The vote of ${fact("voter")} became void`],
  "sign-in.succeeded": ["Signed in", ({ who, fact }) => `${who} signed in${means(fact("method"))}`],
  "sign-in.failed": ["Sign-in failed", ({ fact }) => `A sign-in${means(fact("method"))} failed`],
  "sign-in.terminal": [
    "Terminal answered",
    ({ who, fact }) => `${who} ${fact("status")} a sign-in from the terminal “${fact("name")}”`,
  ],
  "sign-in.ended": ["Signed out", ({ who }) => `${who} signed out`],
  "token.created": [
    "Token created",
    ({ who, fact }) => `${who} created the token “${fact("name")}”`,
  ],
  "token.revoked": [
    "Token revoked",
    ({ who, fact }) => `${who} revoked the token “${fact("name")}”`,
  ],
  "person.created": [
    "Account created",
    ({ who, fact }) =>
      means(fact("through"))
        ? `${who} joined as ${fact("role")}${means(fact("through"))}`
        : `${who} added ${fact("person")} as ${fact("role")}`,
  ],
  "person.role-changed": [
    "Role changed",
    ({ who, fact, is }) =>
      `${is.through === "sso" ? "Single sign-on" : who} changed ${fact("person")} from ${fact("from")} to ${fact("to")}`,
  ],
  "person.password-changed": [
    "Password changed",
    ({ who, fact }) => `${who} changed their password${means(fact("through"))}`,
  ],
  "person.linked": [
    "Account linked",
    ({ who, fact }) => `${who}'s account was linked to single sign-on at ${fact("issuer")}`,
  ],
  "person.deactivated": ["Deactivated", ({ who, fact }) => `${who} deactivated ${fact("person")}`],
  "person.reactivated": ["Reactivated", ({ who, fact }) => `${who} reactivated ${fact("person")}`],
  "invitation.created": [
    "Link created",
    ({ who, fact, is }) =>
      is.reset
        ? `${who} made a password link for ${fact("person")}`
        : `${who} invited ${fact("person")} as ${fact("role")}`,
  ],
  "invitation.revoked": [
    "Link revoked",
    ({ who, fact }) => `${who} revoked the link for ${fact("person")}`,
  ],
  "settings.policy": [
    "Policy",
    ({ who, fact }) => `${who} saved version ${fact("version")} of the policy`,
  ],
  "settings.freeze": [
    "Freeze",
    ({ who, is }) => `${who} ${is.frozen ? "froze all tools" : "lifted the freeze"}`,
  ],
  "settings.model": [
    "Models",
    ({ who, fact, is }) =>
      is.change === "made default"
        ? `${who} made “${fact("name")}” the default model`
        : `${who} ${fact("change")} the model “${fact("name")}”`,
  ],
  "settings.mcp": ["MCP servers", changeOfNamed],
  "settings.skill": ["Skills", changeOfNamed],
  "settings.knowledge": ["Knowledge", changeOfNamed],
  "settings.slack": ["Slack", changeOfNamed],
  "settings.retention": ["Retention", changeOfNamed],
  "conversation.erased": ["Conversations erased", changeOfNamed],
  "person.channel-linked": ["Slack links", changeOfNamed],
  "settings.plugin": ["Plugins", changeOfNamed],
  "settings.proposals": ["Proposal settings", changeOfNamed],
  "proposal.changed": ["Proposals", changeOfNamed],
  "case.changed": ["Test cases", changeOfNamed],
  "schedule.changed": ["Schedules", changeOfNamed],
  "settings.budgets": ["Budgets", ({ who }) => `${who} changed the budgets`],
  "settings.instructions": ["Instructions", ({ who }) => `${who} changed the system instructions`],
  "settings.sso": [
    "Single sign-on",
    ({ who, is }) =>
      `${who} ${is.enabled ? "saved the settings for" : "turned off"} single sign-on`,
  ],
  "settings.recovery-key": ["Recovery key", ({ who }) => `${who} was given a new recovery key`],
  "settings.server": ["Server", () => "Rove started with new server settings"],
  "backup.taken": ["Backup", () => "A backup was taken on the server"],
  "backup.restored": ["Restored", () => "Rove was restored from a backup, and froze all tools"],
  "audit.exported": [
    "Log exported",
    ({ who, is }) =>
      `${who} exported the audit log as ${is.format === "csv" ? "CSV" : "JSON Lines"}`,
  ],
};

/** Made of what is kept for good, so that it still reads once the content is erased. */
export function sentenceOf({ kind, actor, details }: AuditEntry): string {
  const who = actor ? show(actor.name) : "Rove";
  // A newer server may write kinds that this page lacks.
  if (!Object.hasOwn(KINDS, kind)) return `${who}: ${show(kind)}`;
  const [, say] = KINDS[kind as AuditKind];
  return say({ who, fact: (name) => show(details[name]), is: details });
}
