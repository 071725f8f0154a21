import * as fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { routes } from "../../core/api/routes.ts";
import { age, columnsWith, sweepNow } from "../retention/support.ts";
import { approve, startChat } from "../support/chat.ts";
import { command } from "../support/model-server.ts";
import { addPerson, type Colleague, setRules } from "../support/people.ts";
import { MODEL_KEY, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api } = rove;
const chat = await startChat(rove);
const atFirst = await api.call("getFirstSteps");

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

describe("with a colleague", () => {
  let member: Colleague;
  beforeAll(async () => {
    member = await addPerson(rove, "member");
  });
  const search = (text, query = {}, client = member.api) =>
    client.call("searchConversations", { query: { text, ...query } });
  const found = async (text) => (await search(text)).items.map(({ id }) => id);

  test("search finds the starts of words in one's own titles and messages, with a snippet", async () => {
    const [first, second] = [await startChat(member), await startChat(member)];
    await first.ask("Opening");
    rove.model.script({
      text: [
        `${"Before. ".repeat(20)}See “/var/log/Payments-API.log”—100% 磁盘已满. ${"After. ".repeat(40)}`,
      ],
    });
    const { turnId } = await first.ask("It's about Zürich");
    await second.ask("payments again");
    await member.api.call("archiveConversation", { params: first.params });

    const page = await search("PAYMENT", { limit: 1 });
    expect(page.items).toMatchObject([{ id: second.id, match: { role: "user" } }]);
    const snippet = expect.stringMatching(/^….{40}Payments-API.{148}…$/);
    expect(await search("PAYMENT", { cursor: page.nextCursor })).toEqual({
      items: [
        expect.objectContaining({
          id: first.id,
          archived: true,
          match: { turnId, role: "assistant", snippet },
        }),
      ],
    });
    for (const text of ["payments-api", "log/pay  after", "100%", "盘已", "it's zürich", "pening"])
      expect(await found(text), text).toEqual([first.id]);
    for (const text of [
      "api-payments",
      "payments zürich",
      "efore",
      "1_0",
      "已盘",
      "'\\ & :*",
      "\0",
    ])
      expect(await found(text), text).toEqual([]);
    expect(await search("payments", {}, api)).toEqual({ items: [] });
    await expect(search("  ")).rejects.toThrow("Write what to search for");

    // Too many messages have the word for the index to list them.
    await rove.sql(
      "insert into messages (turn_id, step, role, text) select $1, -n, 'user', 'payments' from generate_series(1, 3001) n",
      [turnId],
    );
    expect([await found("payments"), await found("payments-api")]).toEqual([
      [second.id, first.id],
      [first.id],
    ]);
    expect(await search("payments", {}, api)).toEqual({ items: [] });
  });

  test("a message of any size and script can be indexed", async () => {
    const [{ words }] = await rove.sql(
      `select length(search_words(repeat('x', 9000) || string_agg(chr(131072 + n % 40000) || ' ' || n, ' '))) as words
       from generate_series(1, 200000) n`,
    );
    expect(words).toBeGreaterThan(10_000);
  });

  test("a title is masked, outlasts later messages, and expires with them from every search", async () => {
    const own = await startChat(member);
    const rename = (title) =>
      member.api.call("renameConversation", { params: own.params, body: { title } });
    await expect(rename("Too early")).rejects.toMatchObject({ status: 409 });
    // Statistics sample the commonest words.
    for (const _ of [1, 2, 3]) await own.ask("zebrafish");
    await expect(rename("a\nb")).rejects.toThrow("title: Expected 1 to 100 characters");
    const { title } = await rename(` Quokka ${MODEL_KEY} `);
    expect(title).toMatch(/^Quokka \S/);
    expect(title).not.toContain(MODEL_KEY);
    await own.ask("Later");
    expect((await search("quokka")).items).toEqual([
      { id: own.id, title, archived: false, updatedAt: expect.any(String) },
    ]);
    expect(await found("zebrafish")).toEqual([own.id]);

    await rove.sql("analyze");
    await age(rove, own.id, 15);
    await sweepNow(rove);
    for (const word of ["zebrafish", "quokka"])
      expect([await found(word), await columnsWith(rove, word)]).toEqual([[], []]);
    await expect(rename("Too late")).rejects.toMatchObject({ status: 409 });
    expect(await (await member.api.open("exportConversation", own)).text()).toMatch(
      /^# Expired conversation\n\n\*Earlier messages expired.*\n\n$/,
    );
  });

  test("an export has every turn in order with its calls, and a timeline says where the time went", async () => {
    const own = await startChat(member);
    await setRules(rove, { command: "printf", decision: "ask", approvers: ["admin"] });
    rove.model.script({ text: "Looking.", calls: [command("printf '```\\n# x'")] }, "**Found.**");
    const turnId = await own.send("Look");
    const approval = await own.nextApproval();
    const queued = await own.send("Turn 0");
    const timeline = (turnId) => member.api.call("getTimeline", { params: { id: own.id, turnId } });
    const kinds = async (turnId) =>
      (await timeline(turnId)).spans.map(({ kind }) => kind).filter((kind) => kind !== "held");
    expect([await kinds(turnId), await kinds(queued)]).toEqual([["model", "approval"], ["queued"]]);
    await approve(api, approval);
    await own.finished(queued);
    expect([await kinds(turnId), await kinds(queued)]).toEqual([
      ["model", "approval", "tool", "model"],
      ["queued", "model"],
    ]);
    expect(await timeline(turnId)).toEqual({
      finished: true,
      totalMs: expect.any(Number),
      spans: expect.any(Array),
    });
    await expect(api.call("getTimeline", { params: { id: chat.id, turnId } })).rejects.toThrow(
      "no such turn",
    );

    // More than are read at once.
    await rove.sql(
      `with added as (
         insert into turns (conversation_id, author_id, channel, status, steps)
         select $1, $2, 'web', 'finished', n from generate_series(1, 120) n returning id, steps
       ), counted as (update conversations set last_seq = 1120 where id = $1)
       insert into events (conversation_id, seq, turn_id, data)
       select $1, 1000 + steps, id, json_build_object('type', 'message.added', 'turnId', id,
         'message', json_build_object('role', 'user', 'text', 'Turn ' || steps)) from added`,
      [own.id, member.id],
    );
    const text = await (await member.api.open("exportConversation", own)).text();
    expect(text.match(/Turn \d+/g)).toEqual(Array.from({ length: 121 }, (_, n) => `Turn ${n}`));
    expect(
      text
        .replace(/ · .* UTC/g, "")
        .split("\n\n")
        .slice(0, 14),
    ).toEqual([
      ...["# Look", "## You", "> Look", "## Rove (scripted)", "> Looking."],
      ...[
        "### Call: run_command (succeeded)",
        "````sh\nprintf '```\\n# x'\n````",
        "Approved by Admin.",
      ],
      ...[
        "Result:",
        "````text\n```\n# x\n````",
        "## Rove (scripted)",
        "> **Found.**",
        "## You",
        "> Turn 0",
      ],
    ]);
  });

  test("the first steps are ticked off as they are done", async () => {
    expect(atFirst).toEqual({ reply: false, people: false, policy: false, tools: false });
    expect(await api.call("getFirstSteps")).toEqual({
      reply: true,
      people: true,
      policy: true,
      tools: false,
    });
  });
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
      if (fields.length === 0) continue;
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

test("a page of turns ends early when they are large, and the next goes on from there", async () => {
  const large = await startChat(rove);
  const turnIds = [];
  for (const text of ["One", "Two", "Three"]) {
    turnIds.push(await large.send(text));
    await large.finished(turnIds.at(-1));
  }
  await rove.sql(
    `update events set data = jsonb_set(data::jsonb, '{message,text}', to_jsonb(repeat('a', 7000000)))::json
     where conversation_id = $1 and data -> 'message' ->> 'role' = 'user'`,
    [large.id],
  );
  const read = async (query) => {
    const { items, nextCursor } = await api.call("listTurns", { params: large.params, query });
    return { turnIds: [...new Set(items.map(({ turnId }) => turnId))], nextCursor };
  };
  const first = await read({});
  expect(first.turnIds).toEqual(turnIds.slice(1));
  expect(await read({ cursor: first.nextCursor })).toEqual({ turnIds: turnIds.slice(0, 1) });
});
