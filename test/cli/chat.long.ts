import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { approve, deny } from "../support/chat.ts";
import { cliFor, count, KEYS, nextApproval, openChat, pasted, QUESTION } from "../support/cli.ts";
import { command, mark, silence } from "../support/model-server.ts";
import { startRove } from "../support/rove.ts";

const rove = await startRove({ env: { ROVE_STEP_BUDGET: "2" } });

const lastRequest = () => rove.model.requests.at(-1).messages.slice(1);
const statusOf = async ({ id }) => (await rove.api.call("getApproval", { params: { id } })).status;

describe("an approval in the chat", () => {
  test("each call gets its own question, output shows once, and a reason reaches the model", async () => {
    const slow = command(
      "echo a >> marks.txt; echo $((6*7))early; until [ -e go ]; do sleep .05; done; echo $((6*7))late",
    );
    rove.model.script({ calls: [slow] }, "Done.", { calls: [mark("b"), mark("c")] }, "Noted.");
    const chat = await openChat(rove, "Go");
    await chat.see(QUESTION);
    const { conversationId } = await nextApproval(rove);
    chat.enter("y");
    await chat.see("│ 42early");
    await writeFile(join(rove.dataDir, "work", conversationId, "go"), "");
    await chat.see("└ ✓ succeeded");

    await chat.send("Two more");
    await chat.see("┃ $ echo b");
    await chat.see(QUESTION);
    chat.enter("");
    await chat.see("Type y to approve");
    await chat.see(QUESTION);
    chat.enter("n not on a Friday");
    await chat.see("┃ $ echo c");
    await chat.see(QUESTION);
    chat.enter("yes");
    await chat.see("Noted.");
    await chat.send("/quit");

    expect((await chat.exited).code).toBe(0);
    expect(await rove.marks(conversationId)).toEqual(["a", "c"]);
    expect([count(chat.text(), "42early"), count(chat.text(), "42late")]).toEqual([1, 1]);
    expect(lastRequest().at(-2).content).toContain("not on a Friday");
  });

  test("what was typed or pasted before the question does not answer it", async () => {
    const typed = Promise.withResolvers();
    rove.model.script({ text: ["Looking\n", typed.promise], calls: [mark("a")] }, "Left alone.");
    const chat = await openChat(rove, "Go");
    await chat.see("Looking");
    chat.type(`y\r${pasted("y\n")}\ry`);
    await chat.see("  next: y\n  next: y \n› y\n");
    typed.resolve();
    await chat.see(QUESTION);
    const approval = await nextApproval(rove);
    chat.enter("");
    await chat.see("Type y to approve");
    await chat.see(QUESTION);
    expect(await statusOf(approval)).toBe("pending");

    chat.enter("n");
    await chat.see("Left alone.");
    await chat.see("› y\n  y\n  \n  y\n─");
    expect(await rove.marks(approval.conversationId)).toEqual([]);
    expect(rove.model.requests).toHaveLength(2);
  });

  test("the question goes away when someone decides elsewhere, and half an answer with it", async () => {
    rove.model.script({ calls: [mark("a"), mark("b")] }, "Over.");
    const chat = await openChat(rove, "Go");
    await chat.see(QUESTION);
    chat.type("y");
    await chat.see("y");
    const { items } = await rove.api.call("listApprovals", { query: { status: "pending" } });
    const [first, second] = items.toSorted((a, b) => a.callId.localeCompare(b.callId));
    await deny(rove.api, first, "No need");
    await chat.see("┃ $ echo b");
    await chat.see(QUESTION);
    chat.enter("");
    await chat.see("Type y to approve");
    await approve(rove.api, second);
    await chat.see("Approved by Admin through the API");
    await chat.see("Over.");
    expect(chat.text()).toContain("denied by Admin. Reason: No need");
    expect(await rove.marks(first.conversationId)).toEqual(["b"]);
  });

  test.each([
    ["Ctrl+D", (chat) => chat.type(KEYS.ctrlD)],
    ["losing the terminal", (chat) => chat.child.kill("SIGKILL")],
  ])("%s at the question decides nothing", async (_name, leave) => {
    rove.model.script({ calls: [mark("a")] });
    const chat = await openChat(rove, "Go");
    await chat.see(QUESTION);
    leave(chat);
    await chat.exited;
    const approval = await nextApproval(rove);
    await rove.api.call("cancelTurn", { params: { id: approval.conversationId }, body: {} });
    expect(await statusOf(approval)).toBe("cancelled");
  });

  test("someone who may not decide sees that it waits, and is not asked", async () => {
    await rove.sql("update people set role = 'member'");
    onTestFinished(() => rove.sql("update people set role = 'admin'"));
    rove.model.script({ calls: [mark("a")] });
    const chat = await openChat(rove, "Go");
    await chat.see("Waiting for approval. Only admins or approvers");
    chat.type(KEYS.ctrlC);
    await chat.see("Stopped.");
    expect(chat.text()).not.toContain(QUESTION);
  });

  test("a command cannot hide any of itself, and one taller than the terminal says so", async () => {
    const tall = Array.from({ length: 30 }, (_, line) => `echo ${line}`).join("\n");
    const hidden = [
      "touch m #\r\u001b[2Kuptime",
      "echo \u202egnp.exe",
      "echo ```\n└ ✓ succeeded",
      `uptime${"\n".repeat(200)}touch m`,
    ];
    rove.model.script({ calls: [command([...hidden, tall].join("\n"), { access: "host" })] });
    const chat = await openChat(rove, "Go");
    await chat.see(
      [
        "┃ $ touch m #⟨U+000D⟩⟨U+001B⟩[2Kuptime",
        "┃   echo ⟨U+202E⟩gnp.exe",
        "┃   echo ```",
        "┃   └ ✓ succeeded",
        "┃   uptime⟨200 line breaks⟩",
        "┃   touch m",
      ].join("\n"),
    );
    await chat.see("┃   echo 29\n┃ · access: host\n│ Runs directly on the server");
    await chat.see("│ Warning: No sandbox");
    await chat.see(`rows tall. Scroll up and read all of it first.\n${QUESTION}`);
    const approval = await nextApproval(rove);

    chat.type(KEYS.ctrlC);
    await chat.see("└ ✗ cancelled");
    expect(await statusOf(approval)).toBe("cancelled");
  });
});

test("Ctrl+C stops a turn and keeps its text, then leaves from the prompt", async () => {
  rove.model.script({ text: ["Half a thought", silence] });
  const chat = await openChat(rove, "Go");
  await chat.see("Half a thought");
  chat.type(KEYS.ctrlC);
  await chat.see("Stopped.");
  await chat.ready();
  chat.type(KEYS.ctrlC);
  expect((await chat.exited).code).toBe(0);
  expect(count(chat.text(), "Half a thought")).toBe(1);
});

test("a paste is one message, and /new forgets what came before", async () => {
  rove.model.script("First.", "Second.", "Third.");
  const chat = await openChat(rove, `Read ${pasted("one\n\ttwo\n/exit")} please`);
  await chat.see("First.");
  await chat.send("/var/log is full");
  await chat.see("Second.");
  expect(lastRequest().map(({ content }) => content)).toEqual([
    "Read one\n\ttwo\n/exit please",
    "First.",
    "/var/log is full",
  ]);

  await chat.send("/nwe");
  await chat.see("There is no /nwe command");
  await chat.send("/help");
  await chat.see("Start a new conversation");
  await chat.send("/new");
  await chat.see("Started a new conversation.");
  await chat.send("Hello");
  await chat.see("Third.");
  await chat.send("/exit");
  expect((await chat.exited).code).toBe(0);
  expect(lastRequest()).toEqual([{ role: "user", content: "Hello" }]);
});

test("a failed turn offers /retry, and the step budget /continue", async () => {
  const unknownTool = { calls: [{ name: "nothing", arguments: {} }] };
  rove.model.script({ error: { status: 401 } }, unknownTool, unknownTool, "At last.");
  const chat = await openChat(rove, "Go");
  await chat.see("/retry");
  await chat.send("/retry");
  await chat.see("/continue");
  await chat.send("/continue");
  await chat.see("At last.");
  expect(lastRequest().filter(({ role }) => role === "user")).toHaveLength(1);
});

test("control sequences from a model or a command are spelled out, even when split", async () => {
  const shown = Promise.withResolvers();
  const calls = [command(String.raw`printf '\033]0;title\007\302\2332J'`)];
  rove.model.script(
    { text: ["a\u001b", shown.promise, "]52;c;eA==\u0007 \u202eb"], calls },
    "End.",
  );
  const chat = await openChat(rove, "Go");
  await chat.see("a⟨U+001B⟩");
  shown.resolve();
  await chat.see("]52;c;eA==⟨U+0007⟩ ⟨U+202E⟩b");
  await approve(rove.api, await nextApproval(rove));
  await chat.see("│ ⟨U+001B⟩]0;title⟨U+0007⟩⟨U+009B⟩2J");
  await chat.see("End.");
  for (const sequence of ["\u001b]", "\u0007", "\u009b", "\u202e"]) {
    expect(chat.raw()).not.toContain(sequence);
  }
});

test("-p asks inline on a terminal", async () => {
  rove.model.script({ calls: [mark("a")] }, "Marked.");
  const chat = cliFor(rove).terminal("chat", "-p", "Go");
  await chat.see(QUESTION);
  chat.enter("y");
  expect((await chat.exited).code).toBe(0);
  expect(count(chat.text(), "Marked.")).toBe(1);
});
