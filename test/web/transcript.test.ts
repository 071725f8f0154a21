import * as fc from "fast-check";
import { expect, test } from "vitest";
import { EMPTY_TRANSCRIPT, fold, fromPage, withEarlier } from "../../web/chat/transcript.ts";

const usage = { inputTokens: 1, outputTokens: 2 };
const tool = "run_command";

const pieces = fc.array(fc.string({ unit: "binary", minLength: 1, maxLength: 4 }), {
  maxLength: 4,
});
const call = fc.record({
  path: fc.constantFrom("succeeded", "denied", "invalid", "unknown", "resolved"),
  output: pieces,
});
const step = fc.record({
  text: pieces,
  reasoning: pieces,
  calls: fc.array(call, { maxLength: 2 }),
});
const plans = fc.array(
  fc.record({ message: fc.string(), steps: fc.array(step, { maxLength: 3 }) }),
  {
    maxLength: 4,
  },
);

function deltas(base, texts) {
  return texts.map((text, index) => ({
    ...base,
    text,
    offset: texts.slice(0, index).join("").length,
  }));
}

/** The events that a server sends for these turns, and the turns that a reader should then see. */
function play(plan, { queued = false } = {}) {
  const events = [];
  let seq = 0;
  const store = (event) => events.push({ ...event, seq: ++seq, at: "2030-01-01T00:00:00.000Z" });
  const ask = ({ message }, index) =>
    store({ type: "message.added", turnId: `t${index}`, message: { role: "user", text: message } });
  if (queued) plan.forEach(ask);

  const turns = plan.map((turn, index) => {
    const turnId = `t${index}`;
    const parts = [];
    if (!queued) ask(turn, index);
    for (const { text, reasoning, calls } of turn.steps) {
      const reply = { text: text.join(""), reasoning: reasoning.join("") };
      events.push(...deltas({ type: "reasoning.delta", turnId }, reasoning));
      events.push(...deltas({ type: "text.delta", turnId }, text));
      store({ type: "message.added", turnId, message: { role: "assistant", ...reply } });
      parts.push({ kind: "reply", ...reply });

      for (const { path, output: chunks } of calls) {
        const callId = `${turnId}.${parts.length}`;
        const base = { turnId, callId, tool, input: { command: callId } };
        const output = chunks.join("");
        const approval = { ...base, status: path === "denied" ? "denied" : "approved" };
        if (path !== "invalid") {
          store({ type: "approval.changed", turnId, approval: { ...base, status: "pending" } });
          store({ type: "approval.changed", turnId, approval });
        }
        if (path !== "invalid" && path !== "denied") {
          store({ type: "tool.started", ...base });
          events.push(...deltas({ type: "tool.output", turnId, callId }, chunks));
        }
        const status = { invalid: "failed", resolved: "succeeded" }[path] ?? path;
        if (path === "resolved") {
          store({ type: "tool.finished", ...base, status: "unknown", output: "Outcome unknown" });
          store({ type: "tool.resolved", turnId, callId, tool, status, output });
        } else {
          store({ type: "tool.finished", ...base, status, output });
        }
        const shown = { kind: "call", id: callId, tool, input: base.input, status, output };
        parts.push(path === "invalid" ? shown : { ...shown, approval });
      }
    }
    store({ type: "turn.finished", turnId, reason: "answered", usage });
    const partial = { kind: "reply", text: "", reasoning: "" };
    const finish = { reason: "answered", usage };
    const { seq } = events.find((event) => event.turnId === turnId);
    return { id: turnId, seq, message: turn.message, parts, partial, finish };
  });
  return { events, turns };
}

const turnsOf = (transcript) => [...transcript.turns.values()];

test("events fold into their turns, even when messages were sent during an earlier turn", async () => {
  await fc.assert(
    fc.property(plans, fc.boolean(), (plan, queued) => {
      const { events, turns } = play(plan, { queued });
      expect(turnsOf(fold(EMPTY_TRANSCRIPT, events))).toEqual(turns);
    }),
  );
});

test("lost deltas, repeated stored events and batching do not change the result", async () => {
  await fc.assert(
    fc.property(plans, fc.array(fc.nat(3), { minLength: 1 }), (plan, dice) => {
      const { events, turns } = play(plan);
      const stored = events.filter((event) => event.seq);
      let transcript = EMPTY_TRANSCRIPT;
      for (const [index, event] of events.entries()) {
        const roll = dice[index % dice.length];
        if (roll === 0 && !event.seq) continue;
        const repeats = roll === 1 ? stored.slice(0, transcript.lastSeq) : [];
        transcript = fold(transcript, [...repeats, event]);
      }
      expect(turnsOf(transcript)).toEqual(turns);
    }),
  );
});

test("text that is arriving never has a gap or a repeat, whatever pieces come", async () => {
  const whole = "abcdefghijklmnopqrstuvwxyz";
  const piece = fc.tuple(fc.nat(12), fc.integer({ min: 1, max: 8 }));
  const [asked] = play([{ message: "Go", steps: [] }]).events;
  await fc.assert(
    fc.property(fc.array(piece), (cuts) => {
      let transcript = fold(EMPTY_TRANSCRIPT, [asked]);
      for (const [offset, length] of cuts) {
        const before = turnsOf(transcript)[0].partial.text.length;
        const text = whole.slice(offset, offset + length);
        transcript = fold(transcript, [{ type: "text.delta", turnId: "t0", text, offset }]);
        const reach = offset > before ? before : Math.max(before, offset + length);
        expect(turnsOf(transcript)[0].partial.text).toBe(whole.slice(0, offset ? reach : length));
      }
    }),
  );
});

test("a reply's calls are shown in the model's order, whichever is heard of first", async () => {
  const ids = ["t0.1.0", "t0.1.1", "t0.1.2", "t0.1.10"];
  await fc.assert(
    fc.property(fc.shuffledSubarray(ids, { minLength: ids.length }), (heard) => {
      const events = ["t0.0.3", ...heard].map((callId, index) => ({
        ...{ type: "tool.started", turnId: "t0", seq: index + 2 },
        ...{ callId, tool, input: {} },
      }));
      const opened = { type: "turn.resumed", turnId: "t0", seq: 1 };
      const [{ parts }] = turnsOf(fold(EMPTY_TRANSCRIPT, [opened, ...events]));
      expect(parts.map(({ id }) => id)).toEqual(["t0.0.3", ...ids]);
    }),
  );
});

test("a reset discards the reply and reasoning so far", () => {
  const [asked] = play([{ message: "Go", steps: [] }]).events;
  const [turn] = turnsOf(
    fold(EMPTY_TRANSCRIPT, [
      asked,
      { type: "reasoning.delta", turnId: "t0", text: "hmm", offset: 0 },
      { type: "text.delta", turnId: "t0", text: "alpha", offset: 0 },
      { type: "text.reset", turnId: "t0", text: "", offset: 0 },
    ]),
  );
  expect(turn.partial).toEqual({ kind: "reply", text: "", reasoning: "" });
});

test("deltas that arrive after what superseded them change nothing", async () => {
  await fc.assert(
    fc.property(plans, (plan) => {
      const { events, turns } = play(plan);
      const late = events.filter((event) => !event.seq);
      expect(turnsOf(fold(EMPTY_TRANSCRIPT, [...events, ...late]))).toEqual(turns);
    }),
  );
});

test("an event leaves the earlier transcript and every other turn untouched", async () => {
  await fc.assert(
    fc.property(plans, (plan) => {
      let transcript = EMPTY_TRANSCRIPT;
      for (const event of play(plan).events) {
        const snapshot = JSON.stringify(turnsOf(transcript));
        const next = fold(transcript, [event]);
        expect(JSON.stringify(turnsOf(transcript))).toBe(snapshot);
        for (const [id, turn] of transcript.turns) {
          if (id !== event.turnId) expect(next.turns.get(id)).toBe(turn);
        }
        transcript = next;
      }
    }),
    { numRuns: 50 },
  );
});

test("a late event of a turn that is not loaded shows only once an earlier page brings the turn", () => {
  const steps = [{ text: [], reasoning: [], calls: [{ path: "unknown", output: [] }] }];
  const { events } = play([
    { message: "Old", steps },
    { message: "New", steps: [] },
  ]);
  const lastSeq = events.at(-1).seq;
  const page = (id) => ({ items: events.filter(({ turnId }) => turnId === id), lastSeq });
  const late = { type: "tool.resolved", turnId: "t0", callId: "t0.1", tool, seq: lastSeq + 1 };
  const newest = fold(fromPage(page("t1")), [{ ...late, status: "succeeded", output: "Late" }]);
  expect(turnsOf(newest)).toMatchObject([{ message: "New" }]);
  expect(turnsOf(withEarlier(newest, page("t0")))).toMatchObject([
    { message: "Old", parts: [{}, { status: "succeeded", output: "Late" }] },
    { message: "New" },
  ]);
});
