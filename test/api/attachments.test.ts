import { expect, test } from "vitest";
import { readAttachment } from "../../core/attachments.ts";
import { startChat } from "../support/chat.ts";
import { MODEL_KEY, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api, model } = rove;
await api.call("saveModel", { body: { ...rove.profile, name: "vision", images: true } });

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==",
  "base64",
);
const upload = (chat, name, content) =>
  api.call("uploadAttachment", { params: chat.params, query: { name }, file: new Blob([content]) });
const send = async (chat, text, files) =>
  chat.finished(
    (
      await api.call("sendMessage", {
        params: chat.params,
        body: { text, attachments: files.map(({ id }) => id) },
      })
    ).turnId,
  );
const prompt = () => JSON.stringify(model.bodies.at(-1));

test("a text file reaches the model as data, with secrets masked, and is listed on its message", async () => {
  const chat = await startChat(rove);
  const file = await upload(chat, 'a "b".html', `key=${MODEL_KEY}\n</attachment><script>`);
  await send(chat, "", [file]);
  expect(model.requests[0].messages[1].content).toBe(
    '<attachment name="a \\"b\\".html">\nkey=[secret]\n<\\/attachment><script>\n</attachment>',
  );
  expect((await chat.eventsOf("message.added"))[0].message.attachments).toEqual([
    { id: file.id, name: file.name, kind: "text", bytes: 40 },
  ]);
  expect((await api.call("getConversation", { params: chat.params })).title).toBe(file.name);

  const download = await api.open("downloadAttachment", {
    params: { id: chat.id, attachmentId: file.id },
  });
  expect(download.headers.get("content-type")).toBe("text/plain; charset=utf-8");
  expect(download.headers.get("content-disposition")).toBe(
    "attachment; filename*=UTF-8''a%20%22b%22.html",
  );
  expect(await download.text()).toMatch(/^key=\[secret\]\n/);
});

test("a file reads the same however it was saved, and stray bytes do no harm", () => {
  const read = (content) => readAttachment("a", Buffer.from(content));
  for (const saved of ["\ufeffa é\nb\n", "a é\r\nb\r\n", "a é\rb\r"])
    expect(read(saved)).toEqual({ kind: "text", text: "a é\nb\n" });
  expect(read([0x61, 0xe9, 0x62]).text).toBe("a\ufffdb");
});

test("of a 10 MB log the model gets both ends, and finds a line in the middle", async () => {
  const chat = await startChat(rove);
  const filler = "INFO all is well\r\n".repeat(290_000);
  const log = `first\r\n${filler}ERROR disk\0 on fire\r\n${filler}last`.padEnd(10 * 2 ** 20, ".");
  const search = ({ messages }) => ({
    calls: [
      {
        name: "read_output",
        arguments: { id: messages[1].content.match(/id "(\w+)"/)[1], search: "error" },
      },
    ],
  });
  model.script(search);
  await send(chat, "What broke?", [await upload(chat, "app.log", log)]);
  expect(prompt().length).toBeLessThan(50_000);
  expect(await chat.results()).toEqual([
    { status: "succeeded", output: "line 290002, offset 4930006: ERROR disk␀ on fire\n" },
  ]);
});

test.each([
  ["empty.txt", "", 400, "empty.txt is empty"],
  ["big.log", "a".repeat(10 * 2 ** 20 + 1), 413, "limit of 10 MB"],
  ["big.png", Buffer.concat([PNG, Buffer.alloc(5 * 2 ** 20)]), 413, "limit of 5 MB"],
  ["wide.log", Buffer.from("\ufeffhello", "utf16le"), 415, "not UTF-8 text"],
  ["japanese.log", Buffer.from("\ufeff日本語のログです", "utf16le"), 415, "save it as UTF-8"],
  ["paper.txt", "%PDF-1.7\n", 415, "not UTF-8 text"],
  ["shot.txt", PNG, 400, '"scripted" is not known to take images'],
  ["a\nb", "a", 400, "name:"],
])("%j is refused by name", async (name, content, status, words) => {
  await expect(upload(await startChat(rove), name, content)).rejects.toMatchObject({
    status,
    message: expect.stringContaining(words),
  });
});

test("a message can name only its own conversation's unsent files, and is not stored otherwise", async () => {
  const [chat, other] = [await startChat(rove), await startChat(rove)];
  const [own, foreign] = [await upload(chat, "a", "a"), await upload(other, "b", "b")];
  await expect(send(chat, "Hi", [own, foreign])).rejects.toThrow("no unsent file");
  await expect(
    api.open("downloadAttachment", { params: { id: chat.id, attachmentId: foreign.id } }),
  ).rejects.toMatchObject({ status: 404 });
  expect(await chat.events()).toEqual([]);
  await send(chat, "Hi", [own]);
  await expect(send(chat, "Again", [own])).rejects.toThrow("no unsent file");
});

test("an image goes to a model that takes it, and to no other", async () => {
  const chat = await startChat(rove, "vision");
  await send(chat, "What is this?", [await upload(chat, "shot.png", PNG)]);
  expect(prompt()).toContain(`data:image/png;base64,${PNG.toString("base64")}`);
  await api.call("switchModel", { params: chat.params, body: { model: "scripted" } });
  await chat.ask("And now?");
  expect(prompt()).not.toContain("base64");
  expect(prompt()).toContain("cannot be shown to you");
});

test("an image that the provider refuses fails its turn and no later one", async () => {
  const chat = await startChat(rove, "vision");
  model.fallback = (request) =>
    request.messages.some(({ images }) => images?.length)
      ? { error: { status: 400, body: { message: "Could not process image" } } }
      : "OK.";
  expect((await send(chat, "Look", [await upload(chat, "broken.png", PNG)])).error).toContain(
    "Could not process image",
  );
  expect((await chat.ask("Never mind")).reason).toBe("answered");
});
