import { mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { REGISTER_MESSAGE } from "../../core/projects.ts";
import { openDatabase } from "../../db/database.ts";
import { announce, startErrand } from "../../db/errands.ts";
import { age, sweepNow } from "../retention/support.ts";
import { cliFor, count, KEYS, nextApproval, QUESTION } from "../support/cli.ts";
import { mark, silence } from "../support/model-server.ts";
import { eventually, SECRET, startRove } from "../support/rove.ts";

const rove = await startRove();

const lastRequest = () => JSON.stringify(rove.model.requests.at(-1).messages);

/** The CLI in a project that is reached through a link. */
function inProject() {
  const cli = cliFor(rove);
  const root = join(realpathSync(cli.home), "project");
  mkdirSync(root);
  writeFileSync(join(root, "AGENTS.md"), "Answer in limericks.");
  writeFileSync(join(root, "notes.txt"), "The port is 4711.");
  cli.folder = join(cli.home, "link");
  symlinkSync(root, cli.folder);
  return { cli, root };
}

test("each launch asks for trust, and only a yes lends the folder", async () => {
  const { cli, root } = inProject();
  expect(await cli.run("-p", "Hi")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--trust"),
  });
  expect(rove.model.requests).toEqual([]);

  rove.model.script(
    { calls: [{ name: "read_file", arguments: { path: "notes.txt" } }] },
    "It is **4711**.",
  );
  const trusting = cli.terminal();
  await trusting.see(root);
  trusting.enter("y");
  await trusting.see("Following AGENTS.md.");
  await trusting.send("Which port?");
  await trusting.see("It is 4711.");
  await trusting.see("scripted · 25 tokens of context · project");
  expect(lastRequest()).toMatch(/limericks.*The port is 4711/);

  const wary = cli.terminal();
  await wary.see("Trust this folder? y / n › ");
  wary.enter("n");
  await wary.see("Chat without it? y / n › ");
  wary.enter("y");
  await wary.send("Hello");
  await wary.see("OK.");
  expect(rove.model.bodies.at(-1)).not.toMatch(/limericks|read_file/);

  await trusting.send("/generate-resume Backend engineer");
  await trusting.see("/register");
  await trusting.send("/register");
  await trusting.see("OK.");
  expect(rove.model.requests.at(-1).messages.at(-1).content).toBe(REGISTER_MESSAGE);

  rove.model.script("# As *written*");
  expect(await cli.run("--trust", "-p", "Hi")).toMatchObject({
    code: 0,
    stdout: "# As *written*\n",
    stderr: expect.stringContaining(root),
  });
  expect(lastRequest()).toContain("limericks");

  for (const { id } of (await rove.api.call("listConversations")).items) await age(rove, id, 100);
  await sweepNow(rove);
  rove.model.script("Rhymed.");
  await trusting.send("After the expiry");
  await trusting.see("Rhymed.");
  expect(lastRequest()).toMatch(/limericks.*After the expiry/);
  expect(lastRequest()).not.toContain("4711");
});

test("-p runs /register and /generate-resume, and refuses the other commands", async () => {
  const { cli } = inProject();
  const once = (text) => cli.run("--trust", "-p", text);
  const refused = (why) => ({ code: 1, stdout: "", stderr: expect.stringContaining(why) });
  expect(await once("/new")).toMatchObject(refused("not /new"));
  expect(await once("/generate-resume Backend")).toMatchObject(refused("no project summaries"));
  expect(await once("/tmp is full")).toMatchObject({ code: 0, stdout: "OK.\n" });

  const calls = [
    { name: "prepare_project", arguments: {} },
    { name: "save_project_report", arguments: { report: "It keeps notes." } },
  ];
  rove.model.script({ calls }, "Stored.", "- Kept notes");
  expect(await once("/register")).toMatchObject({ code: 0, stdout: "Stored.\n" });
  const { code, stdout } = await once("/generate-resume Backend");
  expect([code, readFileSync(stdout.trimEnd(), "utf8")]).toEqual([0, "- Kept notes\n"]);

  const chat = cli.terminal("--trust");
  await chat.ready();
  await eventually(() => {
    chat.type(KEYS.down + KEYS.up);
    expect(chat.text()).toContain("› /register");
  });
});

test("Esc stops a reply and an arrow does not, and a later launch resumes at the open request", async () => {
  const { cli } = inProject();
  const pressed = Promise.withResolvers();
  rove.model.script({ text: ["One ", pressed.promise, "two", silence] }, { calls: [mark("a")] });
  const first = cli.terminal("--trust");
  await first.send("Count");
  await first.see("One");
  first.type(KEYS.up);
  await first.see("› Count\n─");
  pressed.resolve();
  await first.see("two");
  first.type(KEYS.esc);
  await first.see("Stopped.");
  first.type("\u0015");
  await first.send("/new");
  await first.send("Leave a mark");
  await first.see(QUESTION);
  first.child.kill("SIGKILL");
  const { conversationId } = await nextApproval(rove);

  const second = cli.terminal("--trust");
  await second.ready();
  second.type("/resu");
  await second.see("❯ /resume");
  second.enter("");
  await second.see(/❯ Leave a mark .*\n {2}Count .*\n {2}↑↓/);
  second.enter("");
  await second.see("› Leave a mark\n\n┌ run_command");
  await second.see(QUESTION);
  second.enter("y");
  await second.see("OK.");
  expect(await rove.marks(conversationId)).toEqual(["a"]);

  await second.send("/resume");
  await second.see("↑↓");
  second.enter("cou");
  await second.see("› Count\n\nOne two\n\nStopped.");
  await second.ready();
  second.type(KEYS.up.repeat(3));
  await second.see("Count\n─");
  second.enter(" on");
  await second.see("OK.");
  expect(lastRequest()).toMatch(/"Count".*One two.*"Count on"/);
});

test("Rove's own news cuts into no reply and blocks no prompt, and its request is answered there", async () => {
  const db = openDatabase(rove.databaseUrl, SECRET, pino({ level: "silent" }));
  onTestFinished(() => db.destroy());
  const told = Promise.withResolvers();
  rove.model.script({ text: ["Half ", told.promise, "and half."] }, "Still here.");
  const chat = inProject().cli.terminal("--trust");
  await chat.send("Go");
  await chat.see("Half");
  const [{ id }] = (await rove.api.call("listConversations")).items;
  const by = { ...(await rove.api.call("getMe")), channel: "cli" };
  await announce(db, id, by, { text: "The draft is published.", path: "/proposals/1" });
  told.resolve();
  await chat.see(" and half.\n\n• The draft is published.");
  await chat.see(`${rove.url}/proposals/1`);
  await chat.ready();

  const action = {
    tool: "run_command",
    input: { command: "true" },
    subject: { tool: "run_command", input: {} },
    revision: "",
    summary: "Runs it.",
  };
  const call = { action, digest: "a".repeat(64) };
  await startErrand(db, {
    conversationId: id,
    by,
    notice: { text: "It is ready." },
    call,
    approvalSeconds: 600,
  });
  await chat.see("Type /approve to answer.");
  await chat.see("1 request waiting");
  const params = { id: (await nextApproval(rove)).id };
  await chat.send("y");
  await chat.see("Still here.");
  expect(count(chat.text(), QUESTION)).toBe(0);
  await chat.send("/approve");
  await chat.see(QUESTION);
  chat.enter("n not yet");
  await chat.see("└ ✗ denied");
  expect((await rove.api.call("getApproval", { params })).status).toBe("denied");
});
