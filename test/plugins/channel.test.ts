import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { afterEach, expect, test } from "vitest";
import { isSignedBy } from "../../api/signatures.ts";
import { startGitHub } from "../support/github.ts";
import { closedWindow, guarded } from "../support/later.ts";
import { command, mark } from "../support/model-server.ts";
import { setRules } from "../support/people.ts";
import { installPlugin, manifestOf } from "../support/plugins.ts";
import { cleanups, eventually, startRove } from "../support/rove.ts";

const [KEY, BEARER] = ["a-signing-key", "a-display-token"];

/** The other program's end. `answers` are its next statuses, of which 0 hangs up. */
const display = { posts: [], answers: [] as number[] };
const server = createServer(async (request, response) => {
  const body = await json(request);
  const isSound =
    request.headers.authorization === `Bearer ${BEARER}` &&
    `${Object.keys(body)}` === "room,topic,say";
  const status = isSound ? (display.answers.shift() ?? 204) : 400;
  display.posts.push({ ...body, status });
  if (status === 0) response.destroy();
  else response.writeHead(status, status === 303 ? { location: "/posted" } : {}).end();
}).listen(0, "127.0.0.1");
await once(server, "listening");
cleanups.push(async () => server.close());

const github = await startGitHub();
const rove = await startRove({ env: github.env });
const { api, model } = rove;
const manifest = manifestOf("board", "1.0.0", {
  category: "channel",
  channel: {
    type: "hmac-json",
    signing: { secret: "key", timestampHeader: "x-time", signatureHeader: "x-mac" },
    incoming: {
      ...{ eventId: "/id", tenant: "/site", actor: "/who", destination: "/room", thread: "/topic" },
      ...{ text: "/say", approvalId: "/vote/on", decision: "/vote/is" },
    },
    outgoing: {
      url: `http://127.0.0.1:${server.address().port}/posts`,
      secret: "bearer",
      fields: { destination: "room", thread: "topic", text: "say" },
    },
  },
  secrets: ["key", "bearer"].map((key) => ({ key, label: key, required: true })),
  capabilities: ["channel:ingress", "channel:delivery"],
});
const plugin = await installPlugin(rove, github, manifest, {
  secrets: { key: KEY, bearer: BEARER },
  channelAccess: { tenant: "hq", users: ["u@1", "boss"], admins: ["boss"], destinations: ["r1"] },
});

async function post(
  fields,
  { raw, key = KEY, skew = 0, type = "application/json", id = plugin.id } = {},
) {
  const body =
    raw ??
    JSON.stringify({ id: randomUUID(), site: "hq", who: "u@1", room: "r1", topic: "t", ...fields });
  const time = `${Math.floor(Date.now() / 1000) + skew}`;
  const mac = `v1=${createHmac("sha256", key).update(`v1:${time}:${body}`).digest("hex")}`;
  const headers = { "content-type": type, "x-time": time, "x-mac": mac };
  return (await fetch(`${rove.url}/api/channels/${id}/events`, { method: "POST", headers, body }))
    .status;
}

const vote = (topic, on, is) => post({ topic, who: "boss", vote: { on, is } });
const told = (topic: string, text: RegExp) =>
  eventually(() => {
    const found = display.posts.findLast((each) => each.topic === topic && text.test(each.say));
    if (!found) throw new Error(`No ${text} in ${JSON.stringify(display.posts).slice(0, 2000)}`);
    return found.say.match(text);
  });
const marks = async (id) =>
  rove.marks((await api.call("getApproval", { params: { id } })).conversationId);

afterEach(() => {
  display.posts.length = 0;
});

test("the protocol's worked example verifies", () => {
  const mac = "ebe88b37a9b5b7c35daee0a8d7e731b2270b6d1a036c87fcefd186d4139ad0fd";
  expect(
    isSignedBy("kiosk-demo", { mac, prefix: "v1:1800000000:" }, Buffer.from('{"serial":"k1"}')),
  ).toBe(true);
});

test("the first check that fails gives the status, and nothing is stored", async () => {
  const large = { say: "x".repeat(70_000) };
  const statuses = [
    await post({}, { id: randomUUID(), type: "text/plain" }),
    await post({}, { id: "board" }),
    await post(large, { type: "text/plain", skew: 400 }),
    await post(large, { skew: -400 }),
    await post(large, { key: "wrong" }),
    await post({}, { raw: "{", key: "wrong" }),
    await post({}, { raw: "{" }),
    await post({ site: "other", topic: 7 }),
    await post({ site: "other" }),
    await post({ who: "stranger" }),
    await post({ room: "r2" }),
    await post({ say: "Hello", vote: { is: null } }),
    await post({ say: " \n" }),
    await post({ say: "x".repeat(4001) }),
    await vote("t", randomUUID(), "maybe"),
    await vote("t", undefined, "approve"),
  ];
  expect(statuses).toEqual([
    404, 404, 415, 401, 413, 401, 400, 400, 403, 403, 403, 403, 400, 400, 400, 400,
  ]);
  expect(await rove.sql("select from receipts")).toEqual([]);
});

test("an event is taken once, and its answer is cut to size and holds no secret", async () => {
  model.script({ text: [BEARER, "y".repeat(20_000)] });
  const event = { id: "e1", topic: "once", say: "Hello" };
  expect((await Promise.all([post(event), post(event)])).sort()).toEqual([200, 202]);
  expect((await told("once", /^\[secret\]y+$/))[0]).toHaveLength(16_000);
  expect([model.requests.length, display.posts.length]).toEqual([1, 1]);
});

test("an admin approves from the request's own thread, and resumes after the model fails", async () => {
  const broken = { error: { status: 400 } };
  model.script({ calls: [mark("a")] }, broken, broken, "Done.");
  await post({ topic: "ask", say: "Go" });
  const [, id] = await told(
    "ask",
    /^Approval (\S+)\nTool: run_command\nRuns .*\necho a >> marks.txt\n.*approve or deny/,
  );
  expect(await vote("elsewhere", id, "approve")).toBe(202);
  await told("elsewhere", /Nothing changed. This thread has no such approval/);
  await vote("ask", id, "resume");
  await told("ask", /Nothing changed. No model step/);

  await vote("ask", id, "approve");
  for (const _ of [1, 2]) {
    await told("ask", new RegExp(`approval ${id} .* resume`));
    display.posts.length = 0;
    await vote("ask", id, "resume");
  }
  await told("ask", /^Done/);
  await vote("ask", id, "deny");
  await told("ask", /Nothing changed. This request was already approved by boss/);
  expect(await marks(id)).toEqual(["a"]);
});

test("a request that is too long, or was edited, can only be denied there", async () => {
  model.script({ calls: [command(`echo ${"x".repeat(24_000)}`)] }, { calls: [mark("a")] });
  await post({ topic: "long", say: "Go" });
  const [, long] = await told("long", /approval (\S+) is too long/);
  await vote("long", long, "approve");
  await told("long", /can only be denied/);
  await vote("long", long, "deny");

  const [, id] = await told("long", /^Approval (\S+)/);
  const { digest } = await api.call("getApproval", { params: { id } });
  await api.call("editApproval", { params: { id }, body: { digest, input: mark("b").arguments } });
  await vote("long", id, "approve");
  await told("long", /was edited, so it can only be denied/);
  await vote("long", id, "deny");
  await told("long", /^OK/);
  expect(await marks(id)).toEqual([]);
});

test("a guarded change comes in its three parts with its window, and deny revokes it while it sleeps", async () => {
  await setRules(rove, { decision: "ask", window: closedWindow().window });
  model.script({ calls: [guarded({ check: "true\nUndo · never" })] });
  await post({ topic: "later", say: "Go" });
  const [text, id] = await told("later", /^Approval (\S+).*/s);
  expect(text).toMatch(/It may start only .*\nOnce approved, it waits until .*02:00 \(UTC\)/);
  expect(text).toContain(
    "Check · every 30 seconds for 10 minutes · run_command\n| true\n| Undo · never\nUndo · once",
  );
  await vote("later", id, "approve");
  await told("later", /sleeps until .* deny to revoke/);
  await told("later", /^OK/);
  await vote("later", id, "deny");
  await told("later", /revoked by boss/);
  expect(await marks(id)).toEqual([]);
  await setRules(rove);
});

test("a reply is sent again only if it surely did not arrive", async () => {
  display.answers.push(503, 0, 303);
  model.script("First", "Second", "Third");
  await post({ topic: "flaky", say: "One" });
  await post({ topic: "flaky", say: "Two" });
  await post({ topic: "flaky", say: "Three" });
  await told("flaky", /Third/);
  expect(display.posts.map(({ say, status }) => `${say} ${status}`)).toEqual([
    "First 503",
    "First 0",
    "Second 303",
    "Third 204",
  ]);
  expect((await api.call("listUndelivered")).items).toMatchObject([
    { status: "unknown", thread: "flaky" },
    { status: "unknown", thread: "flaky" },
  ]);
});

test("past the limit of unfinished work a new message gets 503, and once deactivated 404", async () => {
  await rove.sql(`insert into turns (conversation_id, author_id, channel, status)
    select conversation_id, started_by, 'plugin', 'queued' from threads, generate_series(1, 1000) where thread = 'once'`);
  expect([await post({ id: "e2", say: "Hi" }), await post({ id: "e1", say: "Hi" })]).toEqual([
    503, 200,
  ]);
  expect(await rove.sql("select from receipts where key = 'e2'")).toEqual([]);
  await api.call("deactivatePlugin", { body: { id: plugin.id, revision: plugin.revision } });
  expect(await post({ say: "Hi" })).toBe(404);
});
