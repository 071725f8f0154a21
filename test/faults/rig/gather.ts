/** Collects the evidence once the load has ended, from the tables and files themselves. */
import { setTimeout as sleep } from "node:timers/promises";
import { SECRET } from "../../support/rove.ts";
import { textOf } from "../../support/slack.ts";
import type { Evidence, Place } from "../evidence.ts";
import { readFolder } from "./cluster.ts";
import type { World } from "./world.ts";

async function listUnfinished({ cluster }: World): Promise<string[]> {
  const rows = await cluster.sql(`
    select 'turn ' || id || ' is ' || status as what from turns where status <> 'finished'
    union all select 'call ' || id || ' is ' || status from calls where status in ('waiting', 'running')
    union all select 'approval ' || id || ' is pending' from approvals where status = 'pending'
    union all select 'a Slack message waits in ' || conversation_id from arrivals
    union all select 'events are not posted in ' || conversation_id from undelivered_events
    union all select 'post ' || id || ' is ' || status from deliveries where finished_at is null
    union all select 'guard ' || id || ' is ' || status from guards where status in ('changing', 'checking', 'undoing')
    union all select 'run ' || position || ' is ' || status from runs where status in ('waiting', 'running')
    union all select 'proposal ' || number || ' is ' || status from proposals where status in ('open', 'blocked')
    union all select 'a sweep is under way' from sweeps where finished_at is null`);
  return rows.map(({ what }) => what);
}

async function readTables({ cluster }: World): Promise<Place[]> {
  const tables = await cluster.sql("select tablename from pg_tables where schemaname = 'public'");
  const places = [];
  for (const name of [...tables.map(({ tablename }) => tablename), "pg_stats"]) {
    const rows = await cluster.sql(`select whole::text from "${name}" whole`);
    const text = rows
      .map(({ whole }) => whole)
      .join("\n")
      .replace(/\\x([\da-f]+)/g, (_, hex) => Buffer.from(hex, "hex").toString("latin1"));
    places.push({ name: `table ${name}`, text });
  }
  return places;
}

export async function gather(world: World): Promise<Evidence> {
  const { cluster, record, slack, model, mcp, github, repo, schedules } = world;
  const readFolders = () =>
    Promise.all(
      cluster.replicas.map(async ({ name, dataDir }) => ({
        name: `the data folder of ${name}`,
        text: await readFolder(dataDir).catch(() => readFolder(dataDir)),
      })),
    );
  // Posts are made and folders cleared after a turn or sweep has ended.
  const isSettled = async () =>
    (await listUnfinished(world)).length === 0 &&
    (await readFolders()).every(({ text }) => !record.expired.some((word) => text.includes(word)));
  while (!world.signal.aborted && !(await isSettled())) await sleep(1000);

  await world.noteMarkers();
  await world.noteEvents();
  const entries = await cluster.sql(
    `select seq::integer, at, kind, actor, channel, conversation_id as "conversationId",
       call_id as "callId", rule, details, content_digest as "contentDigest", hash
     from audit order by seq`,
  );
  const [head] = await cluster.sql("select seq::integer, signature from audit_head");
  const runs = await cluster.sql("select * from runs where conversation_id is not null");
  const events = [...record.events.values()];
  return {
    messages: [...record.messages.values()],
    votes: record.votes,
    executions: [...record.executions.values()],
    schedules: [schedules.ticking, schedules.pressed, schedules.trigger],
    runs: runs.map(({ conversation_id, cause, planned_at, started_at }) => ({
      ...{ conversationId: conversation_id, cause },
      ...{ plannedAt: planned_at?.getTime(), startedAt: started_at.getTime() },
    })),
    trials: record.trials.map((trial) => ({
      ...trial,
      pulls: repo.pulls.filter(({ title }) => title.includes(trial.title)).map(({ body }) => body),
    })),
    events,
    readers: record.readers,
    posts: slack
      .history("C_OPS")
      .flatMap(({ ts }) => slack.thread("C_OPS", ts))
      .filter(({ user }) => user === slack.botUserId)
      .map((post) => ({ id: String(post.metadata?.event_payload.id), text: textOf(post) })),
    audit: {
      secret: SECRET,
      entries: entries.map((entry) => ({ ...entry, at: entry.at.toISOString() })),
      head,
    },
    expired: record.expired,
    secrets: world.secrets,
    kept: [
      ...(await readTables(world)),
      ...(await readFolders()),
      ...(await cluster.logs()),
      { name: "Temporal's files", text: await cluster.temporal.files() },
      { name: "a prompt after the erasure", text: record.promptsAfterErasure.join("\n") },
    ],
    sent: [
      { name: "a prompt", text: model.bodies.join("\n") },
      { name: "a request to Slack", text: JSON.stringify(slack.calls) },
      { name: "an MCP call", text: JSON.stringify(mcp.calls.map((call) => call.arguments)) },
      {
        name: "a request to GitHub",
        text: JSON.stringify(github.requests.map(({ args }) => args)),
      },
      { name: "an event", text: JSON.stringify(events) },
      ...record.streams,
    ],
    crashes: cluster.crashes,
    unfinished: await listUnfinished(world),
  };
}
