import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, inject, onTestFinished, test } from "vitest";
import {
  button,
  cards,
  expectAccessible,
  field,
  OUTAGE,
  openPage,
  replies,
  say,
  shows,
} from "../support/browser.ts";
import { approve, startChat } from "../support/chat.ts";
import { command, mark } from "../support/model-server.ts";
import { cleanups, eventually, type Rove, startRove } from "../support/rove.ts";

const IDLE_MS = 3000;

/** A reverse proxy that closes idle connections, and answers 502 while it has no `upstream`. */
async function startProxy(upstream?: string) {
  const server = createServer((incoming, response) => {
    if (!proxy.upstream) return void response.writeHead(502).end();
    const isStream = /^\/api\/.*\/events/.test(incoming.url);
    if (isStream) {
      proxy.opened++;
      proxy.streams++;
      response.on("close", () => proxy.streams--);
    }
    const headers = { ...incoming.headers, origin: proxy.upstream };
    const outgoing = request(
      proxy.upstream + incoming.url,
      { method: incoming.method, headers },
      (answer) => {
        if (response.destroyed) return void answer.destroy();
        response.writeHead(answer.statusCode, answer.headers).flushHeaders();
        pipeline(answer, response, () => {});
      },
    );
    pipeline(incoming, outgoing, () => {});
    outgoing.on("error", () => response.destroy());
    if (isStream) response.setTimeout(IDLE_MS, () => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanups.push(async () => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const proxy = { url, upstream, opened: 0, streams: 0, cut: () => server.closeAllConnections() };
  return proxy;
}

/** Stands between Rove and the shared Temporal, so that one test can take Temporal away. */
async function startTemporalRelay() {
  const [host, port] = inject("services").temporalAddress.split(":");
  const sockets = new Set();
  const server = createTcpServer((socket) => {
    sockets.add(socket);
    pipeline(socket, connect(Number(port), host), socket, () => sockets.delete(socket));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = async () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  cleanups.push(stop);
  return { address: `127.0.0.1:${server.address().port}`, stop };
}

let rove: Rove;
let temporal: Awaited<ReturnType<typeof startTemporalRelay>>;
beforeAll(async () => {
  temporal = await startTemporalRelay();
  rove = await startRove({
    env: { ROVE_KEEPALIVE_SECONDS: "1", TEMPORAL_ADDRESS: temporal.address },
  });
});

test("case 23: a quiet stream stays open, and a cut reply resumes on another replica", async () => {
  const proxy = await startProxy(rove.url);
  const [second, third] = [Promise.withResolvers(), Promise.withResolvers()];
  rove.model.script(
    { calls: [mark("a")] },
    { text: ["one ", second.promise, "two ", third.promise, "three"] },
  );
  const page = await openPage(proxy, "/", { expected: [OUTAGE, /status of 502/] });
  await say(page, "Go");
  await button(page, "Approve").waitFor();
  const quiet = sleep(IDLE_MS * 1.5);
  const replica = await rove.startReplica();
  await quiet;
  onTestFinished(replica.kill);
  expect(proxy).toMatchObject({ opened: 2, streams: 2 });

  await button(page, "Approve").click();
  await shows(replies(page), /^one$/);
  proxy.upstream = undefined;
  proxy.cut();
  await page.getByText("Connection lost").waitFor();
  second.resolve();
  proxy.upstream = replica.url;
  await shows(replies(page), /^one two$/);
  third.resolve();
  await shows(replies(page), /^one two three$/);
  await button(page, "Stop").waitFor({ state: "detached" });
  await page.getByText("Connection lost").waitFor({ state: "detached" });
  expect(await cards(page).count()).toBe(1);
});

test("a hidden tab lets go of its streams, and catches up when it is shown", async () => {
  const proxy = await startProxy(rove.url);
  const rest = Promise.withResolvers();
  rove.model.script({ text: ["before ", rest.promise, "after"], calls: [mark("a")] });
  const page = await openPage(proxy, "/");
  // Headless Chromium treats every tab as visible.
  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await say(page, "Go");
  await shows(replies(page), "before");

  await setHidden(true);
  await eventually(() => expect(proxy.streams).toBe(0));
  rest.resolve();
  await eventually(async () => expect((await rove.api.call("listApprovals")).pending).toBe(1));
  await setHidden(false);
  await shows(replies(page), /^before after$/);
  await page.getByRole("link", { name: "Approvals 1 pending" }).waitFor();
  await button(page, "Stop").click();
  await page.getByText("Stopped.", { exact: true }).waitFor();
});

test("commands that a crash interrupted wait for an answer, in the chat and in the inbox", async () => {
  rove.model.script(
    ...["a", "b"].map((x) => ({ calls: [command(`echo ${x} >> marks.txt; sleep 20`)] })),
  );
  const page = await openPage(rove, "/", { expected: [OUTAGE, /status of 503/] });
  const id = await say(page, "Go");
  await button(page, "Approve").click();
  const other = await startChat(rove);
  await other.send("Go");
  await approve(rove.api, await other.nextApproval());
  await eventually(async () =>
    expect([await rove.marks(id), await rove.marks(other.id)]).toEqual([["a"], ["b"]]),
  );
  await rove.kill();
  // Saves waiting for the claims to lapse, which the fault tests do.
  await rove.sql("update calls set claim_expires_at = now() where status = 'running'");
  await rove.start();
  await shows(cards(page), /Outcome unknown.*Check whether this happened/s);
  await shows(replies(page), "OK.");
  await page.getByRole("link", { name: "Approvals 2 pending" }).waitFor();
  await expectAccessible(page);

  await field(page, "Note (optional)").fill("The line is there");
  await page.keyboard.press("Enter");
  await button(page, "It happened").click();
  await shows(cards(page), /Happened.*Admin says that it happened.*The line is there/s);
  await page.getByRole("link", { name: "Approvals 1 pending" }).click();
  const item = page.getByRole("article", { name: "Unknown outcome" });
  await shows(item, "echo b");
  await button(item, "It did not").click();
  await shows(item, "Admin says that it did not happen");
  await page.getByRole("link", { name: "Approvals", exact: true }).waitFor();
  expect(await other.eventsOf("tool.resolved")).toMatchObject([{ answer: { happened: false } }]);
});

// Last, because Temporal stays away.
test("case 5: with Temporal down, the card says approved because the decision is stored", async () => {
  rove.model.script({ calls: [mark("a")] });
  const page = await openPage(rove, "/");
  const id = await say(page, "Go");
  await button(page, "Approve").waitFor();
  await temporal.stop();
  await button(page, "Approve").click();
  await shows(cards(page), "Approved by Admin");
  const { items } = await rove.api.call("listApprovals");
  expect(items[0]).toMatchObject({ conversationId: id, status: "approved" });
  expect(await cards(page).innerText()).not.toMatch(/Running|Succeeded/);
});
