import { expect, test } from "vitest";
import { approve, startChat } from "../support/chat.ts";
import { cliFor, count, nextApproval, openChat, QUESTION } from "../support/cli.ts";
import { command, mark } from "../support/model-server.ts";
import { addPerson, setRules } from "../support/people.ts";
import { startRove } from "../support/rove.ts";

const rove = await startRove();
const first = await addPerson(rove, "approver", "First");
const second = await addPerson(rove, "approver", "Second");
const as = ({ token }) => cliFor({ url: rove.url, token });

const PAIR = { name: "Pair", command: ["echo"], decision: "ask", approvals: 2 };

const edit = ({ id, digest }, label) =>
  first.api.call("editApproval", {
    params: { id },
    body: { digest, input: mark(label).arguments },
  });

test("a vote that leaves a request pending says what it needs, and the chat waits for it", async () => {
  await setRules(
    rove,
    { ...PAIR, selfApproval: false, expiresIn: "3d", reason: "Two must agree" },
    { decision: "allow" },
  );
  const calls = [command("echo a >> marks.txt", { reason: "To leave a mark" }), command("pwd")];
  rove.model.script({ calls }, "Done.");
  const chat = await openChat(rove, "Go");
  await chat.see("Waiting for approval. You made this request");
  const { id, conversationId } = await nextApproval(rove);

  const needs = "Still needs 1 approval from admins or approvers, not counting the requester";
  expect(await as(first).run("approve", id)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`├ ${needs}\n└ ✓ Your vote is in`),
  });
  await chat.see(`├ Approved by First through the API\n├ ${needs}\n`);
  const { stdout } = await as(first).run("approvals");
  expect(stdout).toContain("┃ · reason: To leave a mark\n");
  expect(stdout).toContain(
    [
      '├ Rule "Pair": Two must agree',
      "│ 2 approvals from admins or approvers, not counting the requester (1 of 2)",
      "├ Approved by First through the API",
      "├ You have approved it, and it needs someone else too.",
      "└ For Admin, until ",
    ].join("\n"),
  );
  expect(stdout).toContain("(2 days 23 h left)");

  await approve(second.api, await nextApproval(rove));
  await chat.see("├ Approved by Second through the API\n└ ✓ succeeded");
  await chat.see('┃ $ pwd\n├ Allowed by the rule "allow run_command"');
  await chat.see("Done.");
  expect(chat.text()).not.toContain(QUESTION);
  expect(await rove.marks(conversationId)).toEqual(["a"]);
  expect((await as(first).run("approvals", "--history")).stdout).toMatch(
    /by First .*\n.*by Second .*\n└ ✓ succeeded · for Admin/,
  );
});

test("an edit withdraws the question and half its answer, and voids a vote already given", async () => {
  await setRules(rove, PAIR, { decision: "allow" });
  rove.model.script({ calls: [mark("a")] }, "Done.");
  const chat = await openChat(rove, "Go");
  await chat.see(QUESTION);
  chat.type("y");
  await chat.see("y");
  const edited = await edit(await nextApproval(rove), "b");
  await chat.see("replaced by an edit from First");
  await chat.see("┃ $ echo b");
  await chat.see(QUESTION);
  chat.enter("");
  await chat.see("Type y to approve");
  await chat.see(QUESTION);
  chat.enter("y");
  await chat.see("Still needs 1 approval");

  await approve(second.api, await edit(edited, "c"));
  await chat.see("┃ $ echo c");
  await chat.see(QUESTION);
  chat.enter("y");
  await chat.see("Done.");
  expect(await rove.marks(edited.conversationId)).toEqual(["c"]);
});

test("a reminder that calls someone in brings their question, and a later call waits for it", async () => {
  await setRules(
    rove,
    {
      ...PAIR,
      approvals: 1,
      approvers: [first.email],
      remind: { after: "1s", approvers: "admin" },
    },
    { decision: "allow", command: ["true"] },
  );
  rove.model.script({ calls: [command("echo first"), command("pwd")] }, "Done.");
  const chat = await openChat(rove, "Go");
  await chat.see(`Waiting for approval. Only ${first.email} can decide`);
  await chat.see("┃ $ pwd");
  await chat.see(QUESTION);
  chat.enter("y");
  await chat.see("It waits for an earlier call of the same reply");
  await chat.see(`┃ $ echo first`);
  await chat.see(QUESTION);
  chat.enter("y");
  await chat.see("Done.");
  expect(chat.text()).toContain("Approvers were reminded");
  expect(count(chat.text(), "✓ succeeded")).toBe(2);
});

test("an edited request is approved only by its digest, or by a yes to what is shown", async () => {
  await setRules(rove, PAIR, { decision: "allow" });
  rove.model.script({ calls: [command("echo a >> marks.txt", { timeoutSeconds: 7 })] });
  const chat = await startChat(rove);
  const turnId = await chat.send("Go");
  const { id, digest } = await nextApproval(rove);
  const cli = cliFor(rove);
  expect((await as(first).run("edit", id, "--command", "echo b >> marks.txt")).code).toBe(0);
  const edited = await nextApproval(rove);
  expect(edited.input).toEqual({ command: "echo b >> marks.txt", timeoutSeconds: 7 });

  const refused = await Promise.all([
    cli.run("approve", id),
    cli.run("approve", id, "--digest", digest),
    cli.run("approve", id, "--digest", ""),
  ]);
  expect(refused.map(({ code, stderr }) => `${code} ${stderr}`)).toEqual([
    expect.stringMatching(/^1 This request was edited/),
    expect.stringMatching(/^1 This request has changed/),
    expect.stringMatching(/^1 --digest: Expected at least/),
  ]);

  const late = cli.terminal("approve", id);
  await late.see("┃ $ echo b");
  await late.see(QUESTION);
  await as(first).run("edit", id, "--input", JSON.stringify(mark("c").arguments));
  late.enter("y");
  await late.see("This request has changed");
  expect((await late.exited).code).toBe(1);
  expect((await nextApproval(rove)).votes).toEqual([]);

  const [, shown] = /Edited by First \(digest (\w+)\)/.exec((await cli.run("approvals")).stdout);
  expect((await cli.run("approve", id, "--digest", shown)).code).toBe(0);
  const timely = as(second).terminal("approve", id);
  await timely.see(QUESTION);
  timely.enter("y");
  await timely.see("└ ✓ Approved");
  expect((await timely.exited).code).toBe(0);
  await chat.finished(turnId);
  expect(await rove.marks(chat.id)).toEqual(["c"]);
});

test("a freeze shows in the inbox, and a question outlasts it", async () => {
  await setRules(rove);
  rove.model.script({ calls: [mark("a")] }, "Done.");
  const chat = await openChat(rove, "Go");
  await chat.see(QUESTION);
  await as(first).run("freeze", "--reason", "A leak\u001b[2J");
  chat.enter("y");
  await chat.see("All tools are frozen.");
  const [inbox, lifting] = await Promise.all([
    as(first).run("approvals"),
    as(first).run("unfreeze"),
  ]);
  expect(inbox.stdout).toMatch(/First froze all tools at .*: A leak⟨U\+001B⟩\[2J\n/);
  expect(lifting).toMatchObject({ code: 1, stderr: "Only an admin can lift the freeze.\n" });

  expect((await cliFor(rove).run("unfreeze")).code).toBe(0);
  await chat.see(QUESTION);
  chat.enter("y");
  await chat.see("└ ✓ succeeded");
  await chat.see("Done.");
});
