import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { approve, deny, startChat, watch } from "../support/chat.ts";
import { cliFor, openChat } from "../support/cli.ts";
import { command, mark, silence } from "../support/model-server.ts";
import { addPerson, setRules } from "../support/people.ts";
import { eventually, startRove } from "../support/rove.ts";
import { connectTemporal, decoded } from "../support/temporal.ts";
import { age, columnsWith, finishedSweep, sweepNow } from "./support.ts";

const rove = await startRove({ env: { ROVE_LOG_LEVEL: "debug" } });
const temporal = await connectTemporal();
const { api, model } = rove;
const work = join(rove.dataDir, "work");
const taskQueue = `rove-${(await rove.sql("select id from installation"))[0].id}`;
await setRules(rove, { decision: "allow" }, { command: "printf", decision: "ask" });
await api.call("saveModel", {
  body: { ...rove.profile, name: "small", contextTokens: 16_000, images: true },
});

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

/** A conversation with the marker in every kind of content. Its last turn has failed. */
async function markedConversation(marker: string) {
  const chat = await startChat(rove, "small");
  const { params } = chat;
  const upload = async (name, ...parts) =>
    (await api.call("uploadAttachment", { params, query: { name }, file: new Blob(parts) })).id;
  const attachments = [await upload(`${marker}.txt`, marker), await upload("a.png", PNG, marker)];
  await upload(`unsent ${marker}.txt`, marker);
  model.script(
    {
      reasoning: marker,
      text: marker,
      calls: [
        command(`echo ${marker} | tee ${marker}.txt; yes ${marker} | head -c 40000`),
        { name: marker, arguments: { [marker]: marker } },
        command(`printf '${marker} denied'`),
        command(`printf '${marker} edited'`, { reason: marker }),
      ],
    },
    { text: marker, usage: { inputTokens: 15_500, outputTokens: 5 } },
  );
  const body = { text: marker, attachments, requestId: "first" };
  const { turnId } = await api.call("sendMessage", { params, body });
  const [denied, edited] = await chat.pending(2);
  await deny(api, denied, marker);
  const { digest } = await api.call("editApproval", {
    params: edited,
    body: { digest: edited.digest, input: { command: `printf ${marker}` } },
  });
  await api.call("decide", {
    params: edited,
    body: { decision: "approve", digest, reason: marker },
  });
  await chat.finished(turnId);

  await rove.sql("update calls set status = 'unknown' where id = $1", [edited.callId]);
  await api.call("answerUnknownOutcome", {
    params: edited,
    body: { happened: true, note: marker },
  });
  model.fallback = ({ messages }) =>
    /^Summarise/.test(messages[0].content)
      ? marker
      : { error: { status: 400, body: { message: marker } } };
  expect((await chat.ask(marker)).error).toContain(marker);
  model.reset();
  // These come from other sources of tools, or from a worker that was lost.
  await rove.sql(
    `with found as (update conversations set found_tools = array[$2] where id = $1),
       stale as (update approvals set summary = $2, warning = $2, stale_because = $2 where id = $3)
     insert into deltas (conversation_id, turn_id, data) values ($1, $4, to_json($2::text))`,
    [chat.id, marker, denied.id, turnId],
  );
  await rove.sql("analyze");

  expect(await columnsWith(rove, marker)).toEqual([
    ...["approvals.reason", "approvals.stale_because", "approvals.summary", "approvals.warning"],
    ...["attachments.data", "attachments.ends", "attachments.name", "audit_content.content"],
    ...["calls.input", "calls.output", "calls.subject", "calls.tool"],
    ...["conversations.found_tools", "conversations.summary", "conversations.title"],
    ...["deltas.data", "events.data", "messages.opaque", "messages.text", "stored_texts.text"],
    "votes.reason",
  ]);
  expect(await readdir(join(work, chat.id))).toEqual([`${marker}.txt`]);
  return { ...chat, turnId };
}

async function expectGone(marker: string, { id }) {
  expect(await columnsWith(rove, marker)).toEqual([]);
  await eventually(() => expect(existsSync(join(work, id))).toBe(false));
  const files = await execa({ reject: false })`grep -rl ${marker} ${rove.dataDir}`;
  expect(files).toMatchObject({ exitCode: 1, stdout: "" });
  expect(rove.log()).not.toContain(marker);

  const workflows = await Array.fromAsync(
    temporal.workflow.list({ query: `TaskQueue = '${taskQueue}'` }),
  );
  const histories = workflows.map(({ workflowId, runId }) =>
    temporal.workflow.getHandle(workflowId, runId).fetchHistory(),
  );
  const record = decoded([await Promise.all(histories), workflows.map(({ raw }) => raw)]);
  expect(record).toContain(id);
  expect(record).not.toContain(marker);
  expect(await api.call("verifyAudit")).toMatchObject({ ok: true });
}

test("expired content is in no table, log, working folder or Temporal history, and the conversation goes on", async () => {
  const chat = await markedConversation("MARKER_EXPIRED");
  const { params } = chat;
  const viewer = await watch(api, chat.id);
  const usage = await api.call("getUsage");
  await age(rove, chat.id, 15);
  const before = await api.call("getConversation", { params });
  await api.call("archiveConversation", { params });
  await api.call("switchModel", { params, body: { model: "scripted" } });
  expect(Date.parse(before.expiresAt) - Date.parse(before.updatedAt)).toBe(14 * 86_400_000);
  expect((await api.call("getConversation", { params })).expiresAt).toBe(before.expiresAt);

  await temporal.schedule.getHandle(`${taskQueue}-retention`).trigger();
  expect(await finishedSweep(rove)).toMatchObject({ erased: 1, startedBy: null });
  await expectGone("MARKER_EXPIRED", chat);
  expect(await api.call("getUsage")).toEqual(usage);
  expect(await api.call("getConversation", { params })).toMatchObject({
    ...{ title: "", expiresAt: null, erasedAt: expect.any(String) },
    ...{ updatedAt: before.updatedAt, lastSeq: before.lastSeq, erasedSeq: before.lastSeq },
  });
  await expect(api.call("resumeTurn", { params })).rejects.toMatchObject({ status: 409 });
  expect(
    await api.call("sendMessage", { params, body: { text: "a", requestId: "first" } }),
  ).toEqual({ turnId: chat.turnId });

  model.script({ calls: [command("ls -a")] }, "Afresh.");
  await chat.ask("Again");
  expect(model.requests[0].messages.slice(1)).toEqual([{ role: "user", content: "Again" }]);
  expect((await chat.results())[0].output.trim()).toBe(".\n..");
  const page = await api.call("listTurns", { params, query: { limit: 1 } });
  expect([page.items[0].seq, page.nextCursor]).toEqual([before.lastSeq + 1, undefined]);
  const resumed = await watch(api, chat.id, "3");
  await eventually(() => {
    expect(resumed.events).toEqual(page.items);
    expect(viewer.events.at(-1)).toEqual(page.items.at(-1));
  });
  expect(await api.call("getConversation", { params })).toMatchObject({ title: "Again" });
});

test("so is a deleted conversation's, unless a hold forbids it", async () => {
  const chat = await markedConversation("MARKER_DELETED");
  const { params } = chat;
  const hold = await api.call("placeHold", {
    body: { scope: "conversation", target: chat.id, reason: "Case 7" },
  });
  expect(await api.call("getConversation", { params })).toMatchObject({
    held: true,
    expiresAt: null,
  });
  await expect(api.call("deleteConversation", { params })).rejects.toThrow("legal hold");
  await api.call("liftHold", { params: hold, body: { reason: "Settled" } });

  await api.call("deleteConversation", { params });
  await expectGone("MARKER_DELETED", chat);
  await expect(api.call("getConversation", { params })).rejects.toMatchObject({ status: 404 });
  const { items } = await api.call("listAudit", { query: { limit: 3 } });
  expect(items.map(({ details, content }) => [details.change, content?.reason])).toEqual([
    ["deleted a conversation of their own", undefined],
    ["lifted a legal hold on", "Settled"],
    ["placed a legal hold on", "Case 7"],
  ]);
});

test("deleting stops a reply, a request and a command, with the messages behind them", async () => {
  const [replying, asking, running] = await Promise.all([1, 2, 3].map(() => startChat(rove)));
  model.script(
    { text: ["Half", silence] },
    { calls: [command("printf a")] },
    { calls: [command("echo a > marks.txt; sleep 600", { timeoutSeconds: 900 })] },
  );
  await replying.send("Go");
  await eventually(() => expect(model.requests).toHaveLength(1));
  await asking.send("Go");
  const approval = await asking.nextApproval();
  await running.send("Go");
  await eventually(async () => expect(await rove.marks(running.id)).toEqual(["a"]));

  for (const chat of [replying, asking, running]) {
    await chat.send("Next");
    await api.call("deleteConversation", { params: chat.params });
  }
  await expect(approve(api, approval)).rejects.toMatchObject({ status: 404 });
  await eventually(async () => {
    expect(existsSync(join(work, running.id))).toBe(false);
    const query = `TaskQueue = '${taskQueue}' and RoveKind in ('turn', 'approval') and ExecutionStatus != 'Completed'`;
    expect(await Array.fromAsync(temporal.workflow.list({ query }))).toEqual([]);
  });
  expect(model.requests).toHaveLength(3);
});

test("a missed sweep runs without its Schedule, and a replica that was down clears its own folders", async () => {
  const [chat, kept] = [await startChat(rove), await startChat(rove)];
  const mess = `ln -s ${work}/${kept.id} link; mkdir -p shut/in; chmod 0 shut/in shut
    for level in $(seq 30); do mkdir ${"d".repeat(200)} && cd ${"d".repeat(200)}; done; echo > bottom`;
  model.script({ calls: [mark("kept")] }, "Done.");
  await kept.ask("Go");
  await chat.ask("Go");
  await mkdir(join(work, chat.id));
  await execa({ cwd: join(work, chat.id) })`bash -c ${mess}`;
  const strangers = join(work, crypto.randomUUID());
  await mkdir(strangers);
  await age(rove, chat.id, 15);
  const last = await finishedSweep(rove);

  await rove.kill();
  await temporal.schedule.getHandle(`${taskQueue}-retention`).delete();
  await rove.sql("update sweeps set started_at = now() - interval '3 days'");
  const replica = await rove.startReplica();
  expect(await finishedSweep(replica, last.id)).toMatchObject({ erased: 1, startedBy: null });
  await replica.kill();
  expect(existsSync(join(work, chat.id))).toBe(true);
  const inUse = join(work, `${chat.id}.3`);
  await mkdir(inUse);
  await writeFile(join(inUse, "new"), "New");

  await rove.start();
  await eventually(() => expect(existsSync(join(work, chat.id))).toBe(false));
  expect(await readFile(join(inUse, "new"), "utf8")).toBe("New");
  expect([await rove.marks(kept.id), existsSync(strangers)]).toEqual([["kept"], true]);
});

test("bad periods and holds are refused with their cause", async () => {
  for (const privateDays of [0, 1.5, 3651, "14"]) {
    await expect(
      api.call("setRetention", { body: { privateDays, publicDays: 90 } }),
    ).rejects.toThrow("whole number of days");
  }
  for (const [body, cause] of [
    [{ scope: "everything", reason: " " }, "Give a reason"],
    [{ scope: "everything", target: "a", reason: "a" }, "target"],
    [{ scope: "person", target: "nobody", reason: "a" }, "no such person"],
    [{ scope: "conversation", target: "1", reason: "a" }, "conversation's id"],
  ]) {
    await expect(api.call("placeHold", { body })).rejects.toThrow(cause);
  }
});

test("the terminal shortens, previews, holds, sweeps and erases, and loses nothing without a yes", async () => {
  const leaver = await addPerson(rove, "member", "Leaver");
  const [old, fresh] = [await startChat(leaver), await startChat(leaver)];
  await Promise.all([old.ask("Private words"), fresh.ask("Private words")]);
  await age(rove, old.id, 10);
  const cli = cliFor(rove);
  const run = (line: string) => cli.run("retention", ...line.split(" "));

  expect(await run("set --days 7")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("will erase 1 conversation. Add --yes"),
  });
  expect((await run("set --days 7 --yes")).stdout).toContain("after 7 idle days, or 90");
  const held = await run(`hold person ${leaver.email.toUpperCase()} --reason Case`);
  const { stdout } = await run("preview");
  expect(stdout).toMatch(new RegExp(`${old.id} +Leaver .* held`));
  expect(stdout).not.toContain("Private");
  expect((await sweepNow(rove)).held).toBe(1);
  await run(`lift ${/hold (\w{8})/.exec(held.stdout)[1]} --reason Settled --yes`);
  expect((await run("sweep --yes")).stdout).toBe("✓ Erased 1 conversation.\n");
  await api.call("deactivate", { params: leaver });
  expect((await run(`erase ${leaver.email} --yes`)).stdout).toBe("✓ Erased 2 conversations.\n");
  expect(await columnsWith(rove, "Private words")).toEqual([]);
});

test("the terminal shows a conversation's expiry, and deletes it", async () => {
  const listed = await startChat(rove);
  await listed.ask("Listed words");
  const cli = cliFor(rove);
  const [, id] = /^(\w{8}) +Listed words +\d+ \w+ \d{4}/m.exec(
    (await cli.run("conversations")).stdout,
  );
  expect((await cli.run("conversations", "delete", id, "--yes")).code).toBe(0);

  const chat = await openChat(rove, "Chatted words");
  await chat.see("If it stays idle, this conversation expires at");
  await chat.send("/delete");
  await chat.see("for good? y / n › ");
  chat.enter("y");
  await chat.see("Deleted the conversation");
  expect(await columnsWith(rove, "ed words")).toEqual([]);
});
