import { type Approval, hasVoted, whyNotApprover } from "../../core/approvals.ts";
import { type Guard, TROUBLED } from "../../core/guards.ts";
import { type Person, THROUGH } from "../../core/people.ts";
import { describeRequirement } from "../../core/policy/requirements.ts";
import { sentenceText, timingOf } from "../../core/run-time.ts";
import { excerpt } from "../../core/text.ts";
import type { Style } from "./screen.ts";
import { clock, exactly } from "./time.ts";

/** One of Rove's sentences on a card. */
export type Note = [style: Style, text: string];

type Vote = Approval["votes"][number];

/** Long enough that an editor cannot work out another action with the same start. */
const SHOWN_DIGEST_LENGTH = 16;

export function shortDigest({ digest }: Approval): string {
  return digest.slice(0, SHOWN_DIGEST_LENGTH);
}

/** Its rules, editors, votes and reminder. A request that no rule speaks of starts with none. */
export function standing(approval: Approval): Note[] {
  const { editors, votes, remindedAt, status, decision, staleBecause } = approval;
  const notes = rules(approval);
  if (editors.length > 0) {
    const names = editors.map(({ name }) => name).join(", ");
    notes.unshift(["yellow", `Edited by ${names} (digest ${shortDigest(approval)})`]);
  }
  notes.push(...votes.map((vote) => voted("Approved", vote)));
  if (status === "denied" && decision) notes.push(voted("Denied", decision));
  if (staleBecause) notes.push(["yellow", `Void, because ${staleBecause}`]);
  if (status === "pending" && remindedAt) notes.push(reminded(remindedAt));
  return [...notes, ...timing(approval)];
}

export function timing(approval: Approval): Note[] {
  return timingOf(approval).map((sentence) => ["cyan", sentenceText(sentence, exactly)]);
}

export function howToRevoke(id: string): string {
  return `To call it off: rove revoke ${id.slice(0, 8)}`;
}

export function howToStopGuard({ id }: Guard): string {
  return `To keep the change as it is: rove guard stop ${id.slice(0, 8)}`;
}

export function guardNote({ status, standing }: Guard): Note {
  return [TROUBLED.includes(status) ? ["bold", "yellow"] : [], standing];
}

/** What has happened to the same action since `before` was shown. */
export function news(before: Approval, after: Approval): Note[] {
  const notes = after.votes
    .filter(({ by }) => !hasVoted(by, before))
    .map((vote) => voted("Approved", vote));
  const told = timing(before).map(([, text]) => text);
  notes.push(...timing(after).filter(([, text]) => !told.includes(text)));
  if (after.status !== "pending") return notes;
  for (const { by } of before.votes) {
    if (!hasVoted(by, after)) notes.push(["yellow", `The vote of ${by.name} no longer counts`]);
  }
  if (after.remindedAt && after.remindedAt !== before.remindedAt)
    notes.push(reminded(after.remindedAt));
  const needs = stillNeeded(after);
  return needs.join() === stillNeeded(before).join() ? notes : [...notes, ...needs];
}

export function stillNeeded({ requirements }: Approval): Note[] {
  return requirements
    .filter(({ votes, approvals }) => votes < approvals)
    .map((each) => {
      const rest = describeRequirement({ ...each, approvals: each.approvals - each.votes });
      return ["yellow", `Still needs ${rest}${requirements.length > 1 ? ` ("${each.rule}")` : ""}`];
    });
}

/** Why a yes from this person would add nothing, or undefined when it would. */
export function whyNotAsked(person: Person, approval: Approval): string | undefined {
  return hasVoted(person, approval)
    ? "You have approved it, and it needs someone else too."
    : whyNotApprover(person, approval);
}

export const BEHIND_ANOTHER: Note = ["dim", "It waits for an earlier call of the same reply"];

/** Calls of one reply run in order, and their ids differ only in the position at the end. */
export function comesBefore(callId: string, other: string): boolean {
  const cut = other.lastIndexOf(".") + 1;
  return (
    callId.startsWith(other.slice(0, cut)) && Number(callId.slice(cut)) < Number(other.slice(cut))
  );
}

function rules({ requirements, status }: Approval): Note[] {
  const isAlone = requirements.length === 1;
  // A guarded change has one for each of its parts, and one vote meets them all.
  const isUnruled = requirements.every(({ rule }) => rule === "default");
  if (isUnruled || (isAlone && requirements[0]?.rule === "edited")) return [];
  return requirements.map((each): Note => {
    const { rule, reason, votes, approvals } = each;
    const isCounted = status === "pending" && (approvals > 1 || !isAlone);
    const progress = isCounted ? ` (${Math.min(votes, approvals)} of ${approvals})` : "";
    const heading = `Rule "${rule}"${reason ? `: ${reason}` : ""}`;
    return [[], `${heading}\n${describeRequirement(each)}${progress}`];
  });
}

function voted(verb: "Approved" | "Denied", { by, channel, reason }: Vote): Note {
  const why = reason ? `: ${excerpt(reason, 2000)}` : "";
  return [verb === "Denied" ? "red" : "green", `${verb} by ${by.name} ${THROUGH[channel]}${why}`];
}

function reminded(at: string): Note {
  return ["dim", `Approvers were reminded at ${clock(at)}`];
}

/** Each command has a row to itself, so that it can be copied. */
export function howToResolve(callId: string): Note {
  const commands = ["happened", "not-happened"].map((word) => `rove resolve ${callId} ${word}`);
  return ["yellow", ["Check what it did, then run one of these:", ...commands].join("\n")];
}
