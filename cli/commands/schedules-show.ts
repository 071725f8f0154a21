import { Paging } from "../../core/api/route.ts";
import {
  describeCause,
  describeTime,
  RUN_LABELS,
  type Run,
  type Schedule,
  STATUS_LABELS,
} from "../../core/schedules.ts";
import { excerpt, plural } from "../../core/text.ts";
import { connect, type Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import type { Json } from "../options.ts";
import { checked } from "../options.ts";
import { type Style, stdout } from "../terminal/screen.ts";
import { type Row, table } from "../terminal/table.ts";
import { paragraph } from "../terminal/wrap.ts";

const RUN_STYLES: Partial<Record<Run["status"], Style>> = {
  asking: "yellow",
  limit: "red",
  failed: "red",
  dropped: "red",
  skipped: "dim",
};

/** A name means one of the person's own. An admin reaches anyone's by its id. */
export async function find(given: string): Promise<{ server: Server; schedule: Schedule }> {
  const server = await connect();
  const me = await server.call("getMe");
  const { items } = await server.call("listSchedules", {
    query: { all: `${me.role === "admin"}` },
  });
  const lower = given.trim().toLowerCase();
  const named = items.filter(
    ({ name, owner }) => owner.id === me.id && name.toLowerCase() === lower,
  );
  const matches =
    named.length > 0 ? named : items.filter(({ id }) => lower.length >= 4 && id.startsWith(lower));
  const [schedule, other] = matches;
  if (!schedule)
    throw new CommandError(`You have no schedule or trigger "${given}"; see \`rove schedules\`.`);
  if (!other) return { server, schedule };
  const ids = matches.map(({ id, when }) => `${id.slice(0, 8)} (${when})`);
  throw new CommandError(`Several match; give one's id: ${ids.join(", ")}.`);
}

export async function list({ all = false, json }: Json & { all?: boolean }): Promise<void> {
  const { items } = await (await connect()).call("listSchedules", { query: { all: `${all}` } });
  if (json) return stdout.json({ items });
  if (items.length === 0)
    return stdout.line([
      "dim",
      `${all ? "There are" : "You have"} no schedules. Make one with \`rove schedules create\`.`,
    ]);
  const rows = items.map(({ id, name, owner, status, when, lastRun }): Row => {
    const last = lastRun ? RUN_LABELS[lastRun.status] : "None";
    return [
      status === "active" ? (lastRun && RUN_STYLES[lastRun.status]) || [] : "dim",
      [
        id.slice(0, 8),
        excerpt(name, 40),
        ...(all ? [owner.name] : []),
        STATUS_LABELS[status],
        last,
        when,
      ],
    ];
  });
  table(stdout, [
    ["dim", ["Id", "Name", ...(all ? ["Owner"] : []), "Status", "Last run", "When"]],
    ...rows,
  ]);
}

export function describe(schedule: Schedule): void {
  const { name, status, because, when, nextRuns, timeZone, slackChannel, alertUrl, waitingAlerts } =
    schedule;
  const facts = [
    ["Status", because ? `${STATUS_LABELS[status]}. ${because}` : STATUS_LABELS[status]],
    ["When", when],
    ...nextRuns.map((time, index) => [index === 0 ? "Next" : "", describeTime(time, timeZone)]),
    ...(alertUrl ? [["Address", alertUrl]] : []),
    ...(waitingAlerts > 0 ? [["Waiting", plural(waitingAlerts, "alert")]] : []),
    ...(slackChannel ? [["Posts in", `#${slackChannel.name}`]] : []),
  ];
  stdout.line(["bold", name]);
  table(
    stdout,
    facts.map((cells): Row => [[], cells]),
  );
}

export async function show(given: string, { json }: Json): Promise<void> {
  const { schedule } = await find(given);
  if (json) return stdout.json(schedule);
  describe(schedule);
  stdout.write(
    "\n",
    schedule.prompt ?? `It belongs to ${schedule.owner.name}, who alone can read its prompt.`,
    "\n",
  );
}

export async function history(
  given: string,
  { json, ...options }: Json & { limit: string },
): Promise<void> {
  const limit = checked("--limit", Paging.shape.limit, options.limit);
  const { server, schedule } = await find(given);
  const { items } = await server.call("listRuns", {
    params: { id: schedule.id },
    query: { limit },
  });
  if (json) return stdout.json({ items });
  if (items.length === 0) return stdout.line(["dim", "It has no runs yet."]);
  for (const run of items) {
    const { at, status, outcome, note, conversationId } = run;
    const label = RUN_LABELS[status];
    stdout.line(
      ["bold", describeTime(at, schedule.timeZone)],
      "  ",
      [RUN_STYLES[status] ?? [], label],
      ["dim", `  ${describeCause(run)}`],
    );
    if (outcome) paragraph(stdout, [], outcome);
    if (note) paragraph(stdout, "yellow", note);
    if (conversationId) stdout.line(["dim", `${server.origin}/c/${conversationId}`]);
  }
}
