import { expect, test } from "vitest";
import { mcpDriver } from "../support/mcp.ts";
import { followOnce, protectWithOAuth } from "../support/mcp-oauth.ts";
import { startMcpServer, textResult } from "../support/mcp-server.ts";
import { addPerson } from "../support/people.ts";
import { eventually, signIn, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api } = rove;
const { request, call, server } = mcpDriver(rove);
const cookie = await signIn(rove.url);

async function connect(client = {}) {
  const mock = await startMcpServer();
  const provider = await protectWithOAuth(mock);
  const added = await api.call("addMcpServer", {
    body: { name: "desk", url: mock.url, ...client },
  });
  const params = { id: added.id };
  const authorize = async () => followOnce((await api.call("beginMcpSignIn", { params })).url);
  return { mock, provider, added, params, authorize };
}

const finish = async (callback: URL, as = cookie) =>
  (await followOnce(callback, { cookie: as })).searchParams.get("signIn");

test("a sign-in works once, only for the admin who began it, and ends with signing out", async () => {
  const { added, params, authorize } = await connect();
  expect(added.health).toMatchObject({ status: "needs-sign-in" });
  const callback = await authorize();
  expect(await finish(callback, (await addPerson(rove, "admin")).cookie)).toBe("expired");
  expect(await finish(callback)).toBe("done");
  expect(await finish(callback)).toBe("expired");
  expect(await server("desk")).toMatchObject({
    signedIn: true,
    health: { status: "ok" },
    tools: [{ name: "note" }],
  });

  const { result } = await request("desk/note");
  expect(await api.call("signOutOfMcpServer", { params })).toMatchObject({
    signedIn: false,
    health: { status: "needs-sign-in" },
  });
  expect((await result())?.status).toBe("stale");
});

test("an answer from another issuer, a refusal and an answer for an old address sign nobody in", async () => {
  const { mock, provider, params, authorize } = await connect();
  const [foreign, denied, late] = [await authorize(), await authorize(), await authorize()];
  foreign.searchParams.set("iss", mock.origin);
  denied.searchParams.set("error", "access_denied");
  expect([await finish(foreign), await finish(denied)]).toEqual(["failed", "denied"]);
  await api.call("changeMcpServer", { params, body: { url: `${mock.url}?v=2` } });
  expect(await finish(late)).toBe("expired");
  expect(provider.accessTokens.size).toBe(0);
});

test("a provider's endpoints pass the guard, and its sign-in page must be a web address", async () => {
  const { provider, authorize } = await connect();
  provider.metadata = { registration_endpoint: `${rove.url}/api/health` };
  await expect(authorize()).rejects.toThrow(/could not begin.*Rove's own/);
  provider.metadata = { authorization_endpoint: "app:open" };
  await expect(authorize()).rejects.toThrow("sign-in page is refused");
});

test("an entered client is used in place of registering, and with one issuer only", async () => {
  const { provider, authorize } = await connect({
    clientId: "entered-id",
    clientSecret: "entered-client-secret",
  });
  expect(await finish(await authorize())).toBe("done");
  expect(provider.registrations).toBe(0);
  provider.named.issuer = (await protectWithOAuth(await startMcpServer())).origin;
  await expect(authorize()).rejects.toThrow("names another OAuth provider");
});

test("a renewal leaves a request valid and both tokens masked, and an ended grant asks for a sign-in", async () => {
  const { mock, provider, authorize } = await connect();
  await finish(await authorize());
  const [old] = provider.accessTokens;
  mock.answer = ({ request }) => textResult(`${old} ${request.headers.authorization}`);
  const { approved } = await request("desk/note");
  provider.accessTokens.clear();
  expect(await approved()).toEqual({ status: "succeeded", output: "[secret] Bearer [secret]" });

  provider.accessTokens.clear();
  provider.refreshTokens.clear();
  expect(await call("desk/note")).toEqual({
    status: "failed",
    output: expect.stringMatching(/^Not run.*sign in/),
  });
  expect(await server("desk")).toMatchObject({
    signedIn: false,
    health: { status: "needs-sign-in" },
  });
});

test("two replicas that find the token expired refresh it once, and both go on", async () => {
  const { mock, provider, params, authorize } = await connect();
  await finish(await authorize());
  const replica = await rove.startReplica();
  const requests = [await request("desk/note"), await request("desk/note")];
  const { refusals } = provider.named;
  provider.accessTokens.clear();
  const release = Promise.withResolvers<void>();
  provider.beforeRefresh = () => release.promise;

  // Temporal picks the worker for a call, so a check is what puts each replica in the race.
  const checks = [api, replica.api].map((each) => each.call("checkMcpServer", { params }));
  await eventually(() => expect(provider.named.refusals).toBeGreaterThanOrEqual(refusals + 2));
  const calls = requests.map(({ approved }) => approved());
  await eventually(() => expect(provider.named.refusals).toBeGreaterThanOrEqual(refusals + 3));
  release.resolve();

  expect((await Promise.all(checks)).map(({ health }) => health.status)).toEqual(["ok", "ok"]);
  expect((await Promise.all(calls)).map((result) => result?.status)).toEqual([
    "succeeded",
    "succeeded",
  ]);
  expect([provider.refreshes, mock.calls.length]).toEqual([1, 2]);
});
