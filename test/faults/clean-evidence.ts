/** Small runs in which nothing went wrong, for the checker's tests to doctor. */
import { auditKey, hashEntry, signHead } from "../../db/audit/chain.ts";
import type { Evidence } from "./evidence.ts";

const LABEL = "mark1x0";
const INPUT = { text: LABEL };

/** Chains entries with Rove's own code, which the checker has to agree with. */
export function chain(...given: object[]): Evidence["audit"] {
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

export const cast = (name: string, decision = "approve") => ({
  kind: "vote.cast",
  actor: { name, id: name },
  details: { decision },
});
export const STARTED = {
  kind: "call.started",
  details: { tool: "desk/two", approvers: ["A", "B"] },
};
const FINISHED = { kind: "call.finished" };
export const VOTES = [cast("A"), cast("B")];

/** One message in Slack, whose call two people approved. */
export function cleanEvidence(): Evidence {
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
    ...{ schedules: [], runs: [], trials: [] },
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

const ERRAND = { callId: "e.1.0" };
export const REVOKED = { kind: "call.revoked", ...ERRAND };

/** The same call, approved for the time 15 and run in an errand. */
export function slept(): Evidence {
  const evidence = cleanEvidence();
  assign(evidence.votes[0], { runAt: 15 });
  const [asked, started, finished, ...rest] = evidence.events;
  const inErrand = [{ ...started, type: "tool.sleeping" }, started, finished, rest[1]];
  const events = [
    ...[asked, { ...finished, status: "deferred" }, ...rest],
    ...inErrand.map((event) => ({ ...event, turnId: "e" })),
  ].map((event, index) => ({ ...event, seq: index + 1 }));
  const audit = chain(...VOTES, FINISHED, { ...STARTED, ...ERRAND }, { ...FINISHED, ...ERRAND });
  return { ...evidence, events, readers: [], audit };
}

/** The same, revoked in time. */
export function revoked(): Evidence {
  const evidence = slept();
  evidence.messages[0].revocations = [0, 200];
  evidence.events.splice(5, 2, { ...evidence.events[6], status: "cancelled" });
  return { ...evidence, executions: [], audit: chain(...VOTES, FINISHED, REVOKED) };
}

const ended = (status: string) => ({
  ...{ ...FINISHED, details: { status } },
  at: new Date(25).toISOString(),
});
export const UNDO = {
  kind: "call.started",
  callId: "u.1.0",
  details: { part: "undo", guardId: "g" },
};
export const changeThat = (status: string, ...more: object[]) => ({
  audit: chain(...VOTES, STARTED, ended(status), ...more),
});

/** The same call as a guarded change, which was checked and undone. */
export function undone(): Evidence {
  const evidence = cleanEvidence();
  evidence.messages[0].guard = { checkFails: true, periodMs: 10 };
  evidence.executions.push(
    { label: LABEL, part: "check", at: 30 },
    { label: LABEL, part: "undo", at: 40 },
  );
  evidence.events.push({
    ...{ conversationId: "c", turnId: "g", seq: 6, type: "guard.changed" },
    guard: { id: "g", callId: "t.1.0", status: "undone" },
  });
  return { ...evidence, ...changeThat("succeeded", UNDO) };
}

/** The same, with an unknown outcome that a person said had happened. */
export function undoneOnAnswer(): Evidence {
  const evidence = undone();
  evidence.messages[0].answers = [{ happened: true, sentAt: 25 }];
  evidence.events[2].status = "unknown";
  return { ...evidence, ...changeThat("unknown", UNDO) };
}

export function kept(): Evidence {
  const evidence = undone();
  evidence.messages[0].guard.checkFails = false;
  evidence.executions.pop();
  evidence.events[5].guard.status = "kept";
  return { ...evidence, ...changeThat("succeeded") };
}

/** Four runs of one schedule, in the conversations r0 to r3: for an alert, by hand, and twice on time. */
export function scheduled(): Evidence {
  const evidence = cleanEvidence();
  const labels = ["alert1", "round2", "round3", "round4"];
  const runs = ["alert", "person", "time", "time"].map((cause, index) => ({
    ...{ conversationId: `r${index}`, cause },
    ...{ plannedAt: 100 * index, startedAt: 100 * index },
  }));
  const events = runs.flatMap(({ conversationId, startedAt }, index) =>
    [
      { type: "message.added", message: { role: "user", text: "Look round" } },
      { type: "tool.finished", status: "succeeded" },
      {
        type: "message.added",
        message: { role: "assistant", text: `Done with ${labels[index]} now.` },
      },
      { type: "turn.finished", reason: "answered" },
    ].map((event, seq) => ({
      ...{ ...event, conversationId, turnId: conversationId, seq },
      ...{ position: startedAt + seq, at: startedAt + 10 * seq },
    })),
  );
  const schedule = {
    ...{ id: "s", prompt: "Look round", postsInSlack: true },
    alerts: [0, 202, 200].map((status) => ({ label: "alert1", status })),
    presses: [{ status: 200, conversationId: "r1" }, { status: 409 }],
  };
  return {
    ...{ ...evidence, messages: [], votes: [], readers: [], schedules: [schedule], runs, events },
    executions: runs.map(({ conversationId, startedAt }, index) => ({
      ...{ label: labels[index], conversationId, at: startedAt + 5 },
    })),
    posts: labels.map((label) => ({ id: label, text: `Pager\nDone with ${label} now.` })),
    audit: chain({ kind: "schedule.changed", details: { id: "s", change: "ran the schedule" } }),
  };
}

export const COUNTS = "Rove ran 1 test cases: 1 worse";

export function tried(): Evidence {
  const [earned, shown] = [{ case1: "worse" }, { case1: "worse" }];
  const trial = { title: "skill", earned, shown, tried: ["case1"], pulls: [COUNTS] };
  return { ...cleanEvidence(), trials: [trial] };
}
