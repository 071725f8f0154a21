import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { routes } from "../../core/api/routes.ts";
import { startChat } from "../support/chat.ts";
import { startRove } from "../support/rove.ts";

const rove = await startRove();
const { api } = rove;
const chat = await startChat(rove);

test("conversations are listed in pages, the latest written to first, and can be archived and restored", async () => {
  const chats = [await startChat(rove), await startChat(rove), await startChat(rove)];
  await chats[0].ask("  First\nquestion ");
  await chats[0].ask("Second");
  const list = (query = {}) => api.call("listConversations", { query });
  const ids = async (query) => (await list(query)).items.map(({ id }) => id);

  const page = await list({ limit: 2 });
  expect(page.items).toMatchObject([
    { id: chats[0].id, title: "First question" },
    { id: chats[2].id },
  ]);
  expect(await list({ limit: 2, cursor: page.nextCursor })).toEqual({
    items: [expect.objectContaining({ id: chats[1].id }), expect.objectContaining({ id: chat.id })],
  });

  for (const { params } of chats) await api.call("archiveConversation", { params });
  expect([await ids(), await ids({ archived: "true" })]).toEqual([
    [chat.id],
    [chats[0].id, chats[2].id, chats[1].id],
  ]);
  await api.call("restoreConversation", { params: chats[1].params });
  await chats[2].ask("A message brings it back");
  expect(await ids()).toEqual([chats[2].id, chats[1].id, chat.id]);
});

describe("bad input", () => {
  const messages = `/api/conversations/${chat.id}/messages`;
  const send = (method, path, body, headers = {}) =>
    fetch(rove.url + path, {
      method,
      body,
      headers: {
        authorization: `Bearer ${rove.token}`,
        "content-type": "application/json",
        ...headers,
      },
    });

  test.each([
    ["no text", "{}", 400, "text:"],
    ["blank text", '{"text":" \\n"}', 400, "text: Write a message"],
    ["a number", '{"text":5}', 400, "text:"],
    ["a list", "[]", 400, "body:"],
    ["broken JSON", '{"text":', 400, "not valid JSON"],
    ["a poisoned prototype", '{"text":"a","__proto__":{}}', 400, "not valid JSON"],
    ["a NUL in requestId", '{"text":"a","requestId":"\\u0000"}', 400, "requestId:"],
    ["too long a text", JSON.stringify({ text: "x".repeat(500_001) }), 400, "500000"],
    ["too large a body", JSON.stringify({ text: "x".repeat(20_000_000) }), 413, "limit of 4 MB"],
  ])("%s gets a 4xx that names the field or limit", async (_, body, status, words) => {
    const response = await send("POST", messages, body);
    expect([response.status, await response.json()]).toEqual([
      status,
      { message: expect.stringContaining(words) },
    ]);
    expect(await chat.events()).toEqual([]);
  });

  test.each([
    ["/api/conversations/nope/events", {}, 400, "id:"],
    [`/api/conversations/${crypto.randomUUID()}/events`, {}, 404, "no such conversation"],
    [`/api/conversations/${chat.id}/events`, { "last-event-id": "x" }, 400, "Last-Event-ID"],
    ["/api/conversations?cursor=x", {}, 400, "cursor:"],
    ["/api/approvals?status=maybe", {}, 400, "status:"],
    ["/tap?tail=-1", {}, 400, "tail:"],
    ["/api/%ff", {}, 400, "not a valid url"],
    ["/api/nothing", {}, 404, "no such route"],
    ["/assets/missing.js", {}, 404, "no such route"],
  ])("GET %s is refused by name", async (path, headers, status, words) => {
    const response = await send("GET", path, undefined, headers);
    expect([response.status, await response.json()]).toEqual([
      status,
      { message: expect.stringContaining(words) },
    ]);
  });

  test("a body that is not JSON by type is refused", async () => {
    expect(
      (await send("POST", messages, '{"text":"a"}', { "content-type": "text/plain" })).status,
    ).toBe(415);
  });

  test("a byte-order mark and bytes that are not UTF-8 are taken as they come", async () => {
    const body = Buffer.concat([
      Buffer.from('\ufeff{"text":"caf'),
      Buffer.from([0xe9]),
      Buffer.from('"}\r\n'),
    ]);
    const { turnId } = await (await send("POST", messages, body)).json();
    expect((await chat.finished(turnId)).reason).toBe("answered");
    expect(await chat.events()).toContainEqual(
      expect.objectContaining({ message: { role: "user", text: "caf\ufffd" } }),
    );
  });

  test("no odd value in any field of any route is a server error", async () => {
    const odd = fc.constantFrom(
      "\0",
      "a\0b",
      "\ud83d",
      "'; --",
      "%",
      "",
      "x".repeat(300),
      "a@example.com",
      null,
      1e99,
      {},
      [],
    );
    const valid = {
      decision: "approve",
      kind: "openai",
      baseUrl: rove.model.baseUrl,
      email: "a@example.com",
    };
    const writes = Object.values(routes).filter((route) => route.body);
    for (const { method, path, body } of writes) {
      const fields = (body.options ?? [body]).flatMap(({ shape }) => Object.keys(shape));
      const usual = Object.fromEntries(
        fields.map((field) => [field, valid[field] ?? "twelve chars"]),
      );
      await fc.assert(
        fc.property(fc.constantFrom(...fields), odd, async (field, value) => {
          const response = await send(
            method,
            path.replace(":id", chat.id),
            JSON.stringify({ ...usual, [field]: value }),
          );
          expect(response.status, path).toBeLessThan(500);
        }),
        { numRuns: 6 * fields.length },
      );
    }
  });
});
