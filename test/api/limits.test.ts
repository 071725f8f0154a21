import * as fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { Rate } from "../../api/rate.ts";
import { Retrier } from "../../cli/retry.ts";
import { SILENT } from "../../cli/serve/reach.ts";
import { Refusal } from "../../core/errors.ts";
import { deny, startChat, watch } from "../support/chat.ts";
import { mark } from "../support/model-server.ts";
import { addPerson } from "../support/people.ts";
import { eventually, startRove } from "../support/rove.ts";

const RATE = 8;
const rove = await startRove({
  env: { ROVE_RATE_LIMIT: String(RATE), ROVE_STREAM_LIMIT: "2", ROVE_PROXY_HOPS: "1" },
});
afterEach(() => vi.useRealTimers());

function ask(path: string, headers: Record<string, string>, method = "GET") {
  return fetch(rove.url + path, { method, headers });
}

async function expectRefused(answer: Promise<Response>, sentence: RegExp) {
  const response = await answer;
  expect(response.status).toBe(429);
  const seconds = Number(response.headers.get("retry-after"));
  expect(seconds).toBeGreaterThan(0);
  expect(seconds).toBeLessThanOrEqual(60);
  const { message } = await response.json();
  expect(message).toMatch(sentence);
  expect(message).toContain(`Wait ${seconds} second`);
}

test("past the rate a person starts nothing new, but can repeat, deny, stop and freeze", async () => {
  const { api, token } = await addPerson(rove, "approver");
  const chat = await startChat({ api });
  rove.model.script({ calls: [mark("a"), mark("b")] });
  const message = { params: chat.params, body: { text: "Go", requestId: "first" } };
  const { turnId } = await api.call("sendMessage", message);
  // Their token, that conversation and that message make three.
  for (let count = 3; count < RATE; count++) await startChat({ api });

  const headers = { authorization: `Bearer ${token}` };
  await expectRefused(ask("/api/conversations", headers, "POST"), /start 8 things a minute/);
  for (const requestId of [undefined, "second"]) {
    const refused = api.call("sendMessage", { ...message, body: { text: "Go", requestId } });
    await expect(refused).rejects.toMatchObject({ status: 429 });
  }
  expect(await api.call("sendMessage", message)).toEqual({ turnId });
  expect((await deny(api, (await chat.pending(2))[0])).status).toBe("denied");
  expect(await chat.stop()).toEqual({ turnId });
  expect(await api.call("setFreeze", { body: { frozen: true } })).toMatchObject({ frozen: true });
  await startChat(rove);
});

test("a replica adds a person's starts to the count that all replicas share", async () => {
  const { api, id } = await addPerson(rove, "member");
  const key = `work by ${id}`;
  const counted = () => rove.sql("select count from attempts where key = $1", [key]);
  await eventually(async () => expect(await counted()).toEqual([{ count: 1 }]));
  // As another replica would.
  await rove.sql("update attempts set count = count + 4 where key = $1", [key]);
  await Promise.all([startChat({ api }), startChat({ api })]);
  await eventually(async () => expect(await counted()).toEqual([{ count: 7 }]));
});

test("a person's streams are limited, of whatever kind, and a closed one makes room", async () => {
  const { api, token } = await addPerson(rove, "admin");
  const chat = await startChat({ api });
  const [first] = [await watch(api, chat.id), await watch(api, chat.id)];
  const paths = ["/tap", "/api/approvals/events", "/api/audit/export"];
  for (const path of [...paths, `/api/conversations/${chat.id}/events`])
    await expectRefused(ask(path, { authorization: `Bearer ${token}` }), /2 streams open/);
  expect(await chat.events()).toEqual([]);
  await watch(rove.api, (await startChat(rove)).id);
  first.close();
  await eventually(() => watch(api, chat.id));
});

test("an open route is limited for each network, and health is not", async () => {
  const from = (address: string) => ({ "x-forwarded-for": address });
  for (let count = 1; count <= RATE; count++)
    expect((await ask("/api/setup", from(`2001:db8::${count}`))).status).toBe(200);
  await expectRefused(ask("/api/setup", from("2001:db8::ff")), /8 times a minute/);
  expect((await ask("/api/setup", from("2001:db8:0:1::1"))).status).toBe(200);
  const others = [
    "/api/auth/methods",
    ...Array(RATE + 1)
      .fill(["/health", "/ready"])
      .flat(),
  ];
  for (const path of others) expect((await ask(path, from("2001:db8::1"))).status).toBe(200);
});

test("a rate allows exactly its share of each minute, names the wait and forgets idle keys", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  const uses = fc.array(fc.tuple(fc.constantFrom("a", "b"), fc.nat(20_000)), { size: "medium" });
  await fc.assert(
    fc.asyncProperty(uses, async (steps) => {
      const rate = new Rate(2, SILENT);
      const allowed = { a: [], b: [] };
      for (const [key, ms] of steps) {
        vi.advanceTimersByTime(ms);
        const now = performance.now();
        if (now >= allowed[key][0] + 60_000) allowed[key] = [];
        const wait = allowed[key].length < 2 ? 0 : (allowed[key][0] + 60_000 - now) / 1000;
        expect(rate.take(key)).toBe(Math.ceil(wait));
        if (wait === 0) allowed[key].push(now);
      }
      vi.advanceTimersByTime(60_000);
      rate.take("c");
      expect(rate.size).toBe(1);
    }),
  );
});

test("a rate takes up what other replicas have counted, and goes on alone without Postgres", async () => {
  vi.useFakeTimers({ toFake: ["performance", "setTimeout"] });
  const share = vi.fn().mockRejectedValueOnce(new Error("down"));
  const rate = new Rate(5, SILENT, share.mockResolvedValue({ count: 5, leftMs: 9000 }));
  for (const uses of [2, 1]) {
    for (let use = 0; use < uses; use++) expect(rate.take("a")).toBe(0);
    await vi.runAllTimersAsync();
    expect(share).toHaveBeenLastCalledWith("a", uses);
  }
  expect(rate.take("a")).toBe(9);
});

test("the terminal waits out a limit, and says why", async () => {
  const tell = vi.fn();
  const request = vi.fn().mockRejectedValueOnce(new Refusal(429, "Wait 1 second."));
  expect(await new Retrier(tell).persist(request.mockResolvedValue("sent"))).toBe("sent");
  expect(tell).toHaveBeenCalledWith("Wait 1 second. Trying again…");
});
