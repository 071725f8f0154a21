import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, test } from "vitest";
import { createClient } from "../../core/api/client.ts";
import { approve, joinDeltas, startChat, watch } from "../support/chat.ts";
import { command, mark } from "../support/model-server.ts";
import { cleanups, eventually, startRove } from "../support/rove.ts";

const rove = await startRove({ env: { ROVE_KEEPALIVE_SECONDS: "1" } });
const { api, model } = rove;

/** A proxy that closes any connection that is quiet for three seconds. */
async function startImpatientProxy() {
  const proxy = createServer((client) => {
    const server = connect(Number(new URL(rove.url).port), "127.0.0.1");
    const cut = () => [client, server].map((socket) => socket.destroy());
    client.setTimeout(3000, cut).pipe(server).pipe(client);
    for (const socket of [client, server]) socket.on("error", cut).on("close", cut);
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  cleanups.push(async () => proxy.close());
  return createClient(`http://127.0.0.1:${proxy.address().port}`, {
    authorization: `Bearer ${rove.token}`,
  });
}

async function readLive(name) {
  const stop = new AbortController();
  cleanups.push(async () => stop.abort());
  const { body } = await api.open(name, { signal: stop.signal });
  const live = { text: "" };
  const write = (piece) => {
    live.text += piece;
  };
  body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write }))
    .catch(() => {});
  return live;
}

test("a quiet stream outlives a proxy's idle limit, and resumes on another replica with no gap or repeat", async () => {
  const chat = await startChat(rove);
  const replica = await rove.startReplica();
  const gate = Promise.withResolvers();
  const words = Array.from({ length: 60 }, (_, index) => `w${index} `);
  model.script(
    { calls: [command("true")] },
    { text: [...words.slice(0, 20), gate.promise, ...words.slice(20)], delayMs: 5 },
  );
  await chat.send("Go");
  const approval = await chat.nextApproval();
  const first = await watch(await startImpatientProxy(), chat.id);
  expect(first.headers.get("x-accel-buffering")).toBe("no");
  expect(first.headers.get("cache-control")).toContain("no-transform");
  await eventually(() => expect(first.comments).toBeGreaterThanOrEqual(10));

  await approve(api, approval);
  await eventually(() => expect(first.text()).toContain("w5 "));
  first.close();
  await eventually(() => expect(first.ended).toBe(true));
  const second = await watch(replica.api, chat.id, first.lastEventId);
  await eventually(() => expect(second.text()).toBe(words.slice(0, 20).join("")));
  gate.resolve(undefined);
  await eventually(() => expect(second.events.at(-1)?.type).toBe("turn.finished"));

  const seen = [...first.events, ...second.events];
  expect(joinDeltas(seen)).toBe(words.join(""));
  expect(seen.filter((event) => "seq" in event)).toEqual(await chat.events());
  let length = 0;
  for (const { offset, text } of second.events.filter(({ type }) => type === "text.delta")) {
    expect(offset).toBe(length);
    length += text.length;
  }
  await replica.stop();
});

test("one huge chunk of text arrives whole", async () => {
  const chat = await startChat(rove);
  const viewer = await watch(api, chat.id);
  const text = "😀é".repeat(50_000);
  model.script({ text: [text, new Promise(() => {})] });
  await chat.send("Go");
  await eventually(() => expect(viewer.text() === text).toBe(true));
  await chat.stop();
});

test("the inbox's stream tells of each change", async () => {
  const inbox = await readLive("watchApprovals");
  const changes = () => inbox.text.split("inbox.changed").length - 1;
  await eventually(() => expect(changes()).toBe(1));
  const chat = await startChat(rove);
  model.script({ calls: [mark("a")] });
  await chat.send("Go");
  await eventually(() => expect(changes()).toBe(2));
  await chat.stop();
  await eventually(() => expect(changes()).toBe(3));
});

test("tap gives one harmless line for each event, live or as a tail", async () => {
  const live = await readLive("tap");
  const chat = await startChat(rove);
  model.script({ calls: [command("echo one\necho two")] }, "Two\nlines \u001b[2J");
  await chat.askAndApprove("Count");
  const tail = await (await api.open("tap", { query: { tail: 7 } })).text();

  expect(
    tail.replaceAll(new RegExp(`^\\S+Z  ${chat.id.slice(0, 8)}  Admin  `, "gm"), "").split("\n"),
  ).toEqual([
    "message: Count",
    "approval pending: run_command echo one ⏎ echo two",
    "approval approved by Admin: run_command echo one ⏎ echo two",
    "running: run_command echo one ⏎ echo two",
    "result succeeded: one two",
    "answer: Two lines ⟨U+001B⟩[2J",
    "turn answered (40 tokens in, 10 out)",
    "",
  ]);
  await eventually(() => expect(live.text.replace(/^\n/gm, "")).toBe(tail));
});
