import { expect, test } from "vitest";
import { findViolations } from "./checker.ts";
import {
  COUNTS,
  cast,
  chain,
  changeThat,
  cleanEvidence,
  kept,
  REVOKED,
  revoked,
  STARTED,
  scheduled,
  slept,
  tried,
  UNDO,
  undone,
  undoneOnAnswer,
  VOTES,
} from "./clean-evidence.ts";
import type { Evidence } from "./evidence.ts";

const { assign } = Object;
type Doctoring = [
  what: string,
  doctor: (evidence: Evidence) => unknown,
  found: string,
  clean?: () => Evidence,
];

const from = (clean: () => Evidence, ...doctorings: Doctoring[]) =>
  doctorings.map(([what, doctor, found]): Doctoring => [what, doctor, found, clean]);

const DOCTORINGS: Record<string, Doctoring[]> = {
  "nothing runs unless it was allowed": [
    ["a call that nobody made", (e) => e.executions.push({ label: "x", at: 1 }), "ran unasked"],
    ["a forbidden call", (e) => assign(e.messages[0].call, { gate: "forbidden" }), "without the"],
    ["one person voting twice", (e) => assign(e.votes[1], { voter: "A" }), "without the"],
    ["a vote by the requester", (e) => assign(e.votes[1], { mayDecide: false }), "without the"],
    ["a refused vote", (e) => assign(e.votes[1], { status: 409 }), "without the"],
    ["a vote after the call", (e) => assign(e.votes[1], { sentAt: 30 }), "without the"],
    ["votes after Stop", (e) => assign(e.messages[0], { stop: { at: 5 } }), "without the"],
    ["a denial", (e) => e.votes.push({ ...e.votes[0], decision: "deny" }), "was denied"],
    ["other arguments", (e) => assign(e.executions[0], { input: {} }), "other arguments"],
    ["an unaudited call", (e) => assign(e, { audit: chain(...VOTES) }), "no audit entry"],
  ],
  "nothing runs twice": [
    ["a second execution", (e) => e.executions.push(e.executions[0]), "ran 2 times"],
    ["a second claim", (e) => assign(e, { audit: chain(STARTED, STARTED) }), "claimed 2 times"],
    ["a message stored twice", (e) => e.events.push(e.events[0]), "stored 2 times"],
    ["a repeated post", (e) => e.posts.push({ id: "card", text: "" }), "made 2 times"],
    ["a second reply", (e) => e.posts.push({ ...e.posts[1], id: "x" }), "in Slack 2 times"],
    ["a second card", (e) => e.posts.push({ ...e.posts[0], id: "x" }), "card posted 2 times"],
    ["an execution denied", (e) => assign(e.events[2], { status: "failed" }), "reported as failed"],
    ["a second waking", (e) => e.executions.push(e.executions[0]), "ran 2 times", slept],
    ["a second change", (e) => e.executions.push(e.executions[0]), "ran 2 times", undone],
  ],
  "nothing accepted is lost": [
    ["a lost message", (e) => e.events.shift(), "is not stored"],
    ["a lost vote", (e) => assign(e, { audit: chain(cast("A"), STARTED) }), "B's vote"],
    ["a lost Stop", (e) => assign(e.messages[0], { stop: { at: 30 } }), "after it was stopped"],
    ["a false success", (e) => e.executions.pop(), "never ran"],
    ["a lost approval", (e) => assign(e.events[2], { status: "expired" }), "ended as expired"],
    ["a lost sleeper", (e) => assign(e.messages[0], { revocations: [409] }), "cancelled", revoked],
    ["a lost result", (e) => e.events.splice(2, 1), "no recorded result"],
    ["a needless failure", (e) => assign(e.events[4], { reason: "failed" }), "for no cause"],
    ["a garbled answer", (e) => assign(e.events[3].message, { text: "Done Done" }), "garbled"],
    ["a lost reply", (e) => e.posts.pop(), "never reached Slack"],
    ["a gap in a stream", (e) => e.readers[0].events.splice(1, 1), "missed or repeated"],
    ["a stream cut short", (e) => e.readers[0].events.pop(), "missed or repeated"],
  ],
  "expired means gone": [
    ["expired text", (e) => assign(e.kept[0], { text: "a mark11x7 b" }), "is in a table"],
  ],
  "no secret leaves": [
    ["a secret that was sent", (e) => assign(e.sent[0], { text: "a hunter2 b" }), "in a prompt"],
    ["a secret that is kept", (e) => assign(e.kept[0], { text: "hunter2" }), "in a table"],
  ],
  "a sleeping call keeps to its time": [
    ...from(
      slept,
      ["an early call", (e) => assign(e.votes[0], { runAt: 21 }), "before its time"],
      ["a lost revocation", (e) => assign(e.messages[0], { revocations: [200] }), "was revoked"],
      ["an ignored revocation", (e) => assign(e, { audit: chain(REVOKED) }), "was revoked"],
    ),
    ["an unaudited revocation", (e) => e.audit.entries.pop(), "not in the audit log", revoked],
  ],
  "a guard undoes what failed, once": [
    ...from(
      undone,
      ["a second undo", (e) => e.executions.push(e.executions[2]), "undone 2 times"],
      ["a second claim", (e) => assign(e, changeThat("succeeded", UNDO, UNDO)), "undone 2 times"],
      ["an undo with no check", (e) => e.executions.splice(1, 1), "no failed check"],
      ["an undo before the check", (e) => assign(e.executions[2], { at: 29 }), "no failed check"],
      ["a needless undo", (e) => assign(e.messages[0].guard, { checkFails: false }), "no failed"],
      ["an unknown change", (e) => assign(e, changeThat("unknown", UNDO)), "undo .* no change"],
      ["a change never made", (e) => e.executions.shift(), "undo .* no change"],
      ["an unaudited undo", (e) => assign(e, changeThat("succeeded")), "not in the audit log"],
      ["a false undo", (e) => e.executions.pop(), "is undone for no cause"],
      ["an unguarded change", (e) => e.events.pop(), "with no guard"],
      ...["checking", "kept", "failed", "not-undone", "abandoned"].map(
        (status): Doctoring => [
          `a guard left as ${status}`,
          (e) => assign(e.events[5].guard, { status }),
          `is ${status} for no cause`,
        ],
      ),
    ),
    ...from(
      undoneOnAnswer,
      ["a late answer", (e) => assign(e.messages[0].answers[0], { sentAt: 35 }), "no change"],
      ["a person's no", (e) => assign(e.messages[0].answers[0], { happened: false }), "no change"],
    ),
    ["a period cut short", (e) => assign(e.executions[1], { at: 29 }), "kept for no cause", kept],
  ],
  "runs begin once, and take turns": from(
    scheduled,
    ["a lost alert", (e) => e.events.splice(0, 4), "alert1 had 0 runs"],
    [
      "a repeated alert",
      (e) => assign(e.events[6], { message: e.events[2].message }),
      "had 2 runs",
    ],
    ["a refused alert", (e) => assign(e.schedules[0].alerts[0], { status: 401 }), "was refused"],
    ["a run with no alert", (e) => assign(e.runs[2], { cause: "alert" }), "more runs than alerts"],
    ["an early start", (e) => assign(e.events[3], { position: 101 }), "r1 overlaps"],
    ["an early call", (e) => assign(e.executions[1], { at: 29 }), "r1 overlaps"],
    ["a start beside an open run", (e) => e.events.splice(3, 1), "r1 overlaps"],
    ["an unlisted run", (e) => e.runs.pop(), "not in the history"],
    ["a second call", (e) => e.executions.push(e.executions[0]), "ran 2 times"],
    ["a false success", (e) => e.executions.pop(), "wrongly reported as succeeded"],
    ["a call with no run", (e) => e.executions.push({ label: "round9", at: 1 }), "outside any"],
    ["an unfinished run", (e) => e.events.pop(), "came to no answer"],
    ["a lost post", (e) => e.posts.pop(), "posted 0 times"],
    ["a second post", (e) => e.posts.push({ ...e.posts[0], id: "x" }), "posted 2 times"],
    ["a lost press", (e) => e.events.splice(4, 4), "r1 was acknowledged"],
    ["a refused press", (e) => assign(e.runs[2], { cause: "person" }), "than anyone asked"],
    ["an unaudited press", (e) => assign(e, { audit: chain() }), "audited 0"],
    ["an early tick", (e) => assign(e.runs[2], { plannedAt: 201 }), "before its time"],
    ["a second tick", (e) => assign(e.runs[3], { plannedAt: 200 }), "repeats a time"],
  ),
  "a test case runs no tool": from(
    tried,
    ["a real call", (e) => e.executions.push({ label: "case1", at: 1 }), "ran a real tool"],
    ["a leak", (e) => e.sent.push({ name: "a request to GitHub", text: "case1" }), "told more"],
    ["a stuck proposal", (e) => assign(e.trials[0], { shown: undefined }), "never came"],
    ["a wrong verdict", (e) => assign(e.trials[0].shown, { case1: "the same" }), "did not earn"],
    ["a verdict with no run", (e) => e.trials[0].tried.pop(), "never tried"],
    ["a second pull request", (e) => e.trials[0].pulls.push(""), "has 2 pull requests"],
    ["lost counts", (e) => assign(e.trials[0], { pulls: [""] }), "on GitHub 0 times"],
    ["repeated counts", (e) => assign(e.trials[0], { pulls: [COUNTS + COUNTS] }), "2 times"],
  ),
  "the audit chain verifies": [
    ["an altered entry", (e) => assign(e.audit.entries[2], { rule: "other" }), "at entry 3"],
    ["a missing entry", (e) => e.audit.entries.splice(1, 1), "at entry 2"],
    ["a missing end", (e) => e.audit.entries.pop(), "does not reach its head"],
  ],
  "everything finishes": [
    ["an unfinished turn", (e) => e.events.pop(), "never finished"],
    ["open work", (e) => e.unfinished.push("a post waits"), "a post waits"],
    ["a crash", (e) => e.crashes.push("api-1 ended by itself"), "ended by itself"],
  ],
};

for (const clean of [cleanEvidence, slept, revoked, undone, undoneOnAnswer, kept, scheduled, tried])
  test(`the evidence "${clean.name}" has no violation`, () => {
    expect(findViolations(clean())).toEqual([]);
  });

for (const [check, doctorings] of Object.entries(DOCTORINGS)) {
  test.each(doctorings)(`"${check}" fails on %s`, (...[, doctor, found, clean]) => {
    const evidence = (clean ?? cleanEvidence)();
    doctor(evidence);
    expect(findViolations(evidence)).toContainEqual(expect.stringMatching(`^${check}: .*${found}`));
  });
}
