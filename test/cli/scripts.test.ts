import { describe, expect, test } from "vitest";
import { approve, startChat } from "../support/chat.ts";
import { CONTEXT, cliFor, nextApproval } from "../support/cli.ts";
import { command, mark, silence } from "../support/model-server.ts";
import { eventually, startRove } from "../support/rove.ts";

const rove = await startRove();

describe("rove chat -p", () => {
  test("waits for a decision made elsewhere, and prints the answer alone", async () => {
    rove.model.script({ text: "Let me look.", calls: [command("echo $((6*7))")] }, "It is\n42.");
    const chat = cliFor(rove).start("chat", "-p", "What is it?");
    chat.type("y\n");
    const approval = await nextApproval(rove);
    await chat.see(`rove approve ${approval.id}`);
    await approve(rove.api, approval);

    const { code, stdout, stderr } = await chat.exited;
    expect({ code, stdout }).toEqual({ code: 0, stdout: "It is\n42.\n" });
    expect(stderr).toMatch(/^Let me look\.\n\n┌ run_command.*│ 42\n└ ✓ succeeded\n\n$/s);
  });

  test("exits with 1 and prints no answer when the turn fails", async () => {
    rove.model.script({ error: { status: 401 } });
    expect(await cliFor(rove).run("chat", "-p", "Go")).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringMatching(/^.*key.*\n$/),
    });
  });

  test("stops its turn when it is interrupted", async () => {
    rove.model.script({ text: [silence] });
    const chat = cliFor(rove).start("chat", "-p", "Go");
    await eventually(() => expect(rove.model.requests).toHaveLength(1));
    chat.child.kill("SIGINT");
    expect(await chat.exited).toMatchObject({ code: 1, stdout: "", stderr: "Stopped.\n" });
  });

  test("uses the profile that --model names, and refuses one that does not exist", async () => {
    await rove.api.call("saveModel", { body: { ...rove.profile, name: "other", model: "larger" } });
    await cliFor(rove).run("chat", "--model", "other", "-p", "Go");
    expect(rove.model.requests.map(({ model }) => model)).toEqual(["larger"]);
    expect(await cliFor(rove).run("chat", "--model", "typo", "-p", "Go")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("There is no model profile named typo"),
    });
  });
});

test("piped lines are sent one by one, as an editor saved them, until the input ends", async () => {
  rove.model.script("One.", "Two.");
  const chat = cliFor(rove).start("chat");
  chat.child.stdin.end("\ufefffirst\r\n\r\nsecond");
  expect(await chat.exited).toMatchObject({
    code: 0,
    stdout: `Model: scripted\n\n› first\n\nOne.\n\n${CONTEXT}\n\n› second\n\nTwo.\n\n${CONTEXT}\n\n`,
    stderr: "",
  });
});

describe("the inbox", () => {
  test("lists a request whole, denies it by a prefix, and tells a late decider who was first", async () => {
    const line = "touch m #\r\u001b[2K\u009b\u202euptime";
    const shown = "┃ $ touch m #⟨U+000D⟩⟨U+001B⟩[2K⟨U+009B⟩⟨U+202E⟩uptime\n";
    rove.model.script({ calls: [command(line)] });
    const chat = await startChat(rove);
    const turnId = await chat.send("Go");
    const approval = await chat.nextApproval();
    const cli = cliFor(rove);

    expect((await cli.run("approvals")).stdout).toContain(
      `${approval.id}\n${shown}│ ${approval.summary}\n`,
    );
    const json = (await cli.run("approvals", "--json")).stdout;
    expect(JSON.parse(json)).toEqual({ items: [approval], unknown: [], sleeping: [], guards: [] });
    expect(json).toMatch(/^[ -~\n]+$/);

    const prefix = approval.id.slice(0, 8);
    expect(await cli.run("deny", prefix, "--reason", "It hides something")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(shown),
    });
    await chat.finished(turnId);
    expect(rove.model.requests[1].messages.at(-1).content).toContain("It hides something");
    expect(await cli.run("approve", prefix)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^This request was already denied by Admin at \d{4}-.+\n$/),
    });
  });

  test("an id that is too short or unknown decides nothing", async () => {
    rove.model.script({ calls: [mark("a")] });
    const chat = await startChat(rove);
    await chat.send("Go");
    const { id } = await chat.nextApproval();
    const ids = ["", id.slice(0, 3), "zzzz", crypto.randomUUID()];
    for (const result of await Promise.all(ids.map((each) => cliFor(rove).run("approve", each))))
      expect(result).toMatchObject({ code: 1, stdout: "" });
    await chat.pending(1);
    await chat.stop();
  });
});

test("tap prints the last lines or follows along, and ends quietly when its pipe closes", async () => {
  const chat = await startChat(rove);
  await chat.ask("Earlier \u001b[2J");
  const { stdout } = await cliFor(rove).run("tap", "--tail", "3");
  expect(stdout).toMatch(/^.*message: Earlier ⟨U\+001B⟩\[2J\n.*answer: OK\.\n.*turn answered.*\n$/);

  const tap = cliFor(rove).start("tap");
  await eventually(async () => {
    await chat.ask("Now");
    expect(tap.text()).toContain("message: Now");
  });
  tap.child.stdout.destroy();
  await eventually(async () => {
    await chat.ask("Unread");
    expect(tap.child.exitCode).toBe(0);
  });
  expect((await tap.exited).stderr).toBe("");
});
