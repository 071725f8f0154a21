import { appendFile, readFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import {
  button,
  cards,
  chooseAction,
  expectAccessible,
  field,
  OUTAGE,
  openPage,
  PHONE,
  replies,
  say,
  shows,
} from "../support/browser.ts";
import { startChat } from "../support/chat.ts";
import { command, mark, silence } from "../support/model-server.ts";
import { eventually, type Rove, startRove } from "../support/rove.ts";

let rove: Rove;
beforeAll(async () => {
  rove = await startRove({ env: { ROVE_STEP_BUDGET: "2" } });
});

test("the chat needs under 250 KB of compressed JavaScript before the first message", async () => {
  const page = await openPage(rove, "/");
  async function measure() {
    await shows(page.getByTitle("Model"), "scripted");
    const scripts = await page.evaluate(() =>
      performance
        .getEntriesByType("resource")
        .flatMap(({ name }) => (name.endsWith(".js") ? name : [])),
    );
    let bytes = 0;
    for (const url of scripts) bytes += gzipSync(await (await fetch(url)).bytes()).length;
    expect(bytes).toBeGreaterThan(50_000);
    expect(bytes).toBeLessThan(250_000);
    return bytes;
  }
  const home = await measure();
  await expectAccessible(page);
  await page.goto(`/c/${(await startChat(rove)).id}`);
  console.log(
    `Gzipped JavaScript: ${home} bytes at /, ${await measure()} in an empty conversation`,
  );
});

test("Stop keeps the text so far, and a message sent meanwhile waits its turn", async () => {
  rove.model.script(
    { reasoning: "Let me think", text: ["So far!", silence] },
    "| a |\n|---|\n| b |\n\n```sh\nls -l\n```",
  );
  const page = await openPage(rove, "/");
  await say(page, "First");
  await shows(replies(page), "So far!");
  expect(await page.getByText("Let me think").isVisible()).toBe(false);
  await page.getByText("Reasoning").click();
  await page.getByText("Let me think").waitFor();

  await field(page, "Message").fill("Second");
  await page.keyboard.press("Enter");
  await page.getByText("Waiting for the current turn").waitFor();
  await button(page, "Stop").click();
  await shows(page.getByRole("main"), /First.*So far!.*Stopped\..*Second.*ls -l.*25 tokens/s);
  await page.getByRole("cell", { name: "b" }).waitFor();
  expect(await page.getByText("Waiting for the current turn").count()).toBe(0);
  await expectAccessible(page);
});

test("output is live, and Retry after a failure repeats no command", async () => {
  const line =
    "echo a >> marks.txt; echo started; until [ $(wc -l < marks.txt) = 2 ]; do sleep 0.05; done";
  rove.model.script({ calls: [command(line)] }, { error: { status: 401 } }, "Done at last.");
  const page = await openPage(rove, "/");
  const id = await say(page, "Go");
  await button(page, "Approve").click();
  await shows(field(page, "Output"), "started");
  await shows(cards(page), "Running");
  await appendFile(join(rove.dataDir, "work", id, "marks.txt"), "released\n");

  await shows(page.getByRole("alert"), /key/i);
  await expectAccessible(page);
  await button(page, "Retry").click();
  await shows(replies(page), "Done at last.");
  expect(await button(page, "Retry").count()).toBe(0);
  expect(await rove.marks(id)).toEqual(["a", "released"]);
});

test("calls that were refused as invalid are shown, and Continue follows the step budget", async () => {
  rove.model.script(
    { calls: [{ name: "run_command", arguments: { cmd: "ls" } }] },
    { calls: [{ ...mark("a"), name: "nope" }] },
    "Carried on.",
  );
  const page = await openPage(rove, "/");
  await say(page, "Go");
  await button(page, "Continue").click();
  await shows(replies(page), "Carried on.");
  expect(await page.getByRole("article", { name: "Call" }).allInnerTexts()).toEqual([
    expect.stringMatching(/Failed.*cmd\s+ls/s),
    expect.stringMatching(/nope.*Failed/s),
  ]);
  expect(await button(page, "Continue").count()).toBe(0);
});

test("a reply too deeply nested for the renderer does not break the conversation", async () => {
  rove.model.script({ text: [`${">".repeat(5000)} deep`] });
  const page = await openPage(rove, "/", { expected: [/Maximum call stack/] });
  await say(page, "Go");
  await say(page, "Again");
  await replies(page).getByText("OK.").waitFor();
  await eventually(async () => expect(await page.locator(".markdown > div").count()).toBe(1));
  expect(await replies(page).first().innerText()).toMatch(/^>{5000} deep$/);
});

test("each conversation keeps its own draft through a reload", async () => {
  const chat = await startChat(rove);
  const page = await openPage(rove, `/c/${chat.id}`);
  await field(page, "Message").pressSequentially("one");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("two");
  await page.getByRole("link", { name: "New conversation" }).click();
  await page.getByText("What needs doing?").waitFor();
  expect(await field(page, "Message").inputValue()).toBe("");
  await field(page, "Message").fill("Another");
  await page.reload();
  expect(await field(page, "Message").inputValue()).toBe("Another");
  await page.goto(`/c/${chat.id}`);
  expect(await field(page, "Message").inputValue()).toBe("one\ntwo");
});

test("a first message whose answer was lost is kept, and sending it again makes no duplicate", async () => {
  const page = await openPage(rove, "/", { expected: [OUTAGE] });
  await page.route("**/messages", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await field(page, "Message").fill("Only once");
  await button(page, "Send").click();
  await shows(page.getByRole("alert"), "Your message is kept");
  await page.reload();
  await button(page, "Send").click();
  await shows(replies(page), "OK.");

  const { items } = await rove.api.call("listConversations");
  expect(items.filter(({ title }) => title === "Only once")).toHaveLength(1);
  expect(
    await rove.sql("select from turns where conversation_id = $1", [items[0].id]),
  ).toHaveLength(1);
});

test("the view follows a reply until the reader scrolls up", async () => {
  const [second, third] = [Promise.withResolvers(), Promise.withResolvers()];
  const lines = (end) => `${"A line.\n\n".repeat(40)}${end}\n\n`;
  rove.model.script({
    text: [lines("End one"), second.promise, lines("End two"), third.promise, lines("End three")],
  });
  const page = await openPage(rove, "/");
  const inView = async (text) => {
    const { y } = await page.getByText(text, { exact: true }).boundingBox();
    return y > 0 && y < page.viewportSize().height;
  };
  await say(page, "Go");
  await eventually(async () => expect(await inView("End one")).toBe(true));
  await page.getByText("End one").hover();
  await page.mouse.wheel(0, -300);
  await button(page, "Jump to latest").waitFor();
  second.resolve();
  await page.getByText("End two").waitFor();
  await page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
  expect(await inView("End two")).toBe(false);
  await button(page, "Jump to latest").click();
  third.resolve();
  await eventually(async () => expect(await inView("End three")).toBe(true));
});

test("the list is paged, and a conversation can be archived and restored", async () => {
  const oldest = await startChat(rove);
  await oldest.ask("The oldest");
  for (let count = 0; count < 30; count++) await startChat(rove);
  const page = await openPage(rove, "/");
  const link = page.getByRole("link", { name: "The oldest" });
  await button(page, "Show more").waitFor();
  expect(await link.count()).toBe(0);
  await button(page, "Show more").click();
  await link.click();

  await chooseAction(page, "Archive");
  await link.waitFor({ state: "detached" });
  await button(page, "Show archived").click();
  await link.hover();
  await button(page, "Actions for The oldest").click();
  await page.getByRole("menuitem", { name: "Restore" }).click();
  await page.getByText("Nothing is archived").waitFor();
  await page.getByRole("main").getByText("Archived").waitFor({ state: "detached" });
  expect((await rove.api.call("getConversation", oldest)).archived).toBe(false);
});

test("on a phone, navigation opens in a drawer that closes on arrival", async () => {
  const page = await openPage(rove, "/", PHONE);
  await button(page, "Open navigation").tap();
  await page.getByRole("dialog").waitFor();
  await expectAccessible(page);
  await page.getByRole("link", { name: "Settings" }).tap();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await button(page, "Add model").waitFor();
  await expectAccessible(page);
});

test("an address that leads nowhere says so", async () => {
  const page = await openPage(rove, "/nowhere", { expected: [/status of 404.*conversations/] });
  await page.getByText("There is nothing here").waitFor();
  await expectAccessible(page);
  await page.goto(`/c/${crypto.randomUUID()}`);
  await page.getByText("There is nothing here").waitFor();
});

test("a long conversation opens on its newest turns, and earlier ones join above without a jump", async () => {
  const chat = await startChat(rove);
  for (let number = 1; number <= 20; number++) await chat.send(`Turn ${number}.`);
  await chat.ask("Turn 21.");
  const page = await openPage(rove, `/c/${chat.id}`);
  const messages = page.getByText(/^You: Turn/);
  await page.getByText("Turn 21.").waitFor();
  await eventually(async () => expect(await page.locator(".markdown > div").count()).toBe(20));
  await button(page, "Show earlier messages").scrollIntoViewIfNeeded();
  await button(page, "Jump to latest").waitFor();
  const { y } = await page.getByText("Turn 2.").boundingBox();
  await button(page, "Show earlier messages").click();
  await button(page, "Show earlier messages").waitFor({ state: "detached" });
  expect(await messages.allTextContents()).toEqual(
    Array.from({ length: 21 }, (_, index) => `You: Turn ${index + 1}.`),
  );
  expect(Math.abs((await page.getByText("Turn 2.").boundingBox()).y - y)).toBeLessThan(2);
});

test("a search, by keyboard alone, goes back to the message that it found", async () => {
  const chat = await startChat(rove);
  await chat.send("Certificates");
  await chat.send("The wildcard <b>expires</b> on Friday");
  for (let count = 0; count < 20; count++) await chat.send("More");
  await chat.ask("Last");
  await (await startChat(rove)).ask("Wildcard, unrelated");
  const page = await openPage(rove, "/");
  await page.locator("textarea:focus").waitFor();
  await page.keyboard.press("Control+/");
  await page.locator("[role=combobox]:focus").waitFor();
  await page.keyboard.type("wildc");
  await eventually(async () =>
    expect(await page.locator("[aria-busy=false] [role=option]").allInnerTexts()).toEqual([
      expect.stringMatching(/^Wildcard, unrelated/),
      expect.stringMatching(/^Certificates.*You: The wildcard <b>expires<\/b> on Friday$/s),
    ]),
  );
  await expectAccessible(page);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await button(page, "Jump to latest").waitFor();
  await eventually(async () => {
    const { y } = await page.getByRole("main").getByText("on Friday").boundingBox();
    expect(y > 0 && y < page.viewportSize().height).toBe(true);
  });

  await page.locator("textarea:focus").waitFor();
  await page.keyboard.type("gi?");
  await page.keyboard.press("Escape");
  await page.keyboard.press("[");
  await page.getByRole("heading", { name: "Wildcard, unrelated" }).waitFor();
  await page.keyboard.press("]");
  await page.getByRole("heading", { name: "Certificates" }).waitFor();
  expect(await field(page, "Message").inputValue()).toBe("gi?");
  await page.keyboard.type("gi");
  await page.waitForURL(/approvals$/);
  await page.keyboard.press("?");
  await page.getByRole("dialog", { name: "Keyboard shortcuts" }).waitFor();
  await expectAccessible(page);
});

test("a turn shows its mood, coloured code and a timeline, and can be renamed and exported", async () => {
  const code = 'if [ -f a ]; then echo "<b>"; fi';
  const thought = Promise.withResolvers();
  rove.model.script({ text: [thought.promise], calls: [mark("a")] }, `\`\`\`sh\n${code}\n\`\`\``);
  const page = await openPage(rove, "/", { permissions: ["clipboard-read", "clipboard-write"] });
  const face = (expression) => page.locator(`main [data-expression=${expression}]`).waitFor();
  await say(page, "Go");
  await face("thinking");
  thought.resolve();
  await face("unsure");
  await eventually(async () => expect(await page.title()).toBe("(1) Go · rove"));
  const icon = await page.locator("link[rel=icon]").evaluate((link) => link.href);
  expect(await (await fetch(icon)).text()).toMatch(/^<svg xmlns.*data-expression="unsure"/);
  await button(page, "Approve").click();
  await face("idle");
  await shows(page.locator(".hljs-string"), '"<b>"');
  await button(page, "Copy code").click();
  await button(page, "Copied code").waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(code);

  await button(page, "Timeline").click();
  await shows(page.getByRole("dialog").getByRole("list"), /^Model.*for approval.*echo a.*Model/s);
  await expectAccessible(page);
  expect(await page.getByRole("link", { name: "Open the workflow" }).getAttribute("href")).toMatch(
    /^\/temporal\/namespaces\/default\/workflows\/turn-/,
  );
  await page.keyboard.press("Escape");

  await chooseAction(page, "Rename");
  await page.locator("input[name=title]:focus").waitFor();
  await page.keyboard.type("Disk check");
  await page.keyboard.press("Enter");
  await eventually(async () => expect(await page.title()).toBe("Disk check · rove"));
  await page.getByRole("link", { name: "Disk check" }).waitFor();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    chooseAction(page, "Export as Markdown"),
  ]);
  expect(download.suggestedFilename()).toBe("disk-check.md");
  expect(await readFile(await download.path(), "utf8")).toMatch(/^# Disk check.*echo a.*fi/s);
});

test("offline, the page says so and stays, whatever cannot be loaded", async () => {
  const page = await openPage(rove, "/", {
    expected: [/ERR_INTERNET_DISCONNECTED/, /Rove could not be reached/],
  });
  await button(page, "Model: scripted").waitFor();
  await page.context().setOffline(true);
  await page.getByText("You seem to be offline").waitFor();
  await button(page, "Search").click();
  await page.getByRole("dialog", { name: "This could not be loaded" }).waitFor();
  await button(page, "Close").click();
  await page.getByRole("link", { name: "Audit log" }).click();
  await page.getByText("This page could not be loaded").waitFor();
  await page.context().setOffline(false);
  await page.getByText("Connection lost").waitFor({ state: "detached" });
});

test("the model is picked or switched with /model, and the meter follows it", async () => {
  const body = { ...rove.profile, name: "Wide one", contextTokens: 100_000 };
  await rove.api.call("saveModel", { body });
  await rove.api.call("setOwnModel", { body: { model: "Wide one" } });
  onTestFinished(() => rove.api.call("setOwnModel", { body: { model: null } }));
  const page = await openPage(rove, "/");
  const main = page.getByRole("main");
  const enter = async (text) => {
    await field(page, "Message").fill(text);
    await page.keyboard.press("Enter");
  };
  await button(page, "Model: Wide one").waitFor();
  await enter("/model nope");
  await shows(page.getByRole("alert"), "No model is named “nope”");
  await enter("/model");
  await eventually(async () =>
    expect(await page.locator("[role=menu]:focus-within").count()).toBe(1),
  );
  await page.keyboard.type("scr");
  await page.locator("[role=menuitemradio]:focus", { hasText: /^scripted/ }).waitFor();
  await page.keyboard.press("Enter");
  await page.locator("textarea:focus").waitFor();
  const id = await say(page, "First");
  const unknown = page.getByTitle("25 tokens of context; share unavailable");
  await unknown.waitFor();
  expect(await unknown.locator("svg").count()).toBe(0);

  await enter("/model wide ONE");
  await page.getByText("Context use unavailable").waitFor();
  rove.model.script({ text: "Hello.", usage: { inputTokens: 39_000, outputTokens: 1000 } });
  await say(page, "Second");
  await page.getByTitle("40% of context used (40,000 of 100,000 tokens)").locator("svg").waitFor();
  await shows(main, /OK\..*Written by scripted.*Hello\..*Written by Wide one/s);
  expect(await rove.sql("select from turns where conversation_id = $1", [id])).toHaveLength(2);

  await rove.api.call("removeModel", { params: { name: "Wide one" } });
  await say(page, "Third");
  await button(page, "Model: Wide one (removed)").waitFor();
  await button(page, "Pick a model").click();
  await page.getByRole("menu").waitFor();
  await expectAccessible(page);
  await page.getByRole("menuitemradio", { name: /^scripted/ }).click();
  await button(page, "Model: scripted").waitFor();
  await button(page, "Retry").click();
  await shows(main, /Third.*OK\..*Written by scripted/s);
});

test("reasoning, a summary and reading a long text are each one line that unfolds", async () => {
  await rove.api.call("saveModel", {
    body: { ...rove.profile, name: "small", contextTokens: 8000 },
  });
  const chat = await startChat(rove, "small");
  rove.model.script({
    text: ["Long. ".repeat(2000)],
    usage: { inputTokens: 4000, outputTokens: 3000 },
  });
  await chat.ask("The oldest question");
  const page = await openPage(rove, `/c/${chat.id}`);
  const thought = Promise.withResolvers();
  rove.model.script(
    "What came before.",
    { calls: [{ name: "read_output", arguments: { id: "none", search: "disk" } }] },
    { reasoning: "Let me see", text: [thought.promise, "Done."] },
  );
  await say(page, "Next");
  for (const [line, hidden] of [
    ["Reasoning…", "Let me see"],
    ["Earlier messages were summarised", "What came before."],
    ["Searching a long text", "disk"],
  ]) {
    await page.getByText(line).waitFor();
    expect(await page.getByText(hidden, { exact: true }).isVisible()).toBe(false);
    await page.getByText(line).click();
    await page.getByText(hidden, { exact: true }).waitFor();
  }
  thought.resolve();
  await page.getByText("Done.").waitFor();
  await page.getByText("You: The oldest question").waitFor();
  expect(await page.getByRole("article", { name: "Call" }).count()).toBe(0);
  await expectAccessible(page);
});

test("files are checked at once, kept through a failed send, and uploaded only once", async () => {
  await rove.api.call("saveModel", { body: { ...rove.profile, name: "seeing", images: true } });
  const page = await openPage(rove, "/", { expected: [OUTAGE] });
  const uploads = [];
  page.on("request", (request) => {
    if (request.url().includes("/attachments?")) uploads.push(request.url().split("=")[1]);
  });
  await button(page, "Model: scripted").waitFor();
  const png = await page.screenshot({ clip: { x: 0, y: 0, width: 300, height: 200 } });
  async function pick(files) {
    const [chooser] = await Promise.all([
      page.waitForEvent("filechooser"),
      button(page, "Attach files").click(),
    ]);
    await chooser.setFiles(
      Object.entries(files).map(([name, data]) => ({
        name,
        mimeType: "",
        buffer: Buffer.from(data),
      })),
    );
  }
  const offer = (how, names) =>
    field(page, "Message").evaluate(
      (target, [how, names]) => {
        const data = new DataTransfer();
        for (const name of names)
          data.items.add(new File(["x".repeat(name === "huge.log" ? 11e6 : 9)], name));
        const init = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
        target.dispatchEvent(new (how === "drop" ? DragEvent : ClipboardEvent)(how, init));
      },
      [how, names],
    );

  await pick({ "app.log": "disk full\n", "shot.png": png, "a.pdf": "%PDF-1.7", "none.txt": "" });
  await shows(
    page.getByRole("alert"),
    /shot.png is an image.*a.pdf is not UTF-8.*none.txt is empty/s,
  );
  await field(page, "Message").fill("/model seeing");
  await button(page, "Send").click();
  await pick({ "shot.png": png });
  await offer("paste", ["pasted.txt"]);
  await offer("drop", ["dropped.txt"]);
  await button(page, "Remove dropped.txt").click();

  await page.route("**/messages", (route) => route.abort(), { times: 1 });
  await button(page, "Send").click();
  await page.getByText("Your message is kept").waitFor();
  await page.reload();
  await button(page, "Send").click();
  await shows(replies(page), "OK.");
  expect(uploads).toEqual(["app.log", "shot.png", "pasted.txt"]);
  expect(rove.model.requests.at(-1).messages.at(-1)).toMatchObject({
    content: expect.stringContaining("disk full"),
    images: [png.toString("base64")],
  });
  const sent = field(page, "Attached files");
  await eventually(async () =>
    expect(await sent.locator("img").evaluate((img) => img.naturalWidth)).toBe(300),
  );
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    sent.getByRole("link", { name: "app.log" }).click(),
  ]);
  expect(await readFile(await download.path(), "utf8")).toBe("disk full\n");
  expect(await field(page, "Files to send").count()).toBe(0);

  await offer("drop", ["huge.log", ..."abcdefghijk"]);
  await shows(page.getByRole("alert"), /^huge.log is over the limit of 10 MB.*k was left out/s);
  await expectAccessible(page);
  await page.reload();
  await shows(page.getByRole("alert"), "This page no longer holds a. Attach it again");
  expect(await button(page, "Send").isDisabled()).toBe(true);
});
