import { afterEach, expect, test } from "vitest";
import { withChanges } from "../changes/support.ts";
import { deny } from "../support/chat.ts";
import { closedWindow, guarded } from "../support/later.ts";
import { mark } from "../support/model-server.ts";
import { setRules } from "../support/people.ts";
import { eventually } from "../support/rove.ts";
import { textOf } from "../support/slack.ts";
import { startWorkspace } from "./workspace.ts";

const workspace = await startWorkspace("http");
const { slack, rove, shown, mention, card, labels, whispered, settled } = workspace;
const { api, model } = rove;

const reads = (message, text) => eventually(() => expect(textOf(message)).toMatch(text));
const offers = (message, list) => eventually(() => expect(labels(message)).toEqual(list));
const marks = async (message) => rove.marks(await workspace.conversationOf(message));
const ADMIN = { user: "U_ADMIN" };

function request(...calls) {
  model.script({ calls }, "Finished.");
  return mention("Go");
}

afterEach(async () => {
  await settled();
  await setRules(rove);
  slack.reset();
});

test("a call approved for a time sleeps beside its thread, until someone who may revokes it", async () => {
  const message = await request(mark("a"));
  const posted = await card(message);
  await slack.click(posted, "rove_approve_for", ADMIN);
  await whispered("U_ADMIN", /Pick a date and a time first/);
  await slack.click(posted, "rove_approve_for", {
    ...ADMIN,
    time: new Date(Date.now() - 3_600_000),
  });
  await whispered("U_ADMIN", /has passed/);

  const { opensAt: time } = closedWindow();
  await slack.click(posted, "rove_approve_for", { ...ADMIN, time });
  await reads(posted, `It sleeps until ${time.toISOString().slice(0, 10)} 02:00 UTC.`);
  expect(labels(posted)).toEqual(["Revoke"]);
  expect(JSON.stringify(posted.blocks)).toContain("Revoke this call?");
  await shown(message, "Finished");

  await slack.click(posted, "rove_revoke", { user: "U_VIEWER" });
  await whispered("U_VIEWER", /only its requester and approvers/);
  await slack.click(posted, "rove_revoke", ADMIN);
  await reads(posted, /^Approved, then called off/);
  expect(labels(posted)).toEqual([]);
  await shown(message, "revoked by Admin");
  expect(await marks(message)).toEqual([]);
});

test("a call whose time has come runs once, and its thread is told", async () => {
  const message = await request(mark("a"));
  const posted = await card(message);
  await slack.click(posted, "rove_approve_for", { ...ADMIN, time: closedWindow().opensAt });
  await offers(posted, ["Revoke"]);
  await withChanges(rove).wake({ id: await workspace.conversationOf(message) });
  await shown(message, "which was put off, has run, and succeeded");
  expect(await marks(message)).toEqual(["a"]);
  await offers(posted, []);
});

test("a card says when its window opens, and a call that a rule allows can be revoked from its notice", async () => {
  const { window, opensAt } = closedWindow();
  await setRules(rove, { decision: "ask", window });
  const posted = await card(await request(mark("a")));
  expect(textOf(posted)).toMatch(/It may start only \w+ from 02:00 to 04:00 \(UTC\)/);
  expect(textOf(posted)).toContain(`it waits until ${opensAt.toISOString().slice(0, 10)} 02:00`);
  await slack.click(posted, "rove_deny", ADMIN);
  await settled();

  await setRules(rove, { decision: "allow", window });
  const message = await request(mark("b"));
  const notice = await shown(message, "It sleeps until");
  await slack.click(notice, "rove_revoke", { user: "U_ASKER" });
  await offers(notice, []);
  expect(await marks(message)).toEqual([]);
});

test("a guarded change shows its three calls whole, and has no Approve if one is too long", async () => {
  const undo = "true\nCheck · every second\u202e```";
  const message = await request(guarded({ undo }), guarded({ undo: `echo '${"&".repeat(1000)}'` }));
  const long = await shown(message, "Cut short");
  expect(labels(long)).toEqual(["Deny"]);
  const whole = workspace.posts(message).find((post) => labels(post).includes("Approve"));
  expect(whole.blocks.slice(1, 7).map((block) => textOf({ blocks: [block] }))).toEqual([
    "Change · once, first · run_command",
    "echo change >> marks.txt",
    "Check · every 30 seconds for 10 minutes · run_command",
    "true",
    "Undo · once, if a check fails · run_command",
    "true\nCheck · every second⟨U+202E⟩```",
  ]);
  const { items } = await api.call("listApprovals", { query: { status: "pending" } });
  for (const approval of items) await deny(api, approval);
});

test("a guard's notice shows how it stands, stops it, and says how it ended", async () => {
  const kept = await request(guarded());
  await slack.click(await card(kept), "rove_approve", ADMIN);
  const notice = await shown(kept, "Checking. ");
  await slack.click(notice, "rove_stop_guard", ADMIN);
  await reads(notice, "Stopped. ");
  expect(labels(notice)).toEqual([]);
  await settled();
  expect(await marks(kept)).toEqual(["change"]);

  const undone = await request(guarded({ check: "false", intervalSeconds: 1 }));
  await slack.click(await card(undone), "rove_approve", ADMIN);
  await shown(undone, "Undone. ");
  expect(await marks(undone)).toEqual(["change", "undo"]);
});
