/**
 * The API runs in this process, on a real Rove's database, and each reader is a connection that
 * takes nothing until it is told to. So a test sees exactly what the server holds for it.
 */
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { Duplex } from "node:stream";
import { expect, test } from "vitest";
import { buildApp } from "../../api/app.ts";
import { PULL_LENGTH } from "../../api/conversation-feed.ts";
import { MAX_UNREAD } from "../../api/streams.ts";
import { SILENT } from "../../cli/serve/reach.ts";
import { parseSettings } from "../../core/settings.ts";
import { openDatabase } from "../../db/database.ts";
import { startChat } from "../support/chat.ts";
import { cleanups, DIST, eventually, SECRET, startRove } from "../support/rove.ts";

const rove = await startRove();
const db = openDatabase(rove.databaseUrl, SECRET, SILENT);
cleanups.push(() => db.destroy());
let rowsRead = 0;
const counting = db.withPlugin({
  transformQuery: ({ node }) => node,
  async transformResult({ result }) {
    rowsRead += result.rows.filter((row) => "seq" in row || "request" in row).length;
    return result;
  },
});
const topics = new EventEmitter();
const app = await buildApp({
  settings: parseSettings({ ROVE_KEEPALIVE_SECONDS: "300" }),
  db: Object.assign(counting, { transact: db.transact }),
  keys: { secret: SECRET },
  log: SILENT,
  leaving: new AbortController().signal,
  operations: { noteRequest() {} },
  notifications: {
    on(topic, listener, signal) {
      topics.on(topic, listener);
      signal.addEventListener("abort", () => topics.off(topic, listener));
    },
  },
  webRoot: join(DIST, "web"),
});
await app.ready();

async function openReader(path: string) {
  let take: (() => void) | undefined;
  const reader = { text: "", isReading: false, patienceMs: 0 };
  const socket = new Duplex({
    highWaterMark: 1,
    read() {},
    write(chunk, _encoding, done) {
      reader.text += chunk;
      if (reader.isReading) done();
      else take = done;
    },
  });
  socket.setTimeout = (ms) => Object.assign(reader, { patienceMs: ms });
  const requested = once(app.server, "request");
  app.server.emit("connection", socket);
  socket.push(`GET ${path} HTTP/1.1\r\nHost: rove\r\nAuthorization: Bearer ${rove.token}\r\n\r\n`);
  const [, response] = await requested;
  cleanups.push(async () => socket.destroy());
  return Object.assign(reader, {
    socket,
    headed: () => eventually(() => expect(reader.text).toContain("HTTP/1.1 200")),
    heldUp: () => eventually(() => expect(response.writableNeedDrain).toBe(true)),
    read() {
      reader.isReading = true;
      take?.();
    },
  });
}

/** Long enough for any pull that had begun to have ended: the pool serves in order. */
async function settle() {
  for (let round = 0; round < 5; round++)
    await db.transact((tx) => tx.selectFrom("people").select("id").execute());
}

/** Announces news again and again, and gives how much the server then holds. */
async function expectNoMorePulled(reader, announce: () => void) {
  await reader.heldUp();
  await settle();
  const held = { rowsRead, bytes: reader.socket.writableLength };
  for (let round = 0; round < 3; round++) {
    announce();
    await settle();
  }
  expect({ rowsRead, bytes: reader.socket.writableLength }).toEqual(held);
  return held.bytes;
}

const chat = await startChat(rove);
rove.model.script("Done");
const { turnId } = await chat.ask("Go");
const [FIRST, LAST] = [4, 303];
const LARGE = 100_000;
// Thirty large events, and then small ones.
await rove.sql(`
  insert into events (conversation_id, seq, turn_id, data)
  select '${chat.id}', seq, '${turnId}', json_build_object('type', 'notice.added', 'turnId', '${turnId}',
    'text', 'number ' || seq || ' ' || repeat('x', case when seq < ${FIRST + 30} then ${LARGE} else 1 end))
  from generate_series(${FIRST}, ${LAST}) seq`);

async function expectEveryEvent(reader) {
  reader.read();
  await eventually(() => expect(reader.text.includes(`number ${LAST} `)).toBe(true));
  expect(reader.text.match(/(?<=number )\d+/g).map(Number)).toEqual(
    Array.from({ length: LAST - FIRST + 1 }, (_, index) => FIRST + index),
  );
  reader.socket.destroy();
}

test("a conversation's stream holds one small pull of large events, and then gives each once", async () => {
  rowsRead = 0;
  const reader = await openReader(`/api/conversations/${chat.id}/events`);
  const bytes = await expectNoMorePulled(reader, () => topics.emit(`conversation:${chat.id}`));
  expect(bytes).toBeLessThan(PULL_LENGTH + LARGE + 2000);
  await expectEveryEvent(reader);
  expect(rowsRead).toBeLessThan(2 * LAST);
});

test("a page of large events ends early, and the next goes on from it", async () => {
  const { id, params } = await startChat(rove);
  await rove.sql(`
    insert into events (conversation_id, seq, turn_id, data)
    select '${id}', seq, '${turnId}', json_build_object('type', 'notice.added', 'turnId', '${turnId}', 'text', repeat('x', 500000))
    from generate_series(1, 36) seq`);
  const page = async (after: number) => {
    const query = { follow: "false", after };
    const { items, nextCursor } = await rove.api.call("listEvents", { params, query });
    return { first: items[0].seq, count: items.length, nextCursor };
  };
  expect(await page(0)).toEqual({ first: 1, count: 34, nextCursor: "34" });
  expect(await page(34)).toEqual({ first: 35, count: 2 });
});

test("tap holds one batch, and then gives each line once", async () => {
  const reader = await openReader("/tap");
  await reader.headed();
  rowsRead = 0;
  for (let seq = FIRST; seq < LAST; seq++) topics.emit("event", chat.id, String(seq));
  await expectNoMorePulled(reader, () => topics.emit("event", chat.id, String(LAST)));
  expect(rowsRead).toBe(100);
  await expectEveryEvent(reader);
});

test("tap is ended for a reader that falls too far behind, and lets go of what it had noted", async () => {
  const reader = await openReader("/tap");
  await reader.headed();
  topics.emit("event", chat.id, String(FIRST));
  await reader.heldUp();
  for (let count = 0; count <= MAX_UNREAD; count++) topics.emit("event", `other-${count}`, "1");
  expect(reader.socket.destroyed).toBe(true);
  expect(topics.listenerCount("event")).toBe(0);
});

test("the inbox's stream makes one notice of all the changes that its reader was too slow for", async () => {
  const reader = await openReader("/api/approvals/events");
  await expectNoMorePulled(reader, () => topics.emit("inbox"));
  reader.read();
  await eventually(() => expect(reader.text.match(/inbox\.changed/g)).toHaveLength(2));
});

test("a workspace's stream reads no more calls until its reader has taken the last", async () => {
  const params = { id: chat.id, key: "a".repeat(64) };
  await rove.api.call("attachWorkspace", { params, body: { path: "/home/project" } });
  const offer = (position: number) =>
    rove.sql(`
      insert into calls (id, turn_id, conversation_id, step, position, tool, input, requester_id, channel, status)
      select 'call-${position}', id, conversation_id, 1, ${position}, 'read_file', '{}', author_id, channel, 'running'
      from turns where id = '${turnId}';
      insert into workspace_calls (call_id, conversation_id, request) values ('call-${position}', '${chat.id}', '{}')`);
  await offer(0);
  const reader = await openReader(
    rove.api.url("followWorkspaceCalls", { params }).slice(rove.url.length),
  );
  await reader.heldUp();
  await offer(1);
  await expectNoMorePulled(reader, () => topics.emit(`workspace:${chat.id}`));
  reader.read();
  await eventually(() => expect(reader.text.match(/call-\d/g)).toEqual(["call-0", "call-1"]));
});

test("the audit log's export reads one batch ahead of its reader", async () => {
  await db.transact(async (tx) => {
    for (let count = 0; count < 1200; count++) tx.audit({ kind: "backup.taken" });
  });
  rowsRead = 0;
  const reader = await openReader("/api/audit/export");
  await expectNoMorePulled(reader, () => {});
  expect(rowsRead).toBeLessThan(510);
  reader.read();
  await eventually(() => expect(reader.text.includes('"kind":"head"')).toBe(true));
  expect(reader.text.match(/backup\.taken/g)).toHaveLength(1200);
});

test("a conversation's export reads one batch ahead of its reader", async () => {
  const { id } = await startChat(rove);
  await rove.sql(`
    with turn as (
      insert into turns (conversation_id, author_id, channel, status, reason)
      select '${id}', id, 'api', 'finished', 'answered' from people, generate_series(1, 150) returning *
    ), counted as (update conversations set last_seq = 150 where id = '${id}')
    insert into events (conversation_id, seq, turn_id, data)
    select '${id}', row_number() over (order by position), id, json_build_object('type', 'message.added',
      'turnId', id, 'message', json_build_object('role', 'user', 'text', 'Asked ' || repeat('x', 5000)))
    from turn`);
  rowsRead = 0;
  const reader = await openReader(`/api/conversations/${id}/export`);
  await reader.heldUp();
  await eventually(() => expect(rowsRead).toBe(50));
  await expectNoMorePulled(reader, () => {});
  reader.read();
  await eventually(() => expect(reader.text.match(/Asked /g)).toHaveLength(150));
});

test.for(["/api/approvals/events", "/api/audit/export", "/tap?tail=100", "/api/conversations"])(
  "a reader that takes nothing of %s is cut off, and one that has taken all is not",
  async (path) => {
    const stalled = await openReader(path);
    await eventually(() => expect(stalled.socket.writableLength).toBeGreaterThan(0));
    expect(stalled.patienceMs).toBe(4 * 300_000);
    stalled.socket.emit("timeout");
    expect(stalled.socket.destroyed).toBe(true);

    const quiet = await openReader("/tap");
    quiet.read();
    await quiet.headed();
    quiet.socket.emit("timeout");
    expect(quiet.socket.destroyed).toBe(false);
    quiet.socket.destroy();
  },
);
