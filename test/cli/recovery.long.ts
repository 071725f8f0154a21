import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer, request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { approve, startChat } from "../support/chat.ts";
import { CONTEXT, cliFor, count, nextApproval, openChat, QUESTION } from "../support/cli.ts";
import { command, mark, silence } from "../support/model-server.ts";
import { startRove } from "../support/rove.ts";

const rove = await startRove({ env: { ROVE_KEEPALIVE_SECONDS: "1" } });

/** Passes requests on to Rove, except that it loses the answers that `loses` picks. */
async function startProxy(loses = (_path: string) => false) {
  const lastEventIds = [];
  const server = createServer((incoming, response) => {
    const { method, headers, url } = incoming;
    if (url.endsWith("/events")) lastEventIds.push(headers["last-event-id"]);
    const onward = request(rove.url + url, { method, headers }, (answer) => {
      if (loses(url)) response.destroy();
      else answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    response.on("close", () => onward.destroy());
    incoming.pipe(onward.on("error", () => response.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, token: rove.token, lastEventIds, cut: () => server.closeAllConnections() };
}

test("after kill -9, a request is approved inline or with rove approve, and runs once", async () => {
  const calls = [command("df -h; echo df >> marks.txt")];
  rove.model.script({ text: "Let me check.", calls }, { text: "Let me check.", calls });
  rove.model.fallback = "There is plenty of room.";
  const cli = cliFor(rove);
  const inline = await openChat(rove, "How much disk space is free?");
  await inline.see(QUESTION);
  const first = await nextApproval(rove);
  const elsewhere = await openChat(rove, "How much disk space is free?");
  await elsewhere.see(QUESTION);
  const tap = cli.terminal("tap");
  await tap.see("Watching");
  const before = (await cli.run("approvals", "--json")).stdout;
  const second = JSON.parse(before).items.find(({ id }) => id !== first.id);

  await rove.kill();
  await inline.see("Cannot reach Rove");
  await rove.start();
  await inline.see("Connected again.");
  await tap.see("The feed was interrupted");
  expect((await cli.run("approvals", "--json")).stdout).toBe(before);

  inline.enter("y");
  expect(await cli.run("approve", second.id)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("┃ $ df -h"),
  });
  for (const chat of [inline, elsewhere]) {
    await chat.see("There is plenty of room.");
    await chat.send("/exit");
    expect((await chat.exited).code).toBe(0);
    const parts = ["Let me check.", "┃ $ df -h", "│ Filesystem", "plenty of room"];
    expect(parts.map((part) => count(chat.text(), part))).toEqual([1, 1, 1, 1]);
  }
  expect(await rove.marks(first.conversationId)).toEqual(["df"]);
  expect(await rove.marks(second.conversationId)).toEqual(["df"]);
  await tap.see("answer: There is plenty of room.");
  expect(tap.text()).not.toContain("\n\n");
});

test("after kill -9, a different reply starts afresh, and a command's outcome is unknown", async () => {
  rove.model.script(
    { calls: [command("echo a >> marks.txt; echo $((6*7)); sleep 60")] },
    { text: ["alpha", silence] },
  );
  rove.model.fallback = "beta";
  const running = await openChat(rove, "Go");
  await running.see(QUESTION);
  const { conversationId } = await nextApproval(rove);
  running.enter("y");
  await running.see("│ 42");
  const replying = await openChat(rove, "Go");
  await replying.see("alpha");

  await rove.kill();
  await rove.start();
  await replying.see("The reply above was interrupted, and is discarded.\n\n");
  await replying.see("beta");
  const [, , callId] = (await running.see(/rove resolve \S+ not-happened/)).split(" ");
  await running.see("OUTCOME UNKNOWN");
  await running.see("beta");
  expect(count(running.text(), "│ 42")).toBe(1);
  expect(await rove.marks(conversationId)).toEqual(["a"]);

  const cli = cliFor(rove);
  expect((await cli.run("approvals")).stdout).toContain(`│ rove resolve ${callId} happened\n`);
  expect(JSON.parse((await cli.run("approvals", "--json")).stdout).unknown).toMatchObject([
    { callId },
  ]);
  expect(
    await cli.run("resolve", callId.slice(0, 8), "happened", "--note", "One line"),
  ).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/┃ \$ echo a.*\n└ ✓ it happened\n$/),
  });
  expect(await cli.run("resolve", callId, "not-happened")).toMatchObject({
    code: 1,
    stderr: "This call's outcome is already known.\n",
  });
  await running.see("One line\n└ ✓ it happened");
  await running.send("And now?");
  await running.see("beta");
});

test("a connection that is cut mid-reply resumes with no gap or repeat", async () => {
  const proxy = await startProxy();
  const [wasCut, resumed] = [Promise.withResolvers(), Promise.withResolvers()];
  rove.model.script({ text: ["one ", wasCut.promise, "two ", resumed.promise, "three"] });
  const chat = cliFor(proxy).start("chat");
  chat.child.stdin.end("Count\n");
  await chat.see("one");
  proxy.cut();
  wasCut.resolve();
  await chat.see("two");
  resumed.resolve();
  expect((await chat.exited).stdout).toBe(
    `Model: scripted\n\n› Count\n\none two three\n\n${CONTEXT}\n\n`,
  );
  expect(proxy.lastEventIds).toEqual(["0", "1"]);
  expect(rove.model.requests).toHaveLength(1);
});

test("a message whose receipt is lost is sent again, with one upload and one turn", async () => {
  let sends = 0;
  const proxy = await startProxy((path) => path.endsWith("/messages") && ++sends === 1);
  const cli = cliFor(proxy);
  await writeFile(`${cli.home}/a.log`, "one line");
  const result = await cli.run("chat", "-p", "Once", "--file", "a.log");
  expect(result).toMatchObject({ code: 0, stdout: "OK.\n" });
  expect(sends).toBe(2);
  expect(rove.model.requests).toHaveLength(1);
  expect(rove.model.requests[0].messages.at(-1).content).toContain("one line");
  expect(await rove.sql("select name from attachments")).toEqual([{ name: "a.log" }]);
});

test("an approval that is decided from three places at once has one winner", async () => {
  rove.model.script({ calls: [mark("a")] });
  const chat = await startChat(rove);
  const turnId = await chat.send("Go");
  const { id } = await chat.nextApproval();
  const results = await Promise.all([1, 2, 3].map(() => cliFor(rove).run("approve", id)));
  expect(results.map(({ code }) => code).sort()).toEqual([0, 1, 1]);
  expect(count(results.map(({ stderr }) => stderr).join(""), "already approved by Admin at")).toBe(
    2,
  );
  await chat.finished(turnId);
  expect(await rove.marks(chat.id)).toEqual(["a"]);
});

test("the question goes away when the request expires", async () => {
  rove.model.script({ calls: [mark("a")] }, "Too late.");
  const chat = await openChat(rove, "Go");
  await chat.see(QUESTION);
  const { id, digest } = await nextApproval(rove);
  await rove.sql("update approvals set expires_at = now() where id = $1", [id]);
  // A decision makes Rove look at the deadline without waiting for its timer.
  await expect(approve(rove.api, { id, digest })).rejects.toMatchObject({ status: 409 });
  await chat.see("└ ✗ expired");
  await chat.see("Too late.");
});
