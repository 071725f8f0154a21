/** The rules for schedules and triggers. A run is known by its prompt, whatever the history says. */
import type { Evidence, Schedule } from "../evidence.ts";
import { by, mayHaveCounted } from "./stories.ts";

export const isOfRun = (label: string) => /^(alert|round)\d+$/.test(label);

/** Each conversation that began with the schedule's prompt, in order, with all that anyone saw of it. */
function runsOf({ prompt }: Schedule, { events, executions, runs }: Evidence) {
  const idOf = ({ conversationId }: { conversationId?: string }) => conversationId;
  const [eventsIn, executionsIn, rowsOf] = [by(events, idOf), by(executions, idOf), by(runs, idOf)];
  return events
    .filter(({ message }) => message?.role === "user" && message.text.startsWith(prompt))
    .toSorted((a, b) => a.position - b.position)
    .map(({ conversationId: id, position }) => {
      const own = eventsIn(id).toSorted((a, b) => a.seq - b.seq);
      return {
        ...{ id, position, row: rowsOf(id)[0], executions: executionsIn(id) },
        answer: own.findLast(({ message }) => message?.role === "assistant")?.message.text ?? "",
        result: own.findLast(({ type }) => type === "tool.finished" || type === "tool.resolved"),
        ending: own.find(({ type }) => type === "turn.finished"),
      };
    });
}

type Runs = ReturnType<typeof runsOf>;

function* eachIsWhole({ postsInSlack }: Schedule, runs: Runs, { posts }: Evidence) {
  for (const [index, { id, position, row, executions, answer, result, ending }] of runs.entries()) {
    const before = runs[index - 1];
    const { position: endedAs = Number.POSITIVE_INFINITY, at: endedAt } = before?.ending ?? {};
    if (before && (position < endedAs || executions.some(({ at }) => at < endedAt)))
      yield `run ${id} overlaps the one before it`;
    if (!row) yield `run ${id} is not in the history`;
    if (executions.length > 1) yield `the call of run ${id} ran ${executions.length} times`;
    if (result?.status !== "unknown" && (result?.status === "succeeded") !== executions.length > 0)
      yield `the call of run ${id} is wrongly reported as ${result?.status}`;
    if (ending?.reason !== "answered") yield `run ${id} came to no answer: ${ending?.error}`;
    const copies = posts.filter(({ text }) => text.includes(answer)).length;
    if (answer && copies !== Number(postsInSlack)) yield `run ${id} was posted ${copies} times`;
  }
}

function* alertsRunOnce({ alerts }: Schedule, runs: Runs) {
  for (const [label, deliveries] of Map.groupBy(alerts, ({ label }) => label)) {
    const { length } = runs.filter(({ answer }) => answer === `Done with ${label} now.`);
    const isAcknowledged = deliveries.some(({ status }) => status === 200 || status === 202);
    if (length > 1 || (isAcknowledged && length === 0)) yield `${label} had ${length} runs`;
    if (!deliveries.every(({ status }) => mayHaveCounted(status))) yield `${label} was refused`;
  }
}

function* eachHasCause({ id, alerts, presses }: Schedule, runs: Runs, { audit }: Evidence) {
  const causedBy = (cause: string) => runs.filter(({ row }) => row?.cause === cause);
  if (causedBy("alert").length > new Set(alerts.map(({ label }) => label)).size)
    yield `${id} had more runs than alerts`;

  const byHand = causedBy("person");
  for (const { conversationId } of presses)
    if (conversationId && !byHand.some(({ id }) => id === conversationId))
      yield `run ${conversationId} was acknowledged and is not stored`;
  if (byHand.length > presses.filter(({ status }) => mayHaveCounted(status)).length)
    yield `${id} was run by hand more often than anyone asked`;
  const audited = audit.entries.filter(
    ({ details }) => details.id === id && details.change === "ran the schedule",
  );
  if (audited.length !== byHand.length)
    yield `${id} was run by hand ${byHand.length} times, and audited ${audited.length}`;

  const timed = causedBy("time");
  for (const [index, { id, row, executions }] of timed.entries()) {
    if (Math.min(row.startedAt, ...executions.map(({ at }) => at)) < row.plannedAt)
      yield `run ${id} began before its time`;
    if (row.plannedAt <= timed[index - 1]?.row.plannedAt) yield `run ${id} repeats a time`;
  }
}

export function* runsTakeTurns(evidence: Evidence) {
  const known = new Set<string>();
  for (const schedule of evidence.schedules) {
    const runs = runsOf(schedule, evidence);
    for (const { id } of runs) known.add(id);
    for (const check of [eachIsWhole, alertsRunOnce, eachHasCause])
      yield* check(schedule, runs, evidence);
  }
  for (const { label, conversationId } of evidence.executions)
    if (isOfRun(label) && !known.has(conversationId)) yield `${label} ran outside any run`;
}

export function countRuns({ schedules, runs }: Evidence) {
  const causedBy = (cause: string) => runs.filter((run) => run.cause === cause).length;
  const alerts = schedules.flatMap(({ alerts }) => alerts);
  return {
    "runs on time": causedBy("time"),
    "runs by hand": causedBy("person"),
    "runs for alerts": causedBy("alert"),
    "alerts known as repeats": alerts.filter(({ status }) => status === 200).length,
  };
}
