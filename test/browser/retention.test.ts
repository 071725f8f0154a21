import { expect, test } from "vitest";
import { addGuest, age, columnsWith, seed, sweepNow } from "../retention/support.ts";
import {
  button,
  expectAccessible,
  field,
  fill,
  openPage,
  PHONE,
  say,
  shows,
} from "../support/browser.ts";
import { startChat } from "../support/chat.ts";
import { addPerson } from "../support/people.ts";
import { startRove } from "../support/rove.ts";

const rove = await startRove();
const member = await addPerson(rove, "member", "Member");

test("an admin shortens retention, holds what matters, sweeps, and erases a leaver's", async () => {
  const guest = await addGuest(rove, "Guest");
  await rove.sql(
    "insert into destinations values ('slack', 'T1', 'C1', 'ops', true, false, now())",
  );
  await seed(rove, { days: 95, author: guest, destination: "C1", text: "In the channel" });
  await seed(rove, { days: 20, author: guest, destination: "D1", text: "Secret plans" });
  const linked = await seed(rove, { days: 10, author: member.id, text: "Secret plans" });
  const page = await openPage(rove, "/settings/retention");
  const region = (name) => page.getByRole("region", { name, exact: true });
  const dialog = page.getByRole("dialog");
  await shows(region("Next sweep"), "will erase 2 conversations");

  await fill(page, { "Days for private conversations": "7" });
  await button(page, "Save periods").click();
  await shows(dialog, "will erase 3 conversations");
  await button(dialog, "Shorten").click();
  await shows(region("Next sweep"), /will erase 3 conversations.*#ops.*Guest in Slack.*Member/s);

  await button(page, "Place a hold").click();
  await field(dialog, "What to hold").selectOption("A Slack channel");
  await button(dialog, "Place hold").click();
  await shows(dialog, /Pick one.*Fill this in/s);
  await field(dialog, "Channel").selectOption("#ops");
  await fill(dialog, { Reason: "Outage inquiry <b>" });
  await button(dialog, "Place hold").click();
  await shows(region("Legal holds"), /#ops\s+Outage inquiry <b>/);
  await button(page, "Place a hold").click();
  await field(dialog, "What to hold").selectOption("One conversation");
  await fill(dialog, { Conversation: `${rove.url}/c/${linked}`, Reason: "Case 7" });
  await button(dialog, "Place hold").click();
  await shows(region("Legal holds"), "One conversation of Member");
  expect(await page.locator("body").innerText()).not.toContain("Secret");

  await button(page, "Sweep now").click();
  await shows(page.getByRole("alertdialog"), "This erases 1 expired conversation for good.");
  await button(page.getByRole("alertdialog"), "Sweep now").click();
  await shows(region("Latest sweeps"), "Erased 1 conversation. Kept 2 under a legal hold.");
  await shows(region("Next sweep"), "will erase 0 conversations");
  await page.setViewportSize(PHONE.viewport);

  await button(page, "Lift the hold on One conversation of Member").click();
  await fill(dialog, { Reason: "Settled" });
  await button(dialog, "Lift hold").click();
  await shows(region("Next sweep"), "will erase 1 conversation.");
  await rove.api.call("deactivate", { params: member });
  await button(page, "All settings").click();
  await page.getByRole("link", { name: "People" }).click();
  await button(page, "Erase conversations of Member").click();
  await button(page.getByRole("alertdialog"), "Erase conversations").click();
  await shows(region("People"), "Erased 1 conversation.");
  expect(await columnsWith(rove, "Secret plans")).toEqual([]);
});

test("a conversation shows its expiry, drops what is erased while it is open, goes on, and is deleted", async () => {
  const chat = await startChat(rove);
  await chat.ask("Old words");
  const page = await openPage(rove, `/c/${chat.id}`, PHONE);
  const main = page.getByRole("main");
  await shows(main, /Expires \w+ \d+, \d{4}.*Old words/s);

  await age(rove, chat.id, 15);
  await sweepNow(rove);
  await page.evaluate(() => window.dispatchEvent(new Event("visibilitychange")));
  await shows(main, /Expired conversation.*its content was erased at/s);
  expect(await page.locator("body").innerText()).not.toContain("Old words");
  await say(page, "New words");
  await shows(main, /Expires .*Earlier messages expired.*New words/s);
  await expectAccessible(page);

  await button(page, "Conversation actions").click();
  await page.getByRole("menuitem", { name: "Delete" }).click();
  await button(page.getByRole("alertdialog"), "Delete").click();
  await page.getByText("What needs doing?").waitFor();
  expect(await columnsWith(rove, "New words")).toEqual([]);
});
