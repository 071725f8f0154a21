import { describe, expect, test } from "vitest";
import { createClient } from "../../core/api/client.ts";
import { startChat, watch } from "../support/chat.ts";
import { ADMIN, eventually, SETUP_SECRET, signIn, startRove } from "../support/rove.ts";

// As in production: an HTTPS origin, with a proxy that names each caller's address.
const ORIGIN = "https://rove.example";
const rove = await startRove({ setUp: false, env: { ROVE_URL: ORIGIN } });
const from = (address: string) =>
  createClient(rove.url, { "x-forwarded-for": `198.51.100.9, ${address}` });
const anyone = from("192.0.2.1");
const browser = async (account = ADMIN) =>
  createClient(rove.url, { cookie: await signIn(rove.url, account), origin: ORIGIN });
const holder = (token: string) => createClient(rove.url, { authorization: `Bearer ${token}` });
const statusOf = (call: Promise<unknown>) =>
  call.then(
    () => 200,
    ({ status }) => status,
  );
let recoveryKey = "";

test("setup needs its secret, is won by one racer, and stays closed", async () => {
  const setUp = (setupSecret: string) => anyone.open("setUp", { body: { ...ADMIN, setupSecret } });
  expect(await anyone.call("getSetup")).toEqual({ required: true });
  expect(await statusOf(setUp("wrong"))).toBe(401);

  const race = await Promise.allSettled(Array.from({ length: 6 }, () => setUp(SETUP_SECRET)));
  expect(race.map((each) => (each.value ?? each.reason).status).sort()).toEqual([
    201, 409, 409, 409, 409, 409,
  ]);
  ({ recoveryKey } = await race.find(({ value }) => value).value.json());
  expect(await rove.sql("select role from people")).toEqual([{ role: "admin" }]);

  await rove.kill();
  await rove.start();
  expect(await anyone.call("getSetup")).toEqual({ required: false });
  expect([await statusOf(setUp(SETUP_SECRET)), await statusOf(setUp("wrong"))]).toEqual([409, 409]);
});

describe("a sign-in", () => {
  test("is an HTTP-only, secure cookie for eight hours, whatever the address's letter case", async () => {
    const response = await anyone.open("signIn", {
      body: { ...ADMIN, email: " Admin@Example.COM " },
    });
    const [cookie] = response.headers.getSetCookie();
    expect(cookie.split("; ").slice(1).sort()).toEqual([
      "HttpOnly",
      "Max-Age=28800",
      "Path=/",
      "SameSite=Lax",
      "Secure",
    ]);
    expect(await response.json()).toEqual({
      id: expect.any(String),
      name: "Admin",
      email: ADMIN.email,
      role: "admin",
    });
  });

  test("ends at its deadline, which use does not extend", async () => {
    const client = await browser();
    await rove.sql("update sign_ins set expires_at = now() + interval '1 minute'");
    await client.call("getMe");
    await rove.sql("update sign_ins set expires_at = expires_at - interval '1 minute'");
    expect(await statusOf(client.call("getMe"))).toBe(401);
  });

  test("is revoked at sign-out, with its open streams and no other sign-in", async () => {
    const [leaving, staying] = [await browser(), await browser()];
    const viewer = await watch(leaving, (await startChat({ api: leaving })).id);
    await leaving.call("signOut");
    expect([await statusOf(leaving.call("getMe")), await statusOf(staying.call("getMe"))]).toEqual([
      401, 200,
    ]);
    await eventually(() => expect(viewer.ended).toBe(true), 10_000);
  });

  test("fails alike for a wrong password and an unknown account", async () => {
    const attempt = (email) =>
      from("192.0.2.2")
        .call("signIn", { body: { email, password: "wrong" } })
        .catch((error) => error);
    expect(await attempt("nobody@example.com")).toEqual(await attempt(ADMIN.email));
    expect((await attempt(ADMIN.email)).status).toBe(401);
  });
});

test("a token is shown once, works without an Origin, and can be revoked", async () => {
  const web = await browser();
  const { token, ...listed } = await web.call("createToken", { body: { name: "Deploys" } });
  await holder(token).call("createConversation", { body: {} });
  expect((await web.call("listTokens")).items).toEqual([listed]);
  await web.call("revokeToken", { params: listed });
  expect(await statusOf(holder(token).call("getMe"))).toBe(401);
});

test("a terminal gets one token after its code is approved, and none if it is denied or late", async () => {
  const web = await browser();
  const start = () => anyone.call("startDeviceSignIn", { body: { name: "Laptop" } });
  const poll = ({ deviceCode }) => anyone.call("pollDeviceSignIn", { body: { deviceCode } });
  const decide = ({ userCode }, decision) =>
    web.call("decideDeviceSignIn", { body: { userCode: userCode.toLowerCase(), decision } });
  const [approved, denied, late] = [await start(), await start(), await start()];
  expect(approved.verificationUrl).toBe(`${ORIGIN}/device`);
  expect(await poll(approved)).toEqual({ status: "pending" });

  await decide(approved, "approve");
  const polls = await Promise.all([poll(approved), poll(approved)]);
  expect(polls.map(({ status }) => status).sort()).toEqual(["approved", "expired"]);
  expect(await holder(polls.find(({ token }) => token).token).call("getMe")).toMatchObject({
    name: "Admin",
  });

  await decide(denied, "deny");
  expect(await poll(denied)).toEqual({ status: "denied" });
  await rove.sql("update device_sign_ins set expires_at = now()");
  expect(await statusOf(decide(late, "approve"))).toBe(404);
  expect(await poll(late)).toEqual({ status: "expired" });
});

describe("attempt limits", () => {
  const attempt = (address, changes = {}) =>
    statusOf(from(address).call("signIn", { body: { ...ADMIN, ...changes } }));

  test("stop a stranger's guesses, parallel ones too, across a restart, and not the admin", async () => {
    const guesses = await Promise.all(
      Array.from({ length: 14 }, (_, index) =>
        attempt(`2001:db8::${index}`, { password: "guess" }),
      ),
    );
    expect(guesses.sort()).toEqual([...Array(10).fill(401), ...Array(4).fill(429)]);
    await rove.kill();
    await rove.start();
    expect(await attempt("2001:db8::ffff")).toBe(429);
    expect(await attempt("192.0.2.3")).toBe(200);

    await rove.sql("update attempts set resets_at = now()");
    expect(await attempt("2001:db8::ffff")).toBe(200);
  });

  test("stop one address from trying many accounts", async () => {
    await attempt("192.0.2.4", { email: "a@example.com" });
    await rove.sql(
      "update attempts set count = count + 28 where key like 'sign-in from 192.0.2.4%'",
    );
    expect(await attempt("192.0.2.4", { email: "b@example.com" })).toBe(401);
    expect(await attempt("192.0.2.4", { email: "c@example.com" })).toBe(429);
  });

  test("stop many addresses from trying one account, except where it has signed in before", async () => {
    await attempt("192.0.2.5", { password: "guess" });
    await rove.sql("update attempts set count = count + 99 where key = $1", [
      `sign-in ${ADMIN.email}`,
    ]);
    expect([await attempt("192.0.2.6"), await attempt("192.0.2.3")]).toEqual([429, 200]);
  });

  test("leave a browser that has signed in before alone, even at a stranger's address", async () => {
    const headers = { "x-forwarded-for": "192.0.2.3", "sec-fetch-site": "same-origin" };
    const first = await createClient(rove.url, headers).open("signIn", { body: ADMIN });
    const cookie = first.headers.getSetCookie()[1].split(";")[0];
    await rove.sql("update attempts set count = 10 where key like '% from 192.0.2.3%'");
    expect(await attempt("192.0.2.3")).toBe(429);
    expect(
      await statusOf(
        createClient(rove.url, { ...headers, cookie }).call("signIn", { body: ADMIN }),
      ),
    ).toBe(200);
  });

  test("cover the recovery key", async () => {
    const guess = () =>
      statusOf(
        from("192.0.2.7").call("recover", {
          body: { recoveryKey: "guess", password: ADMIN.password },
        }),
      );
    expect((await Promise.all(Array.from({ length: 11 }, guess))).sort()).toEqual([
      ...Array(10).fill(401),
      429,
    ]);
  });
});

test("the recovery key works once, revokes every sign-in and token, and is replaced", async () => {
  const web = await browser();
  const script = holder((await web.call("createToken", { body: { name: "Old" } })).token);
  const viewer = await watch(script, (await startChat({ api: script })).id);
  const password = "a brand new password";
  const recover = (key) => anyone.call("recover", { body: { recoveryKey: key, password } });

  const race = await Promise.allSettled([recover(recoveryKey), recover(` ${recoveryKey}\r\n`)]);
  expect(race.map(({ reason }) => reason?.status).sort()).toEqual([401, undefined]);
  expect([await statusOf(web.call("getMe")), await statusOf(script.call("getMe"))]).toEqual([
    401, 401,
  ]);
  await eventually(() => expect(viewer.ended).toBe(true), 10_000);
  expect(await statusOf(browser())).toBe(401);
  expect(await statusOf(browser({ ...ADMIN, password }))).toBe(200);
  expect(await statusOf(recover(race.find(({ value }) => value).value.recoveryKey))).toBe(200);
});

test("Rove refuses to start with another ROVE_SECRET", async () => {
  await rove.stop();
  await expect(rove.start({ ROVE_SECRET: "x".repeat(32) })).rejects.toThrow(
    "ROVE_SECRET is not the one",
  );
});
