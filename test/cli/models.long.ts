import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Attachments } from "../../cli/chat/attachments.ts";
import { parseCommand, typedPath } from "../../cli/chat/commands.ts";
import { MAX_TEXT_BYTES } from "../../core/attachments.ts";
import { cliFor, count, openChat } from "../support/cli.ts";
import { addPerson } from "../support/people.ts";
import { eventually, MODEL_KEY, startRove } from "../support/rove.ts";

const rove = await startRove();
const { baseUrl } = rove.model;

const PNG = Buffer.from("\x89PNG\r\n\x1a\n", "latin1");

const saved = async (name) =>
  (await rove.api.call("listModels")).items.find((each) => each.name === name);
const save = (name, fields = {}) =>
  rove.api.call("saveModel", { body: { ...rove.profile, name, ...fields } });

test("auth set asks for what is missing with the key hidden, and an edit keeps the rest", async () => {
  const cli = cliFor(rove);
  const prices = ["--price-input", "2.5", "--price-output", "10"];
  const set = cli.terminal("auth", "set", "--images", "on", "--output-tokens", "900", ...prices);
  for (const [question, answer] of [
    ["Name", "work"],
    ["Kind", ""],
    ["Expected openai, ollama or anthropic.", "openai"],
    ["Address", `${baseUrl}/chat/completions/`],
    ["Model", "scripted"],
    [`Rove will call ${baseUrl}/chat/completions\n`, MODEL_KEY],
  ]) {
    await set.see(question);
    await set.see("› ");
    set.enter(answer);
  }
  expect((await set.exited).code).toBe(0);
  expect(set.raw()).not.toContain(MODEL_KEY);

  const edit = ["--context-tokens", "8000", "--output-tokens", "auto", "--price-output", "12"];
  expect((await cli.run("auth", "set", "work", ...edit)).stdout).toContain("✓ Connected");
  expect(rove.model.requests).toHaveLength(2);
  const profile = await saved("work");
  expect(profile).toMatchObject({ baseUrl, hasKey: true, images: true, contextTokens: 8000 });
  expect([profile.prices, profile.maxOutputTokens]).toEqual([
    { input: 2.5, output: 12 },
    undefined,
  ]);
});

test("auth set guesses nothing, prints no key, and saves a failing profile only if told to", async () => {
  const cli = cliFor(rove);
  cli.env.KEY = "wrong-key-77";
  const set = ["auth", "set", "new", "--base-url", baseUrl, "--model", "scripted"];
  const results = await Promise.all([
    cli.run(...set, "--no-key"),
    cli.run(...set, "--key=wrong-key-77"),
    cli.run(...set, "--token=wrong-key-77"),
    cli.run(...set, "--kind", "openai", "--key-env", "KEY"),
  ]);
  expect(results).toMatchObject(
    ["Give --kind", "use --key-stdin", "unknown option", "Nothing was saved."].map((part) => ({
      code: 1,
      stderr: expect.stringContaining(part),
    })),
  );
  expect(JSON.stringify(results)).not.toContain("wrong-key-77");
  expect(await saved("new")).toBeUndefined();

  const untested = cli.start(...set, "--kind", "openai", "--key-stdin", "--no-test");
  untested.child.stdin.end("\ufeffwrong-key-77\r\n");
  expect((await untested.exited).code).toBe(0);
  expect((await cli.run("auth", "status", "new")).code).toBe(1);
  expect(rove.model.requests.map(({ headers }) => headers.authorization)).toEqual(
    Array(2).fill("Bearer wrong-key-77"),
  );
});

test("a member picks a default, and is not moved to another when it is removed", async () => {
  await save("picked", { contextTokens: 8000 });
  const { token, id } = await addPerson(rove, "member");
  await rove.api.call("setBudgets", { body: { people: { [id]: { cost: 5 } } } });
  const member = cliFor({ url: rove.url, token });
  expect((await member.run("auth", "use", "picked")).code).toBe(0);
  const [list, status] = await Promise.all([
    member.run("auth", "list"),
    member.run("auth", "status"),
  ]);
  expect(list.stdout).toMatch(/^picked .* your default\nscripted .* company default$/m);
  expect(status).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(
      /use picked, your own default.*8,000 tokens.*\$0\.00 of \$5\.00/s,
    ),
  });
  expect(rove.model.requests).toEqual([]);

  const remove = cliFor(rove).terminal("auth", "remove", "picked");
  await remove.see("Conversations stay. y / n › ");
  remove.enter("y");
  expect((await remove.exited).code).toBe(0);
  expect(await member.run("auth", "status")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Your default model, picked, was removed."),
  });
  expect((await member.run("auth", "use", "--clear")).stdout).toContain(
    "use scripted, the company's",
  );
});

test("a chat switches models, folds reasoning, and keeps a message whose image is refused", async () => {
  await save("blind", { contextTokens: 100_000 });
  await save("eyes", { images: true, contextTokens: 100_000, prices: { input: 100, output: 0 } });
  const thought = Promise.withResolvers();
  rove.model.script(
    { reasoning: "Weighing \u001b[2J it", text: [thought.promise, "Looking."] },
    ({ messages }) => {
      const [, id] = /read_output, id "(.+?)"/.exec(messages.at(-1).content);
      return { calls: [{ name: "read_output", arguments: { id, search: "line" } }] };
    },
    { text: "Found.", usage: { inputTokens: 79_990, outputTokens: 10 } },
  );
  const chat = await openChat(rove, "/model blind");
  await chat.send("Hello");
  await eventually(() => expect(chat.raw()).toContain("Thinking"));
  thought.resolve();
  await chat.see("/reasoning shows it.\n\nLooking.\n\n");
  await chat.see("blind · 0% of context used (25 of 100,000 tokens)");
  expect(chat.text()).not.toContain("Weighing");
  await chat.send("/reasoning");
  await chat.see("│ Weighing ⟨U+001B⟩[2J it");

  writeFileSync(join(chat.home, "a b.log"), "line\r\n".repeat(9000));
  writeFileSync(join(chat.home, "shot.png"), PNG);
  await chat.send("/file ~/a b.log");
  await chat.send("/file shoot.png\rTyped ahead");
  await chat.see("shoot.png: There is no such file.");
  await chat.see("› Typed ahead\n─");
  chat.enter("\u0015/file shot.png");
  await chat.see("takes a b.log, shot.png.");
  await chat.send("What is this?");
  await chat.see("Your message is kept");
  await chat.send("/model eyes");
  await chat.send("/retry");
  await chat.see("Searched a long text for “line”.\n\nFound.\n\n");
  await chat.see("eyes · 80% of context used");
  expect(chat.text()).not.toContain("┌");
  expect(rove.model.requests[1].messages.at(-1)).toMatchObject({
    content: expect.stringContaining("What is this?"),
    images: [PNG.toString("base64")],
  });
  expect(await rove.sql("select id from attachments")).toHaveLength(2);

  await rove.api.call("removeModel", { params: { name: "eyes" } });
  await chat.send("Again");
  await chat.see(/NAME,\sthen\s\/retry/);
  await chat.send("/model blind");
  await chat.send("/model");
  await chat.see("*  blind");
  await rove.api.call("setBudgets", { body: { overall: { tokens: 1 } } });
  await chat.send("/retry");
  await chat.see(/raise\sit\.\sThen\stype\s\/retry/);
  await rove.api.call("setBudgets", { body: {} });
  await save("blind", { contextTokens: 2000 });
  await chat.send("/retry");
  await chat.see("Older messages were summarised");
  await chat.see("OK.");
  expect(count(chat.text(), "/reasoning shows it")).toBe(1);

  const { stdout } = await cliFor(rove).run("usage", "--by", "model");
  expect(stdout).toMatch(/^eyes +2 +80,010 +15 +\$8\.00\nblind .* unpriced\nTotal /m);
});

test("a script sends nothing once a file is refused", async () => {
  const cli = cliFor(rove);
  const piped = cli.start("chat");
  piped.child.stdin.end("/file gone.log\nExplain it\n");
  const once = cli.run("chat", "-p", "Explain it", "--file", "gone.log");
  for (const result of await Promise.all([piped.exited, once]))
    expect(result).toMatchObject({ code: 1, stderr: "gone.log: There is no such file.\n" });
  expect(rove.model.requests).toEqual([]);
});

test("a file that cannot be attached is refused with its cause, before any upload", async () => {
  const folder = mkdtempSync(join(tmpdir(), "rove-files-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = (name, content) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  execFileSync("mkfifo", [join(folder, "pipe")]);
  const attachments = new Attachments();
  for (const [path, cause] of [
    [folder, "This is a folder"],
    [join(folder, "pipe"), "a device or a pipe"],
    [file("empty", ""), "is empty"],
    [file("big", "a".repeat(MAX_TEXT_BYTES + 1)), "over the limit of 10 MB"],
    [file("wide", Buffer.from("\ufefflog", "utf16le")), "UTF-8"],
    [file("two\nlines", "log"), "name, on one line"],
  ])
    await expect(attachments.add(path)).rejects.toThrow(cause);

  for (const name of "00123456789") await attachments.add(file(name, "log"));
  await expect(attachments.add(file("more", "log"))).rejects.toThrow("at most 10 files");
  expect(attachments.files.map(({ name }) => name).join("")).toBe("0123456789");
});

test("only /model and /file take an argument, and a path may be quoted or escaped", () => {
  expect(parseCommand(" /Model My model ")).toEqual({ command: "/model", argument: "My model" });
  for (const text of ["/tmp is full", "/file/a is gone"]) expect(parseCommand(text)).toEqual({});
  expect(["'a b'", "a\\ b\\(1\\)", "~/a"].map(typedPath)).toEqual([
    "a b",
    "a b(1)",
    `${homedir()}/a`,
  ]);
});
