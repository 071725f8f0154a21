import { beforeAll, beforeEach, expect, test } from "vitest";
import { createClient } from "../../core/api/client.ts";
import { type Claims, startProvider, visitor } from "../support/oidc.ts";
import { addPerson, setRules } from "../support/people.ts";
import { ADMIN, eventually, type Rove, startRove } from "../support/rove.ts";

let rove: Rove;
let provider: Awaited<ReturnType<typeof startProvider>>;
let origin: string;

beforeAll(async () => {
  rove = await startRove();
  provider = await startProvider(rove);
  origin = new URL((await rove.api.call("getSso")).redirectUri).origin;
});

beforeEach(async () => {
  await rove.api.call("saveSso", { body: provider.settings });
});

const errorIn = (url: string) => new URL(url).searchParams.get("error");
const accountOf = async (email: string) =>
  (await rove.api.call("listPeople")).items.find((person) => person.email === email);
const audit = async (kind: string, limit: number) =>
  (await rove.api.call("listAudit", { query: { kind, limit } })).items.reverse();

/** Signs in from a new browser. The address is verified unless `claims` say otherwise. */
async function signIn(username: string, claims: Claims, { next = "/", at = provider } = {}) {
  at.accounts.set(username, { email: `${username}@example.com`, email_verified: true, ...claims });
  const browser = visitor(rove);
  const landed = await browser.step(await browser.authorize({ username }, next));
  const web = createClient(rove.url, { cookie: browser.cookieFor(origin), origin });
  const me = await web.call("getMe").catch(() => undefined);
  return { landed, error: errorIn(landed), web, me };
}

test("the role follows the groups at each sign-in, and the highest wins", async () => {
  const first = await signIn("mover", { name: "Mover", groups: ["other", "staff"] });
  expect(first.me).toMatchObject({ name: "Mover", email: "mover@example.com", role: "member" });
  for (const [groups, role] of [
    [["staff", "rove-admins", "sre"], "admin"],
    ["On call, EU", "approver"],
    [["staff", "Rove-Admins"], "member"],
  ] as [Claims["groups"], string][]) {
    expect((await signIn("mover", { groups })).me).toMatchObject({ id: first.me.id, role });
    expect(await first.web.call("getMe")).toMatchObject({ role });
  }
  expect((await accountOf("mover@example.com")).signsInWith).toEqual(["sso"]);
});

test("someone in no mapped group gets no account", async () => {
  for (const groups of [["other"], [], undefined]) {
    expect(await signIn("outsider", { groups })).toMatchObject({ error: "group", me: undefined });
  }
  expect(await accountOf("outsider@example.com")).toBeUndefined();
});

test("an admin who has left every group loses sign-ins, tokens, links, the key and the role", async () => {
  const { web } = await signIn("leaver", { groups: ["rove-admins"] });
  const { token } = await web.call("createToken", { body: { name: "Script" } });
  await web.call("invite", { body: { email: "friend@example.com", role: "admin" } });
  await web.call("replaceRecoveryKey");

  expect(await signIn("leaver", { groups: [] })).toMatchObject({ error: "group", me: undefined });
  for (const client of [web, createClient(rove.url, { authorization: `Bearer ${token}` })]) {
    await expect(client.call("getMe")).rejects.toMatchObject({ status: 401 });
  }
  expect((await rove.api.call("listInvitations")).items).toEqual([]);
  expect(await rove.api.call("getRecoveryKey")).toEqual({ holder: null });
  expect((await accountOf("leaver@example.com")).role).toBe("member");
  expect((await signIn("leaver", { groups: ["sre"] })).me.role).toBe("approver");
});

test("a deactivated person is turned away, and their account is neither changed nor linked", async () => {
  const { me } = await signIn("paused", { groups: ["staff"] });
  const local = await addPerson(rove, "member", "gone");
  for (const { id } of [me, local]) await rove.api.call("deactivate", { params: { id } });
  for (const username of ["paused", "gone"]) {
    expect(await signIn(username, { groups: ["rove-admins"] })).toMatchObject({
      error: "deactivated",
      me: undefined,
    });
  }
  expect(await accountOf(me.email)).toMatchObject({ role: "member", active: false });
  expect((await accountOf(local.email)).signsInWith).toEqual(["password"]);
  await rove.api.call("reactivate", { params: { id: me.id } });
  expect((await signIn("paused", { groups: ["staff"] })).me).toEqual(me);
});

test("only a verified address joins an existing account", async () => {
  const { id, email } = await addPerson(rove, "approver", "local");
  const claims = { email: email.toUpperCase(), groups: ["staff"] };
  for (const [email_verified, error] of [
    [false, "email"],
    [undefined, "conflict"],
  ] as const) {
    expect(await signIn("claimant", { ...claims, email_verified })).toMatchObject({
      error,
      me: undefined,
    });
  }
  expect(await accountOf(email)).toMatchObject({ role: "approver", signsInWith: ["password"] });
  expect((await signIn("owner", claims)).me).toMatchObject({ id, role: "member" });
  expect((await accountOf(email)).signsInWith).toEqual(["password", "sso"]);
});

test("a new account needs an address that is not known to be unverified", async () => {
  const groups = ["staff"];
  expect((await signIn("new", { groups, email: undefined })).error).toBe("email");
  expect((await signIn("new", { groups, email_verified: false })).error).toBe("email");
  expect((await signIn("new", { groups, email_verified: undefined })).me.email).toBe(
    "new@example.com",
  );
});

test("an address that a rule names as an approver must be verified", async () => {
  await setRules(rove, {
    decision: "ask",
    remind: [{ after: "5m", approvers: ["Named@example.com"] }],
  });
  const groups = ["staff"];
  expect((await signIn("named", { groups, email_verified: undefined })).error).toBe("email");
  expect((await signIn("named", { groups })).me.email).toBe("named@example.com");
  await setRules(rove);
});

test("an account follows its subject, and not its address", async () => {
  const groups = ["staff"];
  const { me } = await signIn("first-holder", { groups });
  expect(await signIn("second-holder", { groups, email: me.email })).toMatchObject({
    error: "conflict",
    me: undefined,
  });
  expect((await signIn("first-holder", { groups, email: ADMIN.email })).me).toEqual(me);
});

test("the last admin keeps the role", async () => {
  const admins = (await rove.api.call("listPeople")).items.filter(({ role }) => role === "admin");
  expect(admins).toHaveLength(1);
  const { me } = await signIn("admin", { groups: ["staff"] });
  expect(me).toMatchObject({ email: ADMIN.email, role: "admin" });
});

test("an answer works once, with its own state, in the browser that asked", async () => {
  provider.accounts.set("careful", { email: "careful@example.com", groups: ["staff"] });
  const browser = visitor(rove);
  const answer = await browser.authorize({ username: "careful" });
  const cookie = browser.cookieFor(origin);
  const altered = new URL(answer);
  altered.searchParams.set("state", "another");

  expect(errorIn(await visitor(rove).step(answer))).toBe("expired");
  expect(errorIn(await browser.step(altered.href))).toBe("expired");
  expect(await accountOf("careful@example.com")).toBeUndefined();
  expect(await browser.step(answer)).toBe(`${origin}/`);
  expect(errorIn(await browser.step(answer))).toBe("expired");

  const again = await fetch(answer, { headers: { cookie }, redirect: "manual" });
  expect(errorIn(again.headers.get("location"))).toBe("provider");
  expect(again.headers.getSetCookie()).toEqual([expect.stringMatching(/^rove-sso=;/)]);
});

test("next is kept, through a failure too, but cannot leave the origin", async () => {
  const land = async (next: string, groups = ["staff"]) =>
    (await signIn("walker", { groups }, { next })).landed;
  expect(await land("/audit?text=a%20b")).toBe(`${origin}/audit?text=a%20b`);
  expect(await land("/approvals", [])).toBe(`${origin}/sign-in?error=group&next=%2Fapprovals`);
  expect(new URL(await land(`${origin}//other.invalid`)).origin).toBe(origin);
  // The last is too long for a cookie. Only the header is read: no address here is visited.
  for (const next of [
    "https://other.invalid",
    "//other.invalid",
    "/\\other.invalid",
    `${origin}@other.invalid`,
    `blob:${origin}/x`,
    "javascript:1",
    `/${"語".repeat(900)}`,
  ]) {
    expect(await land(next)).toBe(`${origin}/`);
  }
});

test("the secret is never shown, and is kept only for the same issuer", async () => {
  const { clientSecret, ...kept } = provider.settings;
  const save = (changes: object) => rove.api.call("saveSso", { body: { ...kept, ...changes } });
  for (const ending of ["/.well-known/openid-configuration", "/", ""])
    await save({ issuer: provider.issuer + ending });
  expect((await signIn("walker", { groups: ["staff"] })).error).toBeNull();

  const other = await startProvider(rove, { claimsInToken: true });
  await expect(save({ issuer: other.issuer })).rejects.toThrow(
    "again, because the issuer has changed",
  );
  const saved = await save(other.settings);
  // The same subject at another issuer is someone else.
  const { me } = await signIn(
    "walker",
    { email: "other@example.com", groups: ["sre"] },
    { at: other },
  );
  expect(me).toMatchObject({ email: "other@example.com", role: "approver" });

  const seen = [
    saved,
    await rove.api.call("getSso"),
    await audit("settings.sso", 50),
    await rove.sql("select * from installation"),
    rove.log(),
  ];
  expect(JSON.stringify(seen)).toContain(other.issuer);
  expect(JSON.stringify(seen)).not.toContain(clientSecret);
});

test("settings that could not work are refused, and the saved ones stay", async () => {
  const before = await rove.api.call("getSso");
  const save = (changes: object) =>
    rove.api.call("saveSso", { body: { ...provider.settings, ...changes } });
  await expect(save({ issuer: `${provider.issuer}/wrong` })).rejects.toThrow(
    "issuer: No OpenID Connect provider",
  );
  await expect(save({ groups: {} })).rejects.toThrow("groups: Give at least one group");
  expect(await rove.api.call("getSso")).toEqual(before);
});

test("each sign-in and each failure is in the audit log", async () => {
  const groups = ["staff"];
  const { me } = await signIn("logged", { groups });
  await signIn("stranger", {});
  const browser = visitor(rove);
  const cancelled = await browser.authorize({ cancel: "yes" });
  await browser.step(cancelled);
  await browser.step(cancelled);
  await rove.api.call("saveSso", {
    body: { ...provider.settings, clientSecret: "not-the-secret" },
  });
  await signIn("logged", { groups });
  await eventually(() => expect(rove.log()).toContain("invalid_client"));
  const stopped = await startProvider(rove);
  await rove.api.call("saveSso", { body: stopped.settings });
  await stopped.close();
  expect(errorIn(await browser.authorize({}))).toBe("unavailable");
  await rove.api.call("removeSso");
  expect(await rove.api.call("getSignInMethods")).toEqual({ sso: null });
  expect(errorIn(await browser.authorize({}))).toBe("unavailable");

  const failed = (cause: string) => ({
    kind: "sign-in.failed",
    channel: "web",
    details: { method: "sso", cause },
  });
  expect(await audit("sign-in", 7)).toMatchObject([
    { kind: "sign-in.succeeded", actor: { id: me.id }, channel: "web", details: { method: "sso" } },
    { ...failed("group"), content: { email: "stranger@example.com" } },
    ...["provider", "expired", "provider", "unavailable", "unavailable"].map(failed),
  ]);
  expect(await rove.api.call("verifyAudit")).toMatchObject({ ok: true });
});

test("failures from one address are limited, but hold back no good sign-in", async () => {
  await rove.sql("update attempts set count = 60 where key like 'sso from %'");
  await expect(rove.api.call("finishSso")).rejects.toMatchObject({ status: 429 });
  expect((await signIn("logged", { groups: ["staff"] })).me.role).toBe("member");
});
