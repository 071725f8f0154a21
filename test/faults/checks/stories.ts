import type { Evidence, Part } from "../evidence.ts";

const LABEL = /mark\d+x\d+/;

export const labelIn = (input: object | undefined) => JSON.stringify(input)?.match(LABEL)?.[0];

/** Whether a request with this status may have taken effect. 0 stands for no answer. */
export const mayHaveCounted = (status: number) => status < 400 || status >= 500;

export function by<T>(items: T[], keyOf: (item: T) => string | null | undefined) {
  const groups = Map.groupBy(items, keyOf);
  return (key: string | undefined) => (key && groups.get(key)) || [];
}

/** Each message, with all that anyone saw of it. */
export function storiesOf({ messages, votes, executions, events, posts, audit }: Evidence) {
  const labelOf = ({ label }: { label: string }) => label;
  const [votesOn, executionsOf] = [by(votes, labelOf), by(executions, labelOf)];
  const stored = by(events, ({ message }) =>
    message?.role === "user" ? message.text.match(LABEL)?.[0] : undefined,
  );
  const eventsOf = by(
    events.toSorted((a, b) => a.seq - b.seq),
    ({ turnId }) => turnId,
  );
  const entriesOf = by(audit.entries, ({ callId }) => callId?.split(".")[0]);
  const repliesTo = by(posts, ({ text }) => text.match(/^Done with (mark\d+x\d+)/)?.[1]);
  const cardsOf = by(posts, ({ text }) =>
    /^(Approval needed|Approved|Denied)/m.test(text) ? text.match(LABEL)?.[0] : undefined,
  );
  const sleepsOf = by(events, ({ type, input }) =>
    type === "tool.sleeping" ? labelIn(input) : "",
  );
  const guardsOf = by(events, ({ guard }) => guard?.callId.split(".")[0]);
  const entriesOfGuard = by(audit.entries, ({ details }) => details.guardId);
  return messages.map((message) => {
    const copies = stored(message.label);
    const turnId = copies[0]?.turnId;
    // A call that is put off goes on in a turn of its own.
    const errands = [...new Set(sleepsOf(message.label).map(({ turnId }) => turnId))];
    const turnIds = [turnId, ...errands];
    const own = [
      ...eventsOf(turnId),
      ...errands.flatMap(eventsOf).filter(({ type }) => type.startsWith("tool.")),
    ];
    const standings = turnIds
      .flatMap(guardsOf)
      .toSorted((a, b) => a.seq - b.seq)
      .map(({ guard }) => guard);
    const ran = (part?: Part) => executionsOf(message.label).filter((each) => each.part === part);
    return {
      ...message,
      copies,
      votes: votesOn(message.label),
      executions: ran(),
      checks: ran("check"),
      undos: ran("undo"),
      standings,
      undoEntries: entriesOfGuard(standings[0]?.id).filter(
        ({ kind, details }) => kind === "call.started" && details.part === "undo",
      ),
      replies: repliesTo(message.label),
      cards: cardsOf(message.label),
      events: (type: string) => own.filter((event) => event.type === type),
      entries: (kind: string) => turnIds.flatMap(entriesOf).filter((entry) => entry.kind === kind),
      result: own.findLast(({ type }) => type === "tool.finished" || type === "tool.resolved"),
      ending: own.find(({ type }) => type === "turn.finished"),
    };
  });
}

export type Story = ReturnType<typeof storiesOf>[number];
