import { readFile } from "node:fs/promises";
import { beforeAll, expect, test } from "vitest";
import { button, expectAccessible, field, openPage, PHONE, shows } from "../support/browser.ts";
import { approve, startChat } from "../support/chat.ts";
import { command } from "../support/model-server.ts";
import { addPerson, type Colleague } from "../support/people.ts";
import { eventually, type Rove, startRove } from "../support/rove.ts";

let rove: Rove;
let approver: Colleague;
beforeAll(async () => {
  rove = await startRove();
  approver = await addPerson(rove, "approver", "Approver");
  rove.model.script({ calls: [command("echo 42 '<b>' #\u202E")] });
  const chat = await startChat(rove);
  const turnId = await chat.send("Go");
  await approve(approver.web, await chat.nextApproval());
  await chat.finished(turnId);
  for (let count = 0; count < 50; count++)
    await rove.api.call("setFreeze", { body: { frozen: count % 2 === 0 } });
});

const rows = (page) => page.getByRole("table").getByRole("button");

function lists(page, sentences) {
  return eventually(async () =>
    expect((await rows(page).allInnerTexts()).map((text) => text.split("\n")[0])).toEqual(
      sentences,
    ),
  );
}

async function exported(page, format) {
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: `Export as ${format}` }).click();
  return (await readFile(await (await download).path(), "utf8")).trim().split("\n");
}

test("the log is paged and filtered through the address, and exports what the filters match", async () => {
  const page = await openPage(rove, "/audit", { timezoneId: "Pacific/Kiritimati" });
  await shows(rows(page).nth(1), "Admin lifted the freeze");
  expect(await rows(page).count()).toBe(50);
  await button(page, "Show older entries").click();
  await page.getByText("Admin joined as admin at setup").waitFor();

  await field(page, "Person").selectOption(approver.id);
  await field(page, "Kind").selectOption("vote");
  await field(page, "Channel").selectOption("Web");
  await lists(page, ["Approver voted to approve a request"]);
  const [vote] = (await rove.api.call("listAudit", { query: { kind: "vote" } })).items;
  const day = new Date(vote.at).toLocaleDateString("sv", { timeZone: "Pacific/Kiritimati" });
  await field(page, "From").fill(day);
  await field(page, "To").fill(day);
  await page.waitForURL(new RegExp(`to=${day}`));
  await page.reload();
  await shows(page.getByRole("row").last(), /voted to approve.*Approver\s+Web\s+default/s);
  expect(await field(page, "Kind").inputValue()).toBe("vote");

  const lines = await exported(page, "JSON Lines");
  expect(lines).toHaveLength(2);
  expect(JSON.parse(lines[0])).toMatchObject({ seq: vote.seq, kind: "vote.cast" });
  expect(await exported(page, "CSV")).toEqual([
    expect.stringContaining("kind"),
    expect.stringContaining("vote.cast"),
    expect.stringContaining("rove-head:"),
  ]);

  await rows(page).click();
  await page.getByRole("link", { name: "Show this call's trail" }).click();
  const [started, requested] = [
    "Admin's call started, approved by approver@example.com",
    "A call was requested for Admin, and needed approval",
  ];
  await lists(page, [
    "Admin's call succeeded",
    started,
    "A request was approved",
    "Approver voted to approve a request",
    requested,
  ]);
  await field(page, "Text").fill("42 '<B>");
  await lists(page, [started, "Approver voted to approve a request", requested]);
  await shows(rows(page).nth(1), "echo 42");
  await rows(page).last().click();
  await shows(page.getByRole("definition").first(), "echo 42 '<b>' #⟨U+202E⟩");
  await expectAccessible(page);
  await field(page, "To").fill("2001-01-01");
  await page.getByText("No entry matches").waitFor();
});

test("on a phone, erased content is said to be so, and Verify names an altered entry", async () => {
  const [{ seq }] = (await rove.api.call("listAudit", { query: { kind: "call.started" } })).items;
  const { head, entries } = await rove.api.call("verifyAudit");
  await rove.sql("delete from audit_content where seq = $1", [seq]);
  const page = await openPage(rove, "/audit?kind=call.started", PHONE);
  await rows(page).tap();
  await page.getByText("content has been erased").waitFor();
  expect((await rows(page).boundingBox()).width).toBeGreaterThan(300);
  await expectAccessible(page);

  await button(page, "Verify…").tap();
  const dialog = page.getByRole("dialog");
  await field(dialog, "Earlier signed head (optional)").fill(head.slice(0, 40));
  await button(dialog, "Verify").tap();
  await shows(dialog, "Expected a whole signed head");
  await field(dialog, "Earlier signed head (optional)").fill(JSON.stringify({ head }));
  await button(dialog, "Verify").tap();
  // Opening the page signed in, which is one more entry.
  await shows(
    dialog,
    new RegExp(`is intact.\\s+Checked ${entries + 1} entries, and the chain still`),
  );
  await shows(dialog, "The content of 1 entry has been erased");

  await rove.sql(`
    alter table audit disable trigger user;
    update audit set rule = 'another' where seq = ${seq}`);
  await button(dialog, "Verify").tap();
  await shows(dialog.getByRole("alert"), new RegExp(`not intact.\\s+Entry ${seq} was altered`));
});
