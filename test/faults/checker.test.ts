import { expect, test } from "vitest";
import { auditKey, hashEntry, signHead } from "../../db/audit/chain.ts";
import { findViolations } from "./checker.ts";
import type { Evidence } from "./evidence.ts";

const LABEL = "mark1x0";
const INPUT = { text: LABEL };

/** Chains entries with Rove's own code, which the checker has to agree with. */
function chain(...given: object[]): Evidence["audit"] {
  const secret = "a secret";
  const key = auditKey(secret);
  let signature = "";
  const entries = given.map((fields, index) => {
    const entry = {
      ...{ seq: index + 1, at: "2027-01-01T00:00:00.000Z", actor: null, channel: "api" },
      ...{ conversationId: "c", callId: "t.1.0", rule: null, details: {}, contentDigest: null },
      ...fields,
    };
    const hash = hashEntry(key, signature, entry);
    signature = signHead(key, { seq: entry.seq, hash });
    return { ...entry, hash };
  });
  return { secret, entries, head: { seq: entries.length, signature } };
}

const cast = (name: string, decision = "approve") => ({
  kind: "vote.cast",
  actor: { name, id: name },
  details: { decision },
});
const STARTED = { kind: "call.started", details: { tool: "desk/two", approvers: ["A", "B"] } };
const FINISHED = { kind: "call.finished" };
const VOTES = [cast("A"), cast("B")];

/** One message in Slack, whose call two people approved. */
function cleanEvidence(): Evidence {
  const events = [
    { type: "message.added", message: { role: "user", text: `Please do ${LABEL}` } },
    { type: "tool.started", input: INPUT },
    { type: "tool.finished", status: "succeeded" },
    { type: "message.added", message: { role: "assistant", text: `Done with ${LABEL} now.` } },
    { type: "turn.finished", reason: "answered" },
  ].map((event, index) => ({ ...event, conversationId: "c", turnId: "t", seq: index + 1 }));
  return {
    messages: [
      {
        ...{ label: LABEL, word: "mark1x", channel: "slack" },
        call: { gate: "two", input: INPUT },
        acknowledged: { turnIds: ["t"] },
      },
    ],
    votes: ["A", "B"].map((voter) => ({
      ...{ label: LABEL, voter, mayDecide: true, decision: "approve" },
      ...{ channel: "api", sentAt: 10, status: 200 },
    })),
    executions: [{ label: LABEL, at: 20, input: INPUT }],
    events,
    readers: [{ conversationId: "c", events: [...events] }],
    posts: [
      { id: "card", text: `Approved\n${LABEL}` },
      { id: "reply", text: `Done with ${LABEL} now.` },
    ],
    audit: chain(...VOTES, STARTED, FINISHED),
    expired: ["mark11x"],
    secrets: ["hunter2"],
    kept: [{ name: "a table", text: LABEL }],
    sent: [{ name: "a prompt", text: "[secret]" }],
    crashes: [],
    unfinished: [],
  };
}

const { assign } = Object;
type Doctoring = [what: string, doctor: (evidence: Evidence) => unknown, found: string];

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
  ],
  "nothing accepted is lost": [
    ["a lost message", (e) => e.events.shift(), "is not stored"],
    ["a lost vote", (e) => assign(e, { audit: chain(cast("A"), STARTED) }), "B's vote"],
    ["a lost Stop", (e) => assign(e.messages[0], { stop: { at: 30 } }), "after it was stopped"],
    ["a false success", (e) => e.executions.pop(), "never ran"],
    ["a lost approval", (e) => assign(e.events[2], { status: "expired" }), "ended as expired"],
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

test("clean evidence has no violation", () => {
  expect(findViolations(cleanEvidence())).toEqual([]);
});

for (const [check, doctorings] of Object.entries(DOCTORINGS)) {
  test.each(doctorings)(`"${check}" fails on %s`, (_, doctor, found) => {
    const evidence = cleanEvidence();
    doctor(evidence);
    expect(findViolations(evidence)).toContainEqual(expect.stringMatching(`^${check}: .*${found}`));
  });
}
