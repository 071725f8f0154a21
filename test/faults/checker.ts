/** Judges a fault run by its evidence alone. It imports nothing of Rove's, so it shares no mistake. */
import { createHmac, hkdfSync } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { countChanges, guardsHold, sleepersWait } from "./checks/changes.ts";
import { countRuns, isOfRun, runsTakeTurns } from "./checks/runs.ts";
import { by, mayHaveCounted, type Story, storiesOf } from "./checks/stories.ts";
import { casesOnlyPretend, countTrials } from "./checks/trials.ts";
import type { Event, Evidence } from "./evidence.ts";

const APPROVERS_NEEDED = { allowed: 0, one: 1, two: 2, forbidden: Number.POSITIVE_INFINITY };

function* onlyAllowed({ executions }: Evidence, stories: Story[]) {
  const planned = new Set(stories.flatMap(({ label, call }) => (call ? label : [])));
  for (const { label } of executions)
    if (!planned.has(label) && !isOfRun(label)) yield `${label} ran unasked`;

  for (const { label, call, votes, stop, executions, events, entries } of stories) {
    if (!call) continue;
    const needed = APPROVERS_NEEDED[call.gate];
    for (const { at, input } of executions) {
      const before = Math.min(at, stop?.at ?? at);
      const approvers = votes
        .filter(({ decision, mayDecide }) => decision === "approve" && mayDecide)
        .filter(({ sentAt, status }) => sentAt <= before && mayHaveCounted(status))
        .map(({ voter }) => voter);
      if (new Set(approvers).size < needed) yield `${label} ran without the approval that it needs`;
      const [given, asked] = input
        ? [input, call.input.change?.input ?? call.input]
        : [events("tool.started")[0]?.input, call.input];
      if (given && !isDeepStrictEqual(given, asked)) yield `${label} ran with other arguments`;
      const denied =
        votes.some(
          ({ decision, status, channel }) =>
            decision === "deny" && status === 200 && channel === "api",
        ) || entries("vote.cast").some(({ details }) => details.decision === "deny");
      if (denied) yield `${label} ran although it was denied`;
      const [start] = entries("call.started");
      if (!start || (start.details.approvers?.length ?? 0) < needed)
        yield `${label} ran with no audit entry that allows it`;
    }
  }
}

function* neverTwice({ posts }: Evidence, stories: Story[]) {
  for (const story of stories) {
    const { label, executions, result, events, entries } = story;
    const counts = {
      ran: executions.length,
      "was claimed": entries("call.started").length,
      "was stored": story.copies.length,
      "was given a turn": new Set(story.acknowledged?.turnIds).size,
      "was answered": events("message.added").length - story.copies.length,
      "was answered in Slack": story.replies.length,
      "had its card posted": story.cards.length,
      finished: events("turn.finished").length,
    };
    for (const [what, count] of Object.entries(counts))
      if (count > 1) yield `${label} ${what} ${count} times`;
    // Whoever is told that it did not run will run it again.
    const admits =
      !result ||
      result.status === "succeeded" ||
      result.status === "unknown" ||
      (result.status === "cancelled" && result.output?.includes("may have done"));
    if (executions.length > 0 && !admits)
      yield `${label} ran, and was reported as ${result.status}`;
  }
  for (const [id, copies] of Map.groupBy(posts, ({ id }) => id))
    if (copies.length > 1) yield `post ${id} was made ${copies.length} times`;
}

function* nothingLost({ events, readers }: Evidence, stories: Story[]) {
  const latest = new Map<string, Event>();
  for (const story of stories) {
    const { label, word, acknowledged, copies, ending, result, entries, stop } = story;
    if (!acknowledged) continue;
    const [stored] = copies;
    if (!stored || acknowledged.turnIds.some((id) => id !== stored.turnId)) {
      yield `${label} was acknowledged and is not stored`;
      continue;
    }
    if (stored.seq < (latest.get(word)?.seq ?? 0)) yield `${label} was stored out of order`;
    latest.set(word, stored);

    for (const { voter, decision, status, channel } of story.votes) {
      const recorded = [
        ...entries("vote.cast"),
        ...(channel === "slack" ? entries("vote.refused") : []),
      ].some(({ actor, details }) => actor?.name === voter && details.decision === decision);
      if (status === 200 && !recorded) yield `${voter}'s vote on ${label} is not in the audit log`;
    }
    if (result?.status === "succeeded" && story.executions.length === 0)
      yield `${label} was reported as done and never ran`;
    if (!ending) continue;
    if (stop?.at && ending.reason !== "cancelled") yield `${label} went on after it was stopped`;
    if (ending.reason !== "answered") {
      const isExplained = ending.reason === "cancelled" ? stop : story.modelFailed;
      if (!isExplained) yield `${label} ended as ${ending.reason} for no cause: ${ending.error}`;
      continue;
    }
    if (story.events("message.added").at(-1)?.message?.text !== `Done with ${label} now.`)
      yield `the answer to ${label} is missing or garbled`;
    if (story.channel === "slack" && story.replies.length === 0)
      yield `the answer to ${label} never reached Slack`;
    if (story.call && (!result || entries("call.finished").length === 0))
      yield `the call of ${label} has no recorded result`;
    const isDenied =
      story.call?.gate === "forbidden" ||
      story.votes.some(({ decision }) => decision === "deny") ||
      story.revocations?.some(mayHaveCounted);
    if (!isDenied && ["denied", "expired", "stale", "cancelled"].includes(result?.status ?? ""))
      yield `${label} was allowed and ended as ${result?.status}`;
  }

  const eventsIn = by(events, ({ conversationId }) => conversationId);
  const outline = (list: Pick<Event, "seq" | "type">[]) => list.map(({ seq, type }) => [seq, type]);
  for (const { conversationId, events: read } of readers) {
    const stored = eventsIn(conversationId).toSorted((a, b) => a.seq - b.seq);
    // A late result may follow the end of the last turn, when the reader has left.
    const due = stored.findLastIndex(({ type }) => type === "turn.finished") + 1;
    if (!isDeepStrictEqual(outline(read), outline(stored.slice(0, Math.max(due, read.length)))))
      yield `the reader of ${conversationId} missed or repeated an event`;
  }
}

function* expiredIsGone({ expired, kept }: Evidence) {
  for (const { name, text } of kept) {
    const words = new Set(text.match(/mark\d+x/g));
    for (const word of expired) if (words.has(word)) yield `${word} expired and is in ${name}`;
  }
}

function* noSecretLeaves({ secrets, kept, sent }: Evidence) {
  for (const { name, text } of [...kept, ...sent])
    for (const [index, secret] of secrets.entries())
      if (text.includes(secret)) yield `secret ${index} is in ${name}`;
}

function* chainHolds({ audit: { secret, entries, head } }: Evidence) {
  const key = Buffer.from(hkdfSync("sha256", secret, "rove", "audit", 32));
  const sorted = (_: string, value: unknown) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  const mac = (...parts: unknown[]) =>
    createHmac("sha256", key).update(JSON.stringify(parts, sorted)).digest("hex");

  let signature = "";
  for (const [index, entry] of entries.entries()) {
    const { seq, at, kind, actor, channel, conversationId, callId, rule, details } = entry;
    const fields = [seq, at, kind, actor, channel, conversationId, callId, rule, details];
    if (seq !== index + 1 || entry.hash !== mac("entry", signature, ...fields, entry.contentDigest))
      return yield `the audit chain breaks at entry ${index + 1}`;
    signature = mac("head", seq, entry.hash);
  }
  if (signature !== head.signature) yield "the audit chain does not reach its head";
}

function* allFinishes({ crashes, unfinished }: Evidence, stories: Story[]) {
  for (const { label, ending } of stories) if (!ending) yield `${label} never finished`;
  yield* unfinished;
  yield* crashes;
}

const CHECKS = {
  "nothing runs unless it was allowed": onlyAllowed,
  "nothing runs twice": neverTwice,
  "nothing accepted is lost": nothingLost,
  "expired means gone": expiredIsGone,
  "no secret leaves": noSecretLeaves,
  "a sleeping call keeps to its time": sleepersWait,
  "a guard undoes what failed, once": guardsHold,
  "runs begin once, and take turns": runsTakeTurns,
  "a test case runs no tool": casesOnlyPretend,
  "the audit chain verifies": chainHolds,
  "everything finishes": allFinishes,
};

export function findViolations(evidence: Evidence): string[] {
  const stories = storiesOf(evidence);
  return Object.entries(CHECKS).flatMap(([name, check]) =>
    [...check(evidence, stories)].map((violation) => `${name}: ${violation}`),
  );
}

/** How much there was to judge. A run in which one of these is 0 has proved nothing about it. */
export function countWork(evidence: Evidence) {
  const stories = storiesOf(evidence);
  const count = (matches: (story: Story) => unknown) => stories.filter(matches).length;
  const ran = (gate: string) => count((each) => each.call?.gate === gate && each.executions[0]);
  const keptIn = (name: string) => evidence.kept.find((place) => place.name === name)?.text ?? "";
  const inTemporal = new Set(keptIn("Temporal's files").match(/(?<=turn-)[\da-f-]{36}/g));
  return {
    turns: count(({ ending }) => ending),
    "turns in Slack": count(({ replies }) => replies[0]),
    "turns stopped": count(({ ending }) => ending?.reason === "cancelled"),
    executions: evidence.executions.length,
    "executions by rule": ran("allowed"),
    "executions with one approval": ran("one"),
    "executions with two approvals": ran("two"),
    "executions over MCP": evidence.executions.filter(({ input }) => input).length,
    "calls denied": count(({ result }) => result?.status === "denied"),
    "unknown outcomes": count(({ events }) =>
      events("tool.finished").some(({ status }) => status === "unknown"),
    ),
    "outputs masked": count(({ result }) => result?.output?.includes("[secret]")),
    "votes acknowledged": evidence.votes.filter(({ status }) => status === 200).length,
    "Slack cards": count(({ cards }) => cards[0]),
    "events read": evidence.readers.flatMap(({ events }) => events).length,
    "conversations expired": evidence.expired.length,
    "unexpired conversations found in the tables": new Set(
      keptIn("table events").match(/mark\d+x/g),
    ).size,
    "turns found in Temporal's files": count(({ copies }) => inTemporal.has(copies[0]?.turnId)),
    ...countChanges(stories),
    ...countRuns(evidence),
    ...countTrials(evidence),
    "audit entries": evidence.audit.entries.length,
  };
}
