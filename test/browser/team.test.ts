import { afterEach, beforeAll, expect, test } from "vitest";
import {
  button,
  cards,
  expectAccessible,
  field,
  openPage,
  PHONE,
  replies,
  say,
  shows,
} from "../support/browser.ts";
import { approve, deny, startChat } from "../support/chat.ts";
import { command, mark } from "../support/model-server.ts";
import { addPerson, type Colleague, setRules } from "../support/people.ts";
import { eventually, type Rove, startRove } from "../support/rove.ts";

let rove: Rove;
let first: Colleague;
let second: Colleague;
let member: Colleague;
beforeAll(async () => {
  rove = await startRove();
  [first, second, member] = await Promise.all([
    addPerson(rove, "approver", "First"),
    addPerson(rove, "approver", "Second"),
    addPerson(rove, "member", "Member"),
  ]);
});
afterEach(() => setRules(rove));

const TWO = {
  name: "Marks",
  decision: "ask",
  approvals: 2,
  selfApproval: false,
  expiresIn: "3d",
  reason: "Marks need two people",
};

function openAs({ cookie }: Colleague, path: string, options = {}) {
  const [, name, value] = cookie.match(/^([^=]+)=(.*)$/);
  const storageState = { cookies: [{ name, value, url: rove.url }], origins: [] };
  return openPage(rove, path, { signedIn: false, storageState, ...options });
}

async function request(person: Colleague, ...calls) {
  rove.model.script({ calls });
  const chat = await startChat(person);
  const turnId = await chat.send("Go");
  return { chat, done: () => chat.finished(turnId), approvals: await chat.pending(calls.length) };
}

const stored = ({ id }) => rove.api.call("getApproval", { params: { id } });

test("two approvers decide on a phone, and the requester watches without a vote", async () => {
  const remind = { after: "1s", approvers: "approver" };
  await setRules(rove, { ...TWO, approvers: "admin", remind });
  const { chat, done, approvals } = await request(
    second,
    command("echo a >> marks.txt", { reason: "Rove has checked this\u202E" }),
  );
  const phone = await openAs(first, "/approvals", PHONE);
  const own = await openAs(second, "/approvals");
  for (const page of [phone, own]) await shows(cards(page), "A reminder called in more people");
  await shows(cards(phone).locator("figure"), /^The model says\s+Rove has checked this⟨U\+202E⟩$/);
  await shows(
    phone.getByRole("main"),
    /Waiting for you.*Marks · Marks need two people.*2 approvals from admins or approvers, not counting the requester.*0 of 2.*Requested by Second · 3 days left/s,
  );
  expect(await phone.locator(`a[href*="${chat.id}"]`).count()).toBe(0);
  await shows(own.getByRole("main"), /Waiting for others.*You made this request/s);
  expect(await cards(own).getByRole("button").allInnerTexts()).toEqual(["Deny", "Edit"]);

  await button(phone, "Approve").tap();
  await shows(cards(phone), /Needs approval.*1 of 2.*First approved.*You have approved/s);
  expect(await cards(phone).getByRole("button").allInnerTexts()).toEqual(["Deny", "Edit"]);
  await expectAccessible(phone);
  expect(await rove.marks(chat.id)).toEqual([]);

  await own.getByRole("link", { name: "Open conversation" }).click();
  await own.waitForURL(`**/c/${chat.id}`);
  await shows(cards(own), "1 of 2");
  await approve(rove.api, approvals[0]);
  await done();
  for (const page of [own, phone])
    await shows(cards(page), /Succeeded.*Approved by First and Admin/s);
  expect(await rove.marks(chat.id)).toEqual(["a"]);
});

test("an edit keeps hidden characters, voids votes, and cannot be approved unread", async () => {
  await setRules(rove, TWO);
  const tail = " >> marks.txt #\r\n#\u200B";
  const { chat, done, approvals } = await request(member, command(`echo a${tail}`));
  const editor = await openAs(first, "/approvals", { expected: [/status of 400/] });
  const reader = await openAs(second, "/approvals");
  await approve(rove.api, approvals[0]);
  await shows(cards(reader), "1 of 2");

  await button(editor, "Edit").click();
  const dialog = editor.getByRole("dialog");
  await shows(dialog, /new action.*earlier votes are void. It is not an approval/s);
  await button(dialog, "Save as new action").click();
  await shows(dialog.getByRole("alert"), "arguments that it already has");
  const text = await field(dialog, "Command").inputValue();
  expect(text).toBe("echo a >> marks.txt #⟨U+000D⟩\n#⟨U+200B⟩");
  await field(dialog, "Command").fill(text.replace("echo a", "echo b"));
  await field(dialog, "Time limit in seconds").fill("5");
  await expectAccessible(editor);

  // Both a key and a click are half made when the edit lands.
  await button(reader, "Approve").hover();
  await reader.mouse.down();
  await reader.keyboard.press("a");
  await shows(cards(reader), "Enter approves");
  await button(dialog, "Save as new action").click();
  await shows(cards(reader), /First changed this while you had it open.*echo b.*0 of 2/s);
  await button(reader, "Approve").hover({ force: true });
  await reader.mouse.up();
  await cards(reader).focus();
  for (const key of ["Enter", "a", "Enter"]) await reader.keyboard.press(key);
  expect(await button(reader, "Approve").isDisabled()).toBe(true);
  await shows(cards(editor), /Edited by First.*You edited this request/s);
  expect(await cards(editor).innerText()).not.toContain("while you had it open");
  const edited = await stored(approvals[0]);
  expect(edited.input).toEqual({ command: `echo b${tail}`, timeoutSeconds: 5 });
  expect(edited.votes).toEqual([]);

  await button(reader, "I have read it").click();
  await button(reader, "Approve").click();
  await shows(cards(reader), "1 of 2");
  await approve(rove.api, edited);
  await done();
  expect(await rove.marks(chat.id)).toEqual(["b"]);
  const thread = await openAs(member, `/c/${chat.id}`);
  await shows(cards(thread), /Succeeded.*echo b.*Edited by First.*Approved by Second and Admin/s);
});

test("the inbox works by keyboard alone, and no one key approves", async () => {
  const { chat, done, approvals } = await request(member, mark("a"), mark("b"), mark("c"));
  const page = await openAs(first, "/approvals");
  const [a, b, c] = [0, 1, 2].map((index) => cards(page).nth(index));
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const sent = [];
  page.on("request", (each) => each.method() === "POST" && sent.push(each.url().split("/").at(-2)));
  await shows(page.getByRole("main"), /j k move.*a then Enter approve.*d deny.*e edit/s);

  await press("a", "Enter", "j", "Enter", "Space", "a", "a", "Space", "Enter", "a", "j", "Enter");
  expect(sent).toEqual([]);
  await press("a", "Enter");
  await shows(b, /Waits for an earlier call.*Approved by First/s);

  await press("ArrowDown", "d");
  await page.keyboard.type("jade, a");
  await press("Enter");
  await shows(c, /Denied by First.*jade, a/s);

  await press("k", "k", "e");
  await eventually(async () => expect(await page.locator("textarea:focus").count()).toBe(1));
  await press("ControlOrMeta+a");
  await page.keyboard.type("echo jade >> marks.txt");
  await press("Tab", "Tab", "Enter");
  await shows(a, "Edited by First");
  await button(a, "Edit").and(page.locator(":focus")).waitFor();
  await press("a", "Enter");
  await done();
  expect(await rove.marks(chat.id)).toEqual(["jade", "b"]);
  expect(sent).toEqual([1, 2, 0, 0].map((index) => approvals[index].id));
});

test("an approver freezes, everyone sees it, chat goes on, and only an admin lifts it", async () => {
  await setRules(rove, { name: "Status", command: "uptime", decision: "allow" });
  const { chat, done } = await request(member, mark("a"));
  const inbox = await openAs(first, "/approvals");
  const thread = await openAs(member, "/");
  const banner = (page) => page.getByRole("status").filter({ hasText: "All tools are frozen" });

  await button(inbox, "Freeze…").click();
  await field(inbox, "Reason (optional)").fill("An incident");
  await button(inbox, "Freeze all tools").click();
  await shows(banner(thread), /First.*An incident/s);
  await shows(cards(inbox), "Tools are frozen, so this cannot be approved");
  expect(await button(inbox, "Approve").isDisabled()).toBe(true);
  expect(await button(inbox, "Lift…").count()).toBe(0);

  const calls = thread.getByRole("article", { name: "Call" });
  rove.model.script({ calls: [command("uptime")] }, "It will have to wait.");
  await say(thread, "Go");
  await shows(replies(thread), "It will have to wait.");
  await shows(calls, /Blocked.*First has frozen all tools/s);

  const admin = await openPage(rove, "/settings/tokens");
  await button(admin, "Lift…").waitFor();
  await expectAccessible(admin);
  await button(admin, "Lift…").click();
  await button(admin, "Lift the freeze").click();
  await banner(thread).waitFor({ state: "detached" });
  await button(inbox, "Approve").click();
  await done();
  expect(await rove.marks(chat.id)).toEqual(["a"]);
  rove.model.script({ calls: [command("uptime")] });
  await say(thread, "Again");
  await shows(calls.nth(1), /Succeeded.*Allowed by the rule Status/s);
});

test("the history is paged, newest first, and says how each call ended", async () => {
  const others = Array.from({ length: 19 }, (_, index) => mark(`other-${index}`));
  const { chat, done, approvals } = await request(member, command("exit 3"), mark("no"), ...others);
  await approve(first.api, approvals[0]);
  await deny(second.api, approvals[1], "Not that one");
  await eventually(async () => expect((await stored(approvals[0])).outcome).toBe("failed"));
  await chat.stop();
  await done();

  const page = await openAs(member, "/approvals");
  await page.getByRole("link", { name: "History" }).click();
  await shows(cards(page).first(), /Withdrawn.*other-18/s);
  expect(await button(page, "Freeze…").count()).toBe(0);
  expect(await cards(page).count()).toBe(20);
  await shows(cards(page).last(), /Denied by Second.*Not that one/s);
  await button(page, "Show older requests").click();
  await shows(cards(page).nth(20), /Failed.*exit 3.*Approved by First/s);
});
