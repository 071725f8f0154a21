/** The sweep's own code on real Postgres, a step at a time, with Slack's answers under the test's control. */
import * as fc from "fast-check";
import pg from "pg";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { advanceSweep } from "../../activities/retention/sweep.ts";
import { nextSweepAfter } from "../../core/retention.ts";
import { recordOutcome } from "../../db/calls.ts";
import { openDatabase } from "../../db/database.ts";
import { migrate } from "../../db/migrate.ts";
import { deleteConversation, deleteConversationsOf } from "../../db/retention/deletion.ts";
import { forecast, listExpiring, readExpiry } from "../../db/retention/expiry.ts";
import { liftHold, placeHold } from "../../db/retention/holds.ts";
import { savePeriods } from "../../db/retention/periods.ts";
import {
  beginSweep,
  eraseExpired,
  findSweep,
  isSweepDue,
  listSweeps,
  nextExpired,
} from "../../db/retention/sweeps.ts";
import { acceptMessage } from "../../db/turns.ts";
import { cleanups, createDatabase, eventually, SECRET } from "../support/rove.ts";
import { addGuest, columnsWith, seed } from "./support.ts";

const logged = [];
const note = (fields, message) => logged.push({ ...fields, message });
const log = { info: note, warn: note, error: note };
const url = await createDatabase();
const db = openDatabase(url, SECRET, log);
const client = new pg.Client(url);
await Promise.all([migrate(db), client.connect()]);
cleanups.push(() => Promise.all([db.destroy(), client.end()]));
const sql = async (text, values?) => (await client.query(text, values)).rows;
const store = { sql };

await sql(`insert into people (id, name, email, role, active) values
  ('admin', 'Admin', 'admin@example.com', 'admin', true), ('leaver', 'Leaver', 'leaver@example.com', 'member', false)`);
const by = { id: "admin", channel: "api" } as const;
const guest = await addGuest(store, "Guest");
const leaversGuest = await addGuest(store, "Leaver", "leaver");

const own = (days, author = "admin") => seed(store, { days, author });
const thread = (destination, days, more = {}) =>
  seed(store, { days, destination, author: guest, ...more });
const hold = (scope, target?) => placeHold(db, by, { scope, target, reason: "Case 7" });

const PUBLIC = [true, false];
const describeAs = (destination, [isPublic, isShared], at = "clock_timestamp()") =>
  sql(
    `insert into destinations values ('slack', 'T1', $1, lower($1), $2, $3, ${at})
     on conflict (connection, tenant, destination)
     do update set is_public = $2, is_shared = $3, checked_at = excluded.checked_at`,
    [destination, isPublic, isShared],
  );
const wasPublic = (destination) => describeAs(destination, PUBLIC, "now() - interval '1 hour'");

let asked = [];
/** For each destination, what Slack says each time that it is asked. Beyond that, it is unreachable. */
let answers = {};
async function refresh({ destination }) {
  asked.push(destination);
  const answer = answers[destination]?.shift();
  if (!answer) throw new Error("Unreachable");
  await describeAs(destination, answer);
}

const step = () => advanceSweep({ db, log, draining: new AbortController().signal }, refresh);

async function finish() {
  for (let next = await step(); next !== "idle"; next = await step()) {
    if (next !== "more")
      await sql("update unconfirmed_destinations set retry_at = now() where retry_at is not null");
  }
  return (await listSweeps(db, { limit: 1 })).items[0];
}

async function sweep() {
  await beginSweep(db);
  return finish();
}

/** The names of those that still have their message. */
async function kept(ids: Record<string, string>) {
  const rows = await sql("select conversation_id from messages join turns on turns.id = turn_id");
  return Object.keys(ids).filter((name) => rows.some((row) => row.conversation_id === ids[name]));
}

/** A second connection with a transaction open. */
async function meanwhile() {
  const other = new pg.Client(url);
  await other.connect();
  onTestFinished(() => other.end());
  await other.query("begin");
  return other;
}

const waiting = (count) =>
  eventually(async () => {
    const rows = await sql(
      "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'",
    );
    expect(rows).toHaveLength(count);
  });

beforeEach(async () => {
  [asked, answers, logged.length] = [[], {}, 0];
  await sql(`delete from holds; delete from conversations; delete from destinations; delete from sweeps;
    update retention set private_days = 14, public_days = 90, created_at = now()`);
});

describe("the period", () => {
  test("is 90 days only where Slack confirms, during the sweep, a public channel that is not shared", async () => {
    for (const name of ["CPUBLIC", "CCLOSED", "CSHARED", "CGONE", "CFLAKY", "D1"])
      await wasPublic(name);
    answers = {
      CPUBLIC: [PUBLIC],
      CCLOSED: [[false, false]],
      CSHARED: [[true, true]],
      CFLAKY: [undefined, undefined, undefined, PUBLIC],
    };
    const ids = {
      young: await own(13.99),
      old: await own(14.01),
      direct: await thread("D1", 15),
      open: await thread("CPUBLIC", 89.99),
      alsoOpen: await thread("CPUBLIC", 15),
      oldOpen: await thread("CPUBLIC", 90.01),
      madePrivate: await thread("CCLOSED", 15),
      madeShared: await thread("CSHARED", 15),
      unreachable: await thread("CGONE", 15),
      flaky: await thread("CFLAKY", 15),
      youngThread: await thread("CYOUNG", 13),
      ancientThread: await thread("CANCIENT", 100),
    };
    expect(await forecast(db, {})).toMatchObject({ dueNow: 4 });

    expect(await sweep()).toMatchObject({ erased: 7, unconfirmed: 1, failed: 0 });
    expect(await kept(ids)).toEqual(["young", "open", "alsoOpen", "flaky", "youngThread"]);
    const times = Object.entries(Object.groupBy(asked, String)).map(([id, all]) => [
      id,
      all.length,
    ]);
    expect(Object.fromEntries(times)).toEqual({
      CPUBLIC: 1,
      CCLOSED: 1,
      CSHARED: 1,
      CGONE: 4,
      CFLAKY: 4,
    });
  });

  test("is the public one for an unknown channel, if that is the shorter", async () => {
    await savePeriods(db, by, { privateDays: 30, publicDays: 7 });
    answers = { CCLOSED: [[false, false]] };
    const ids = {
      unknown: await thread("CGONE", 8),
      closed: await thread("CCLOSED", 8),
      direct: await thread("D1", 8),
    };
    await sweep();
    expect(await kept(ids)).toEqual(["closed", "direct"]);
  });

  test("that is shortened mid-sweep costs no public thread its own, and one that is lengthened wins", async () => {
    answers = { CPUBLIC: [PUBLIC] };
    const ids = { open: await thread("CPUBLIC", 10), own: await own(10), old: await own(20) };
    await beginSweep(db);
    await step();
    await savePeriods(db, by, { privateDays: 7, publicDays: 90 });
    await finish();
    expect(await kept(ids)).toEqual(["open"]);

    const late = { late: await own(20) };
    await beginSweep(db);
    const begun = await findSweep(db);
    const batch = await nextExpired(db, begun);
    expect(batch).toEqual([late.late]);
    await savePeriods(db, by, { privateDays: 30, publicDays: 90 });
    await eraseExpired(db, begun, batch);
    expect(await kept(late)).toEqual(["late"]);
  });

  test("is shown from what was last known, and previews name places but no text", async () => {
    await wasPublic("CPUBLIC");
    const [open, direct] = [await thread("CPUBLIC", 20), await thread("D1", 20)];
    const [held, oldOpen] = [await own(20), await thread("CPUBLIC", 95)];
    await hold("conversation", held);
    const daysLeft = async (id) =>
      Math.round((+(await readExpiry(db, id)) - Date.now()) / 86_400_000);
    expect([await daysLeft(open), await daysLeft(direct)]).toEqual([70, -6]);
    expect(await readExpiry(db, held)).toBeNull();

    expect(await forecast(db, {})).toMatchObject({ due: 2, held: 1, busy: 0, ifUnconfirmed: 1 });
    expect(await forecast(db, { publicDays: 15 })).toMatchObject({ due: 3, ifUnconfirmed: 0 });
    const first = await listExpiring(db, { limit: 2 });
    const second = await listExpiring(db, { limit: 2, cursor: first.nextCursor });
    expect([...first.items, ...second.items]).toMatchObject([
      { id: direct, place: "Guest in Slack", state: "due" },
      { id: held, place: "Admin", state: "held" },
      { id: oldOpen, place: "#cpublic", state: "due" },
    ]);
    expect(JSON.stringify([first, second])).not.toContain("Hello");
  });
});

const CALL = `insert into calls (id, turn_id, conversation_id, step, position, tool, input, requester_id, channel, status)
  select id, id, conversation_id, 1, 0, 'a', '{}', 'admin', 'web', $2 from turns where conversation_id = $1`;
const WORK = {
  queuedTurn: "update turns set status = 'queued' where conversation_id = $1",
  runningTurn: "update turns set status = 'running' where conversation_id = $1",
  runningCall: CALL.replace("$2", "'running'"),
  approval: `with call as (${CALL.replace("$2", "'cancelled'")} returning id)
    insert into approvals (call_id, summary, digest, requirements, audience, expires_at)
    select id, '', '', '[]', '{}', now() from call`,
  arrival: `insert into arrivals (conversation_id, guest_id, ref, text) values ($1, '${guest}', '1', '')`,
  undeliveredEvent: "insert into undelivered_events values ($1, 1)",
  delivery: `insert into deliveries (conversation_id, connection, destination, kind, payload)
    values ($1, 'slack', 'D1', 'reply', '{}')`,
};

describe("work in progress", () => {
  test("of every kind keeps a conversation, even if it began after its batch was chosen", async () => {
    const ids = { idle: await thread("D1", 20), messaged: await own(20) };
    for (const name of Object.keys(WORK)) ids[name] = await thread("D1", 20);
    await beginSweep(db);
    const begun = await findSweep(db);
    const batch = await nextExpired(db, begun);
    expect(batch).toHaveLength(9);

    for (const [name, statement] of Object.entries(WORK)) await sql(statement, [ids[name]]);
    await acceptMessage(db, ids.messaged, { text: "Back again", by, attachments: [] });
    await eraseExpired(db, begun, batch);
    expect(await finish()).toMatchObject({ erased: 1, busy: 7, failed: 0 });
    expect(await kept(ids)).toEqual(["messaged", ...Object.keys(WORK)]);
  });

  test("that has not committed yet keeps it too, and the sweep does not wait for it", async () => {
    const ids = { locked: await thread("D1", 20), idle: await own(20) };
    const other = await meanwhile();
    await other.query("select from conversations where id = $1 for no key update", [ids.locked]);
    await other.query(WORK.arrival, [ids.locked]);
    await beginSweep(db);
    await step();
    await other.query("commit");
    expect(await finish()).toMatchObject({ erased: 1, busy: 1 });
    expect(await kept(ids)).toEqual(["locked"]);
  });

  test("and a hold that come while a batch is being erased wait for it, and then stand", async () => {
    const id = await own(20);
    const other = await meanwhile();
    await other.query("select from events for update");
    await beginSweep(db);
    const erasing = step();
    await waiting(1);
    const late = [
      acceptMessage(db, id, { text: "New", by, attachments: [] }),
      hold("conversation", id),
    ];
    await waiting(3);
    await other.query("commit");
    await Promise.all([erasing, ...late]);
    await finish();
    expect(await sql("select text from messages")).toEqual([{ text: "New" }]);
    expect(await sql("select title, seq from conversations, events")).toEqual([
      { title: "New", seq: 2 },
    ]);
  });

  test("does not include an unknown outcome, whose late result then stores nothing", async () => {
    const conversationId = await thread("D1", 20, { text: "MARKER" });
    await sql(CALL, [conversationId, "unknown"]);
    await sql("insert into slots values ($1, 'slack', 'D1', null, 'MARKER', null)", [
      conversationId,
    ]);
    await sql("insert into receipts values ('slack', 'Ev1')");
    const [{ id }] = await sql("select id from calls");
    await sweep();
    const result = { status: "succeeded", output: "MARKER", whole: "MARKER" } as const;
    await recordOutcome(db, { id, turnId: id, conversationId, tool: "a", input: {} }, result);
    expect(await columnsWith(store, "MARKER")).toEqual([]);
    expect(await sql("select from receipts, threads")).toHaveLength(1);
  });

  test("includes a file uploaded for the next message, which alone is left", async () => {
    const id = await own(20);
    await sql(
      `insert into attachments (conversation_id, name, kind, bytes, created_at)
       values ($1, 'new', 'text', 1, now()), ($1, 'old', 'text', 1, now() - interval '21 days')`,
      [id],
    );
    expect((await sweep()).erased).toBe(1);
    expect(await sql("select name from attachments")).toEqual([{ name: "new" }]);
  });
});

describe("a hold", () => {
  test("covers what it names and nothing else, until it is lifted", async () => {
    const former = await addGuest(store, "Unlinked");
    await sql("update guests set known_emails = '{leaver@example.com}' where id = $1", [former]);
    const ids = {
      theirs: await own(100, "leaver"),
      wroteIn: await thread("C1", 100, { author: "leaver", guest }),
      wroteAsGuest: await thread("C1", 100, { author: leaversGuest, guest }),
      wroteAndUnlinked: await thread("C1", 100, { author: former, guest }),
      inChannel: await thread("C2", 100),
      named: await own(100),
      otherThread: await thread("C1", 100),
      other: await own(100),
    };
    const all = await hold("everything");
    expect(await sweep()).toMatchObject({ erased: 0, held: 8 });

    await Promise.all([
      hold("person", "leaver"),
      hold("channel", "C2"),
      hold("conversation", ids.named),
    ]);
    await liftHold(db, by, all.id, "Narrowed");
    expect(await sweep()).toMatchObject({ erased: 2, held: 6 });
    expect(await kept(ids)).toEqual(Object.keys(ids).slice(0, 6));
    await expect(hold("channel", "C404")).rejects.toThrow("Rove knows no such channel");
  });

  test("that is placed after a batch was chosen wins", async () => {
    const ids = { held: await own(20) };
    await beginSweep(db);
    const begun = await findSweep(db);
    const batch = await nextExpired(db, begun);
    await hold("person", "admin");
    await eraseExpired(db, begun, batch);
    expect(await finish()).toMatchObject({ erased: 0, held: 1 });
    expect(await kept(ids)).toEqual(["held"]);
  });
});

test("erasing a leaver takes their own conversations and DMs, and says what it had to keep", async () => {
  const ids = {
    own: await own(1, "leaver"),
    direct: await thread("D1", 1, { author: leaversGuest }),
    held: await own(1, "leaver"),
    busy: await thread("D1", 1, { author: leaversGuest }),
    inChannel: await thread("C1", 1, { author: "leaver", guest: leaversGuest }),
    othersDirect: await thread("D2", 1),
    others: await own(1),
  };
  await hold("conversation", ids.held);
  await sql(WORK.delivery, [ids.busy]);
  expect(await deleteConversationsOf(db, by, "leaver")).toEqual({ erased: 2, held: 1, busy: 1 });
  expect(await kept(ids)).toEqual(Object.keys(ids).slice(2));
  await expect(deleteConversationsOf(db, by, "admin")).rejects.toThrow("Deactivate Admin");
});

test("an errand outside any chat expires, and is held or erased with its author's", async () => {
  const ids = { leavers: await own(20, "leaver"), admins: await own(20) };
  await sql("update conversations set owner_id = null");
  const { id } = await hold("person", "leaver");
  expect((await listExpiring(db, { limit: 5 })).items).toMatchObject([
    { place: "Leaver, outside any chat", state: "held" },
    { place: "Admin, outside any chat", state: "due" },
  ]);
  await sweep();
  expect(await kept(ids)).toEqual(["leavers"]);
  await liftHold(db, by, id, "Settled");
  expect(await deleteConversationsOf(db, by, "leaver")).toEqual({ erased: 1, held: 0, busy: 0 });
});

test("deleting stops a conversation's errands as well as its chat", async () => {
  const id = await own(1);
  await acceptMessage(db, id, { text: "Running", by, attachments: [] });
  await acceptMessage(db, id, { text: "Queued", by, attachments: [] });
  await sql(
    "insert into turns (conversation_id, author_id, channel, status, errand) values ($1, 'admin', 'web', 'running', true)",
    [id],
  );
  expect((await deleteConversation(db, by, id)).isDeleted).toBe(true);
  await expect(acceptMessage(db, id, { text: "Late", by, attachments: [] })).rejects.toMatchObject({
    status: 404,
  });
});

test("two workers finish one sweep of several batches, going on past a conversation that fails", async () => {
  await sql(`insert into conversations (owner_id, last_seq, updated_at)
    select 'admin', 1, now() - interval '20 days' from generate_series(1, 1200)`);
  const bad = await seed(store, { days: 20, author: "admin", text: "MARKER" });
  await sql(`create function refuse() returns trigger language plpgsql as $$ begin raise '%', old.text; end $$;
    create trigger refuse before delete on messages for each row execute function refuse()`);
  await Promise.all([beginSweep(db), beginSweep(db)]);
  const [result] = await Promise.all([finish(), finish()]).finally(() =>
    sql("drop function refuse cascade"),
  );
  expect(result).toMatchObject({ erased: 1200, failed: 1 });
  expect(await sql("select id from conversations where erased_at is null")).toEqual([{ id: bad }]);
  expect(logged[0].conversationId).toBe(bad);
  expect(JSON.stringify(logged)).not.toContain("MARKER");
  expect(await sql("select from audit where details ->> 'erased' = '1200'")).toHaveLength(1);

  // Begun tomorrow, so that no 04:00 can fall in between.
  await sql("update sweeps set started_at = now() + interval '1 day'");
  expect(await isSweepDue(db)).toBe(false);
  await sql("update sweeps set finished_at = now() - interval '61 minutes'");
  expect(await isSweepDue(db)).toBe(true);
  expect(await sweep()).toMatchObject({ erased: 1, failed: 0 });
});

test("the next sweep is at the first 04:00 UTC after any moment", async () => {
  const moments = fc.date({ min: new Date(0), max: new Date("2200-01-01"), noInvalidDate: true });
  await fc.assert(
    fc.property(moments, (moment) => {
      const next = nextSweepAfter(moment);
      expect(next.toISOString()).toMatch(/T04:00:00\.000Z$/);
      expect(+next - +moment).toBeGreaterThan(0);
      expect(+next - +moment).toBeLessThanOrEqual(86_400_000);
    }),
  );
  expect(nextSweepAfter(new Date("2030-01-01T04:00Z"))).toEqual(new Date("2030-01-02T04:00Z"));
});
