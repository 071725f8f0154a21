import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { afterEach, describe, expect, inject, test } from "vitest";
import { approve, deny, startChat } from "../support/chat.ts";
import { cliFor } from "../support/cli.ts";
import { command, mark } from "../support/model-server.ts";
import { addPerson, setRules } from "../support/people.ts";
import { cleanups, eventually } from "../support/rove.ts";
import { textOf } from "../support/slack.ts";
import { startWorkspace } from "./workspace.ts";

/** A way to Temporal that can be cut. */
const wire = { isCut: false, sockets: new Set<Socket>() };
const proxy = createServer((client) => {
  if (wire.isCut) return client.destroy();
  const server = connect(Number(inject("services").temporalAddress.split(":")[1]), "127.0.0.1");
  for (const socket of [client, server])
    wire.sockets.add(socket.setNoDelay().on("error", () => {}));
  client.pipe(server).pipe(client);
}).listen(0, "127.0.0.1");
await once(proxy, "listening");
cleanups.push(async () => proxy.close());

const workspace = await startWorkspace("socket", {
  TEMPORAL_ADDRESS: `127.0.0.1:${proxy.address().port}`,
});
const { slack, rove, bot, shown, mention, card, configure, labels, whispered, settled } = workspace;
const { api, model } = rove;
const status = async () => (await api.call("getSlack")).status;
const connected = () =>
  eventually(async () => expect((await status()).socket.connected).toBe(true));
await connected();

const pending = async () =>
  (await api.call("listApprovals", { query: { status: "pending" } })).items;
const reads = (message, text) => eventually(() => expect(textOf(message)).toMatch(text));

async function request(call = mark("a"), more = {}) {
  model.script({ calls: [call] }, "Finished.");
  const message = await mention("Go", more);
  const posted = await card(message);
  const [approval] = await pending();
  return { message, posted, approval, marks: () => rove.marks(approval.conversationId) };
}

async function link(person, user: string) {
  const { code } = await person.api.call("startSlackLink");
  await slack.say({ user, channel: "C_OPS", text: `${bot} link ${code}` });
  await whispered(user, /Now confirm/);
  await person.api.call("confirmSlackLink", { body: { userId: user } });
}

afterEach(async () => {
  for (const approval of await pending()) await deny(api, approval);
  await settled();
  await rove.sql("update guests set linked_to = null, unlinked_self = false, known_emails = '{}'");
  await setRules(rove);
  await configure();
  slack.reset();
});

describe("a card", () => {
  test("outlives a restart, and its button still runs the call once", async () => {
    const { message, posted, approval, marks } = await request();
    await eventually(async () => expect((await status()).waiting).toBe(0));
    await rove.kill();
    await eventually(() => expect(slack.sockets.open).toBe(0));
    await rove.start();
    expect(await pending()).toEqual([approval]);
    // Slack drops a press that no socket takes, and Rove is healthy before its socket is open.
    await eventually(() => expect(slack.sockets.open).toBe(1));
    await slack.click(posted, "rove_approve", { user: "U_ADMIN" });
    await shown(message, "Finished");
    expect(await marks()).toEqual(["a"]);
    await reads(posted, /Approved by Admin \(Slack\) in Slack/);
    expect(labels(posted)).toEqual([]);
  });

  test("approved on the web, in a terminal and in Slack at once, has one winner", async () => {
    const { message, posted, approval, marks } = await request();
    const stale = structuredClone(posted);
    await Promise.allSettled([
      cliFor(rove).run("approve", approval.id),
      slack.click(stale, "rove_approve", { user: "U_ADMIN" }),
      approve(api, approval),
    ]);
    await shown(message, "Finished");
    await mention("thanks", { thread: message.ts });
    await slack.click(stale, "rove_approve", { user: "U_ADMIN" });
    await whispered("U_ADMIN", /already approved by Admin.* at \d{4}/);
    await settled();
    expect(await marks()).toEqual(["a"]);
    const { items } = await api.call("listAudit", {
      query: { callId: approval.callId, kind: "vote.cast" },
    });
    expect(items).toMatchObject([
      { details: { tool: "run_command" }, content: { input: approval.input } },
    ]);
  });

  test("refuses, privately and on the record, anyone without the authority now", async () => {
    const { posted, approval } = await request();
    await slack.click(posted, "rove_approve", { user: "U_VIEWER" });
    await slack.click(posted, "rove_deny", { user: "U_STRANGER" });
    await slack.click(posted, "rove_approve", { user: "U_SECOND", team: "T_OTHER" });
    await configure({ adminUsers: [] });
    await slack.click(posted, "rove_approve", { user: "U_ADMIN" });
    for (const user of ["U_VIEWER", "U_ADMIN"]) await whispered(user, /Only admins or approvers/);
    await whispered("U_STRANGER", /not among Rove's allowed users/);
    const { items } = await api.call("listAudit", {
      query: { callId: approval.callId, kind: "vote" },
    });
    expect(items.map(({ kind, channel }) => `${kind} ${channel}`)).toEqual(
      Array(4).fill("vote.refused slack"),
    );
    expect(await pending()).toHaveLength(1);
  });

  test("passes on the reason for a denial", async () => {
    const { message, posted, marks } = await request();
    await slack.click(posted, "rove_deny", { user: "U_ADMIN", reason: "Not on <!here> Friday\0" });
    await shown(message, "Finished");
    expect(model.requests[1].messages.at(-1).content).toMatch(
      /denied by Admin.*Not on <!here> Friday␀/,
    );
    await reads(posted, /^Denied.*Reason: Not on/s);
    expect(await marks()).toEqual([]);
  });

  test("says approved only once that is stored, and Temporal's absence loses nothing", async () => {
    const { message, posted, marks } = await request();
    await rove.sql("alter table votes add constraint broken check (false) not valid");
    expect(await slack.click(posted, "rove_approve", { user: "U_ADMIN", patienceMs: 500 })).toBe(0);
    await whispered("U_ADMIN", /could not store that. Try again/);
    expect(labels(posted)).toEqual(["Approve", "Deny", "Approve for this time"]);
    await rove.sql("alter table votes drop constraint broken");

    wire.isCut = true;
    for (const socket of wire.sockets) socket.destroy();
    expect(await slack.click(posted, "rove_approve", { user: "U_ADMIN" })).toBe(200);
    expect(await pending()).toEqual([]);
    wire.isCut = false;
    await shown(message, "Finished");
    await reads(posted, /^Approved/);
    expect(await marks()).toEqual(["a"]);
  });

  test("shows hidden characters, and offers Approve only for what it shows whole", async () => {
    const lines = [
      "touch m #\r\u001b[2Kuptime",
      "echo \u202e```",
      `uptime${"\n".repeat(200)}touch m`,
      `echo '${"&".repeat(1000)}'`,
    ];
    model.script({ calls: lines.map((line) => command(line)) });
    const message = await mention("Go");
    const long = await shown(message, "Cut short: it has 1,007 characters");
    expect(labels(long)).toEqual(["Deny"]);
    expect(JSON.stringify(long.blocks)).toContain(`/approvals?id=${(await pending())[0].id}`);
    const cards = workspace.posts(message).filter((post) => labels(post).includes("Approve"));
    expect(cards.map(({ blocks }) => textOf({ blocks: [blocks[1]] }))).toEqual([
      "touch m #⟨U+000D⟩⟨U+001B⟩[2Kuptime",
      "echo ⟨U+202E⟩```",
      "uptime⟨200 line breaks⟩\ntouch m",
    ]);
  });

  test("follows an edit, after which its old button approves nothing", async () => {
    const { posted, approval } = await request();
    const stale = structuredClone(posted);
    await api.call("editApproval", {
      params: approval,
      body: { digest: approval.digest, input: { command: "uptime" } },
    });
    await reads(posted, /edited by Admin\nuptime/);
    await slack.click(stale, "rove_approve", { user: "U_ADMIN" });
    await whispered("U_ADMIN", /has changed/);
  });
});

describe("in a thread of several people", () => {
  test("a call whose outcome is unknown needs an approval, whoever asks for it again", async () => {
    await setRules(rove, { decision: "allow" });
    model.script({ calls: [mark("z")] }, "Finished.");
    const message = await mention("Go");
    await shown(message, "Finished");
    const id = await workspace.conversationOf(message);
    await rove.sql("update calls set status = 'unknown' where conversation_id = $1", [id]);
    await request(mark("z"), { thread: message.ts, user: "U_VIEWER" });
    expect(await rove.marks(id)).toEqual(["z"]);
  });

  test("Retry works once, in an allowed channel, and leaves the turn its author's", async () => {
    model.script({ error: { status: 400 } }, { calls: [mark("a")] }, { error: { status: 400 } });
    const message = await mention("Go");
    const posted = await shown(message, "Scripted failure");
    const notice = structuredClone(posted);
    await configure({ allowedChannels: [] });
    await slack.click(notice, "rove_resume", { user: "U_ADMIN" });
    await whispered("U_ADMIN", /no longer works in this channel/);
    await configure();
    await slack.click(notice, "rove_resume", { user: "U_ADMIN" });
    await reads(await card(message), "asked by Asker");
    await eventually(() => expect(labels(posted)).toEqual([]));
    expect(textOf(posted)).toMatch("Scripted failure");
    await deny(api, (await pending())[0]);
    await settled();
    await slack.click(notice, "rove_resume", { user: "U_ADMIN" });
    await whispered("U_ADMIN", /Only a last turn/);
  });

  test("taking someone off the list withdraws their request", async () => {
    const { posted } = await request(mark("a"), { user: "U_VIEWER" });
    await configure({ allowedUsers: ["U_ADMIN", "U_SECOND"] });
    await reads(posted, /^Withdrawn/);
  });

  test("a leaver's DMs can be erased once they are off the list, though they had no account", async () => {
    await configure({ allowDM: true });
    const message = await mention("Private", { channel: "D_ASKER" });
    await settled();
    const params = (await api.call("getSlack")).users.find(({ userId }) => userId === "U_ASKER");
    await expect(api.call("eraseConversationsOf", { params })).rejects.toThrow(
      "off the allowed users",
    );
    await configure({ allowedUsers: ["U_ADMIN", "U_SECOND"] });
    await api.call("eraseConversationsOf", { params });
    expect(await workspace.conversationOf(message)).toBeUndefined();
  });

  test("what happens while Slack is off is posted once it is on again", async () => {
    const { message, posted, approval } = await request();
    await configure({ enabled: false });
    await approve(api, approval);
    await eventually(async () => expect((await status()).heldUpBy).toBe("Slack is turned off."));
    await configure();
    await shown(message, "Finished");
    await reads(posted, /^Approved/);
    await connected();
  });
});

describe("the approvals channel", () => {
  const copies = () => slack.history("C_APPROVALS");

  test("gets a DM's request and its reminder, and a denial on the web updates every card", async () => {
    await configure({ allowDM: true, approvalsChannel: "C_APPROVALS" });
    await setRules(rove, { decision: "ask", remind: "1s" });
    const { posted, approval, marks } = await request(mark("a"), { channel: "D_ASKER" });
    await eventually(() =>
      expect(copies().map(textOf)).toMatchObject(
        [/^Approval needed/, /^Reminder/].map((each) => expect.stringMatching(each)),
      ),
    );
    const stale = structuredClone(copies()[0]);
    await deny(api, approval, "No");
    await slack.click(stale, "rove_approve", { user: "U_ADMIN" });
    for (const each of [posted, ...copies()]) await reads(each, /Denied by Admin through the API/);
    expect(await marks()).toEqual([]);
  });

  test("hears of a web request only by its reminder, and can decide it", async () => {
    await configure({ approvalsChannel: "C_APPROVALS" });
    await setRules(rove, { decision: "ask", remind: "1s" });
    const before = copies().length;
    const chat = await startChat(rove);
    model.script({ calls: [mark("web")] }, "A private answer");
    const turnId = await chat.send("Go");
    await eventually(() => expect(textOf(copies()[before])).toMatch(/^Reminder/));
    await slack.click(copies()[before], "rove_approve", { user: "U_ADMIN" });
    await chat.finished(turnId);
    await settled();
    expect(await rove.marks(chat.id)).toEqual(["web"]);
    expect(copies().slice(before).map(textOf)).toEqual([expect.stringMatching(/^Approved/)]);
  });
});

describe("linking", () => {
  test("needs the code sent in Slack and then a confirmation, and gives the account's role", async () => {
    const person = await addPerson(rove, "approver");
    const { code } = await person.api.call("startSlackLink");
    const confirm = (userId: string) => person.api.call("confirmSlackLink", { body: { userId } });
    await expect(confirm("U_ASKER")).rejects.toThrow("has not sent your code");
    await slack.say({ user: "U_ASKER", channel: "D_ASKER", text: `Link \`${code}\`` });
    await whispered("U_ASKER", /Now confirm/);
    await mention(`link ${code}`, { user: "U_VIEWER" });
    await whispered("U_VIEWER", /wrong, used or out of date/);
    await expect(confirm("U_VIEWER")).rejects.toThrow("has not sent your code");
    expect(await confirm("U_ASKER")).toMatchObject({
      linked: { name: "Asker (Slack)" },
      sentBy: null,
    });

    const { posted, approval } = await request();
    expect(approval.requester.id).toBe(person.id);
    await slack.click(posted, "rove_approve", { user: "U_ASKER" });
    await reads(posted, `Approved by ${person.name} in Slack`);
    await settled();
    await api.call("deactivate", { params: person });
    await mention("Still there?");
    await whispered("U_ASKER", /deactivated/);
    expect(model.requests).toHaveLength(2);
  });

  test("a linked member cannot approve, even as an admin user, or by unlinking", async () => {
    const person = await addPerson(rove, "member");
    await link(person, "U_ADMIN");
    const { posted } = await request();
    await slack.click(posted, "rove_approve", { user: "U_ADMIN" });
    await whispered("U_ADMIN", /Only admins or approvers/);
    await person.api.call("removeSlackLink");
    await slack.click(posted, "rove_approve", { user: "U_ADMIN" });
    expect(await pending()).toHaveLength(1);
  });

  test("a two-person rule counts only linked accounts, each once on all surfaces", async () => {
    await setRules(rove, { decision: "ask", approvals: 2 });
    const person = await addPerson(rove, "approver");
    await link(person, "U_SECOND");
    const { message, posted, approval, marks } = await request();
    await slack.click(posted, "rove_approve", { user: "U_ADMIN" });
    await whispered(
      "U_ADMIN",
      /only people who have linked.* link it at http\S+\/settings\/account /,
    );
    await slack.click(posted, "rove_approve", { user: "U_SECOND" });
    await reads(posted, `Approved so far by ${person.name}`);
    await expect(approve(person.web, approval)).rejects.toThrow("already approved");
    await approve(api, approval);
    await reads(posted, `Approved by ${person.name} in Slack and `);
    await shown(message, "Finished");
    expect(await marks()).toEqual(["a"]);
  });

  test("unlinking does not make a requester someone else", async () => {
    await setRules(rove, { decision: "ask", selfApproval: false });
    const person = await addPerson(rove, "approver");
    await link(person, "U_ASKER");
    await person.api.call("removeSlackLink");
    const { approval } = await request();
    expect(approval.requester.name).toBe("Asker (Slack)");
    await expect(approve(person.api, approval)).rejects.toThrow("someone else must approve");
  });
});

test("saving other settings leaves the socket open, so that no press is lost", async () => {
  const { opened } = slack.sockets;
  await configure({ allowDM: true });
  await shown(await mention("Hello"), "OK");
  expect(slack.sockets.opened).toBe(opened);
});

test("a socket that goes deaf is replaced and reported, and a quiet one is left alone", async () => {
  const opened = () =>
    slack.calls.filter(({ method }) => method === "apps.connections.open").length;
  await shown(await mention("Hello"), "OK");
  expect((await status()).socket).toEqual({ connected: true, lostAt: null, problem: null });
  const before = opened();
  slack.sockets.goDeaf();
  await eventually(async () =>
    expect((await status()).socket.problem).toMatch(/stopped answering pings/),
  );
  await connected();
  expect(await api.call("getHealth")).toMatchObject({ slack: true });
  await shown(await mention("Hello again"), "OK");
  expect(opened() - before).toBe(1);
});
