/** The rules for calls that sleep and changes that are guarded, beyond those for any call. */
import type { Evidence } from "../evidence.ts";
import { mayHaveCounted, type Story } from "./stories.ts";

export function* sleepersWait(_: Evidence, stories: Story[]) {
  for (const { label, votes, revocations = [], executions, entries } of stories) {
    const times = votes.flatMap(({ runAt, status }) => (mayHaveCounted(status) && runAt) || []);
    if (times.length > 0 && executions.some(({ at }) => at < Math.min(...times)))
      yield `${label} ran before its time`;
    const [isAcknowledged, isAudited] = [revocations.includes(200), entries("call.revoked")[0]];
    if ((isAcknowledged || isAudited) && executions.length > 0)
      yield `${label} ran although it was revoked`;
    if (isAcknowledged && !isAudited) yield `the revocation of ${label} is not in the audit log`;
  }
}

/** When the change was first known to be made, by its own result or on a person's word. */
function knownAt({ entries, answers = [] }: Story): number {
  const results = [...entries("call.finished"), ...entries("call.resolved")];
  return Math.min(
    ...results.flatMap(({ at, details }) => (details.status === "succeeded" ? Date.parse(at) : [])),
    ...answers.flatMap(({ part, happened, sentAt }) => (!part && happened ? sentAt : [])),
  );
}

/** For each way in which a guard may end in this run, whether what happened bears it out. */
function endingsBorneOut(story: Story) {
  const { guard, checks, undos, undoEntries, events, answers = [] } = story;
  const [change] = story.executions;
  const isFullyChecked = checks.some(({ at }) => at >= change?.at + guard.periodMs);
  return {
    kept: !guard.checkFails && isFullyChecked,
    undone: undos.length > 0,
    failed: !events("tool.finished").some(({ status }) => status === "succeeded"),
    // A paused worker may still run the undo after a person has looked.
    "not-undone":
      undoEntries.length > 0 &&
      (undos.length === 0 || answers.some(({ part, happened }) => part === "undo" && !happened)),
  };
}

export function* guardsHold(_: Evidence, stories: Story[]) {
  for (const story of stories) {
    const { label, guard, executions, checks, undos, undoEntries, standings } = story;
    if (!guard) continue;
    const since = executions.length > 0 ? knownAt(story) : Number.POSITIVE_INFINITY;
    for (const { part, at } of [...checks, ...undos])
      if (at < since) yield `the ${part} of ${label} ran with no change known to be made`;

    const undone = Math.max(undos.length, undoEntries.length);
    if (undone > 1) yield `${label} was undone ${undone} times`;
    for (const undo of undos) {
      if (!guard.checkFails || !checks.some(({ at }) => at <= undo.at))
        yield `${label} was undone with no failed check`;
      if (undoEntries.length === 0) yield `the undo of ${label} is not in the audit log`;
    }

    const ending = standings.at(-1)?.status;
    if (!ending && executions.length > 0) yield `${label} was changed with no guard`;
    if (ending && !endingsBorneOut(story)[ending])
      yield `the guard of ${label} is ${ending} for no cause`;
  }
}

export function countChanges(stories: Story[]) {
  const count = (matches: (story: Story) => unknown) => stories.filter(matches).length;
  const ended = (status: string) => count(({ standings }) => standings.at(-1)?.status === status);
  return {
    "calls run after sleeping": count(
      (each) => each.events("tool.sleeping")[0] && each.executions[0],
    ),
    "sleeping calls revoked": count(({ revocations }) => revocations?.includes(200)),
    "changes kept": ended("kept"),
    "changes undone": ended("undone"),
    "unknown changes put to a person": count(({ answers }) => answers?.some(({ part }) => !part)),
  };
}
