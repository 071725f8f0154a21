import { afterEach, expect, test } from "vitest";
import { approve, startChat } from "../support/chat.ts";
import { cliFor, nextApproval, openChat, QUESTION } from "../support/cli.ts";
import { closedWindow, guarded } from "../support/later.ts";
import { mark } from "../support/model-server.ts";
import { setRules } from "../support/people.ts";
import { eventually, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api, model } = rove;
afterEach(() => setRules(rove));

test("a request is approved for a time on this machine's clock, listed while it sleeps, and revoked", async () => {
  const { window, opensAt } = closedWindow();
  await setRules(rove, { decision: "ask", window });
  model.script({ calls: [mark("a")] }, "Later, then.");
  const chat = await startChat(rove);
  const turnId = await chat.send("Go");
  const { id } = await nextApproval(rove);
  const cli = cliFor(rove);
  cli.env.TZ = "Asia/Tokyo";
  const day = opensAt.toISOString().slice(0, 10);

  expect((await cli.run("approvals")).stdout).toMatch(
    /may start only .*waits until .* 11:00 GMT\+9/s,
  );
  expect(await cli.run("approve", id, "--at", `${day} 9am`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("outside its window"),
  });
  const { stdout } = await cli.run("approve", id, "--at", `${day} 11:30`);
  expect(stdout).toMatch(/approved for .* 11:30 GMT\+9/);
  await chat.finished(turnId);
  expect((await api.call("listSleepingCalls")).items).toMatchObject([
    { runAt: `${day}T02:30:00.000Z` },
  ]);
  expect((await cli.run("approvals")).stdout).toMatch(/sleeps until .* 11:30.*1 call sleeping/s);

  const revoke = cli.terminal("revoke", id.slice(0, 8));
  await revoke.see("Revoke “echo a >> marks.txt”");
  revoke.enter("y");
  await revoke.see("✓ Revoked");
  expect((await api.call("listSleepingCalls")).items).toEqual([]);
  expect(await rove.marks(chat.id)).toEqual([]);
});

test("the chat takes a time with a yes, goes on while the call sleeps, and tells how it ended", async () => {
  model.script({ calls: [mark("a")] }, "Later, then.", "Still here.");
  const chat = await openChat(rove, "Go");
  await chat.see(QUESTION);
  chat.enter("y in 2h");
  await chat.see("put off until later");
  const [, id] = (await chat.see(/rove revoke \w+/)).split(" revoke ");
  await chat.send("Hello");
  await chat.see("Still here.");
  await chat.ready();
  expect((await cliFor(rove).run("revoke", id)).code).toBe(0);
  await eventually(() => expect(chat.text()).toMatch(/revoked/i));
});

test("a guarded change is shown part by part, listed while it is checked, and stopped", async () => {
  model.script({ calls: [guarded({ undo: "true #\r\u001b[2K\n┣ Check" })] }, "Guarding.");
  const chat = await startChat(rove);
  const turnId = await chat.send("Go");
  const approval = await nextApproval(rove);
  const cli = cliFor(rove);
  expect((await cli.run("approvals")).stdout).toContain(
    [
      "┣ Change · once, first · run_command",
      "┃ $ echo change >> marks.txt",
      "┣ Check · every 30 seconds for 10 minutes · run_command",
      "┃ $ true",
      "┣ Undo · once, if a check fails · run_command",
      "┃ $ true #⟨U+000D⟩⟨U+001B⟩[2K",
      "┃   ┣ Check",
    ].join("\n"),
  );
  await approve(api, approval);
  await chat.finished(turnId);
  const { stdout } = await cli.run("approvals");
  expect(stdout).toContain("1 guarded change under way");
  const [, id] = /rove guard stop (\w+)/.exec(stdout);
  expect((await cli.run("guard", "stop", id)).stdout).toContain("└ Stopped");
  expect(await rove.marks(chat.id)).toEqual(["change"]);
});
