import { afterEach, expect, test } from "vitest";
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
import { closedWindow, guarded } from "../support/later.ts";
import { mark } from "../support/model-server.ts";
import { setRules } from "../support/people.ts";
import { eventually, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api, model } = rove;
afterEach(() => setRules(rove));

const sleeping = async () => (await api.call("listSleepingCalls")).items;

async function request(call) {
  model.script({ calls: [call] });
  const chat = await startChat(rove);
  const turnId = await chat.send("Go");
  return { chat, turnId, approval: await chat.nextApproval() };
}

test("a call is approved for a time on the reader's clock, sleeps while the chat goes on, and is revoked in the inbox", async () => {
  const { window, opensAt } = closedWindow();
  const day = opensAt.toISOString().slice(0, 10);
  await setRules(rove, { decision: "ask", window });
  model.script({ calls: [mark("a")] }, "Later, then.", "Still here.");
  const page = await openPage(rove, "/", { ...PHONE, timezoneId: "Asia/Tokyo", locale: "en-GB" });
  const id = await say(page, "Go");
  await shows(cards(page), /may start only \w+ from 02:00 to 04:00.*waits until .*11:00 GMT\+9/s);
  await button(page, "Approve for later").click();
  expect(await field(page, "Run at").inputValue()).toBe(`${day}T11:00`);
  await field(page, "Run at").fill(`${day}T09:00`);
  await button(page, "Approve for this time").click();
  await shows(cards(page), "is outside its window");
  await expectAccessible(page);
  await field(page, "Run at").fill(`${day}T11:30`);
  await button(page, "Approve for this time").click();
  await page.getByText("Later, then.").waitFor();
  await shows(cards(page), /Sleeping.*Sleeps until .*11:30 GMT\+9/s);
  expect(await sleeping()).toMatchObject([{ runAt: `${day}T02:30:00.000Z` }]);
  await say(page, "Hello");
  await shows(replies(page).last(), "Still here.");

  await page.getByRole("link", { name: "Approvals" }).click();
  const card = page.getByRole("article", { name: "Sleeping call" });
  await shows(card, /echo a.*Sleeps until .*11:30.*Approved by Admin/s);
  await expectAccessible(page);
  await button(card, "Revoke this call").click();
  await button(page.getByRole("alertdialog"), "Revoke").click();
  await page.getByText("Nothing is waiting").waitFor();
  await page.goBack();
  await page
    .getByText(/revoked/i)
    .last()
    .waitFor();
  expect(await rove.marks(id)).toEqual([]);
});

test("a guarded change is read, edited part by part, followed and stopped; one that fails says it was undone", async () => {
  const first = await request(guarded({ undo: `true${"\n".repeat(200)}touch \u202em` }));
  const page = await openPage(rove, "/approvals");
  const part = (name) => cards(page).getByRole("listitem", { name });
  await shows(part("Change"), "echo change >> marks.txt");
  await shows(part("Check"), "every 30 seconds for 10 minutes");
  await shows(part("Undo"), "true⟨200 line breaks⟩\ntouch ⟨U+202E⟩m");
  await button(page, "Edit").click();
  await field(page, "Undo: Command").fill("echo back");
  await field(page, "Seconds to go on checking").fill("3600");
  await button(page, "Save as new action").click();
  await shows(cards(page), /for 1 hour.*echo back/s);
  await button(page, "Approve").click();
  await shows(cards(page), /Checking.*passed · \d+ min left/s);
  await expectAccessible(page);
  await button(page, "Stop guarding").click();
  await button(page.getByRole("alertdialog"), "Stop guarding").click();
  await shows(cards(page), "Stopped");
  await first.chat.finished(first.turnId);
  expect(await rove.marks(first.chat.id)).toEqual(["change"]);

  const { chat, approval } = await request(guarded({ check: "false", intervalSeconds: 1 }));
  await page.goto(`/c/${chat.id}`);
  await approve(api, approval);
  await shows(page.getByRole("region", { name: "Guard" }), "Undone");
  expect(await rove.marks(chat.id)).toEqual(["change", "undo"]);
});

test("a hidden tab counts requests in its title, and notifies only once asked to, without the command", async () => {
  const page = await openPage(rove, "/approvals");
  // Headless Chromium has nowhere to show notifications, and never hides a tab.
  await page.addInitScript(() => {
    window.told = [];
    window.Notification = class {
      static permission = "granted";
      static requestPermission = async () => "granted";
      constructor(title, options) {
        window.told.push(Object.assign(this, { title, ...options }));
      }
      close() {
        this.closed = true;
      }
    };
    document.hasFocus = () => false;
  });
  await page.clock.install();
  await page.reload();
  const told = () => page.evaluate(() => JSON.parse(JSON.stringify(window.told)));
  const titled = (title) => eventually(async () => expect(await page.title()).toBe(title));
  await page.getByText("Nothing is waiting").waitFor();
  const early = await request(mark("early"));
  await titled("(1) Approvals · rove");
  expect(await told()).toEqual([]);

  const listed = page.waitForResponse(/limit=100/);
  await button(page, "Notify me").click();
  await (await listed).finished();
  await page.evaluate(() => {
    Object.defineProperty(document, "hidden", { value: true });
    document.dispatchEvent(new Event("visibilitychange"));
  });
  const { approval } = await request(mark("secret"));
  await page.clock.fastForward(15_000);
  await titled("(2) Approvals · rove");
  const notification = { title: "Approval needed", body: "A request in Rove is waiting for you." };
  await eventually(async () =>
    expect((await told()).slice(1)).toEqual([{ ...notification, tag: approval.id }]),
  );

  for (const each of [early.approval, approval]) await deny(api, each);
  await page.clock.fastForward(15_000);
  await titled("Approvals · rove");
  await eventually(async () => expect((await told())[1].closed).toBe(true));
});
