import { once } from "node:events";
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { describe, expect, test } from "vitest";
import { createClient } from "../../core/api/client.ts";
import { startChat, watch } from "../support/chat.ts";
import { command, mark } from "../support/model-server.ts";
import { addPerson } from "../support/people.ts";
import { ADMIN, eventually, signIn, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api, model } = rove;
const anyone = createClient(rove.url);
const statusOf = (call: Promise<unknown>) =>
  call.then(
    () => 200,
    ({ status }) => status,
  );
const tokenOf = ({ url }) => new URLSearchParams(new URL(url).hash.slice(1)).get("token");
const accept = (link, changes = {}) =>
  anyone.call("acceptInvitation", {
    body: { token: tokenOf(link), name: "Invited", password: ADMIN.password, ...changes },
  });

describe("an invitation", () => {
  test("makes one account with its address and role, however many race for it", async () => {
    const link = await api.call("invite", { body: { email: "New@Example.com", role: "approver" } });
    expect(await anyone.call("readInvitation", { body: { token: tokenOf(link) } })).toMatchObject({
      email: "new@example.com",
    });
    expect(await statusOf(accept(link, { name: undefined }))).toBe(400);
    expect(
      (await Promise.all([accept(link, { role: "admin" }), accept(link)].map(statusOf))).sort(),
    ).toEqual([200, 404]);

    const web = createClient(rove.url, {
      cookie: await signIn(rove.url, { ...ADMIN, email: "new@example.com" }),
    });
    expect(await web.call("getMe")).toMatchObject({ name: "Invited", role: "approver" });
    expect(
      await statusOf(api.call("invite", { body: { email: "new@example.com", role: "admin" } })),
    ).toBe(409);
  });

  test("is void once replaced, revoked, expired, or made by someone who is no longer an admin", async () => {
    const invite = (email, from = api) => from.call("invite", { body: { email, role: "admin" } });
    const leaver = await addPerson(rove, "admin");
    const [replaced, revoked, expired, orphaned] = [
      await invite("a@x.org"),
      await invite("b@x.org"),
      await invite("c@x.org"),
      await invite("d@x.org", leaver.api),
    ];
    await invite("a@x.org");
    await api.call("revokeInvitation", { params: revoked });
    await rove.sql("update invitations set expires_at = now() where id = $1", [expired.id]);
    await api.call("setRole", { params: leaver, body: { role: "member" } });

    for (const link of [replaced, revoked, expired, orphaned])
      expect(await statusOf(accept(link))).toBe(404);
    expect((await api.call("listInvitations")).items).toMatchObject([{ email: "a@x.org" }]);
  });
});

test("a new password, by link or by its owner, ends what the old one gave", async () => {
  const person = await addPerson(rove, "member");
  const [linked, chosen] = ["set through a link", "chosen by its owner"];
  await accept(await api.call("createPasswordLink", { params: person }), { password: linked });
  expect(
    await Promise.all(
      [person.web.call("getMe"), person.api.call("getMe"), signIn(rove.url, person)].map(statusOf),
    ),
  ).toEqual([401, 401, 401]);

  const web = createClient(rove.url, {
    cookie: await signIn(rove.url, { ...person, password: linked }),
    origin: rove.url,
  });
  expect(
    await statusOf(web.call("changePassword", { body: { current: "wrong", password: chosen } })),
  ).toBe(403);
  await web.call("changePassword", { body: { current: linked, password: chosen } });
  expect([
    await statusOf(web.call("getMe")),
    await statusOf(signIn(rove.url, { ...person, password: chosen })),
  ]).toEqual([401, 200]);
});

test("an approver sees the action, its requester and its reason, and an admin's tap shows no text", async () => {
  const [member, approver] = [
    await addPerson(rove, "member", "Asker"),
    await addPerson(rove, "approver"),
  ];
  const chat = await startChat(member);
  model.script(
    { text: "PRIVATE reply", calls: [command("echo private | tr a-z A-Z", { reason: "To see" })] },
    "PRIVATE answer",
  );
  const turnId = await chat.send("PRIVATE question");
  const approval = await chat.nextApproval();
  const seen = await approver.api.call("listApprovals");
  expect(seen.items).toMatchObject([{ requester: { name: "Asker" }, input: { reason: "To see" } }]);
  await approver.api.call("decide", {
    params: approval,
    body: { decision: "approve", digest: approval.digest },
  });
  await chat.finished(turnId);

  const tap = async (client) => (await client.open("tap", { query: { tail: 50 } })).text();
  expect(await tap(member.api)).toContain("result succeeded: PRIVATE");
  expect(await tap(approver.api)).toBe("");
  expect(await tap(api)).toMatch(/Asker {2}running: run_command echo/);
  const shown = [
    await tap(api),
    await approver.api.call("listApprovals"),
    await api.call("listAudit"),
    await api.call("listConversations"),
  ];
  expect(JSON.stringify(shown)).not.toContain("PRIVATE");
});

test("deactivation ends sign-ins, tokens, streams, turns and a terminal's sign-in at once", async () => {
  const person = await addPerson(rove, "member");
  const chat = await startChat(person);
  const viewers = [await watch(person.api, chat.id), await watch(person.web, chat.id)];
  model.script({ calls: [mark("a")] });
  await chat.send("Go");
  const approval = await chat.nextApproval();
  await chat.send("Queued");
  const device = await anyone.call("startDeviceSignIn", { body: { name: "Laptop" } });
  await person.web.call("decideDeviceSignIn", { body: { ...device, decision: "approve" } });

  await api.call("deactivate", { params: person });
  const access = () =>
    Promise.all(
      [person.web.call("getMe"), person.api.call("getMe"), signIn(rove.url, person)].map(statusOf),
    );
  expect(await access()).toEqual([401, 401, 401]);
  expect(await anyone.call("pollDeviceSignIn", { body: device })).toEqual({ status: "expired" });
  expect((await api.call("getApproval", { params: approval })).status).toBe("cancelled");
  expect(await rove.sql("select reason from turns where conversation_id = $1", [chat.id])).toEqual([
    { reason: "cancelled" },
    { reason: "cancelled" },
  ]);
  // Sooner than the keep-alive, which would notice too.
  await eventually(() => expect(viewers.map(({ ended }) => ended)).toEqual([true, true]), 10_000);

  await api.call("reactivate", { params: person });
  expect(await access()).toEqual([401, 401, 200]);
});

test("a request that is held open, or waits for a lock, does not outlive its admin's access", async () => {
  const leaver = await addPerson(rove, "admin");
  const headers = { authorization: `Bearer ${leaver.token}`, "content-type": "application/json" };
  const slow = request(`${rove.url}/api/conversations`, { method: "POST", headers });
  slow.write("{");
  const holder = new pg.Client(rove.databaseUrl);
  await holder.connect();
  await holder.query("begin; lock table models");
  const waiting = statusOf(leaver.api.call("removeModel", { params: rove.profile }));
  await eventually(async () =>
    expect(
      await rove.sql("select from pg_locks where relation = 'models'::regclass and not granted"),
    ).not.toEqual([]),
  );
  await api.call("deactivate", { params: leaver });
  await Promise.all([holder.end(), sleep(150)]);

  const [response] = await once(slow.end("}"), "response");
  expect([response.statusCode, await waiting]).toEqual([401, 403]);
  expect((await api.call("listModels")).items).toHaveLength(1);
});

test("the last admin cannot be removed, even by two admins removing each other, and a leaver's recovery key is void", async () => {
  const me = await api.call("getMe");
  const demote = (client, person) =>
    statusOf(client.call("setRole", { params: person, body: { role: "member" } }));
  expect([await demote(api, me), await statusOf(api.call("deactivate", { params: me }))]).toEqual([
    409, 409,
  ]);

  const [a, b] = [await addPerson(rove, "admin"), await addPerson(rove, "admin")];
  await a.api.call("deactivate", { params: me });
  expect(await a.api.call("getRecoveryKey")).toEqual({ holder: null });
  const recover = (recoveryKey) =>
    anyone.call("recover", { body: { recoveryKey, password: ADMIN.password } });
  expect(await statusOf(recover(rove.recoveryKey))).toBe(401);

  const race = await Promise.all([demote(a.api, b), demote(b.api, a)]);
  expect(race.filter((status) => status === 200)).toHaveLength(1);
  const left = race[0] === 200 ? a : b;
  expect(await recover((await left.api.call("replaceRecoveryKey")).recoveryKey)).toMatchObject({
    email: left.email,
  });
});
