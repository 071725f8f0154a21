import { expect, test } from "vitest";
import {
  button,
  expectAccessible,
  field,
  fill,
  openPage,
  PHONE,
  shows,
} from "../support/browser.ts";
import { addPerson } from "../support/people.ts";
import { startRove } from "../support/rove.ts";

const rove = await startRove();
const ada = await addPerson(rove, "member", "Ada");
const admin = await rove.api.call("getMe");

/** Ten requests and a million tokens. With a cost of null, they are unpriced. */
function use(day, person, channel, model, cost, estimated = 0) {
  return rove.sql("insert into usage values ($1, $2, $3, $4, 10, 900000, 100000, $5, $6, $7)", [
    day,
    person.id,
    channel,
    model,
    cost ?? 0,
    cost === null ? 10 : 0,
    estimated,
  ]);
}

await use("2024-02-01", admin, "web", "big", 30);
await use("2024-02-29", ada, "cli", "big", 12.5, 2);
await use("2024-02-29", ada, "web", "local", null);
const today = new Date().toISOString().slice(0, 10);
await use(today, admin, "web", "big", 20);
await use(today, ada, "web", "big", 5);

const region = (page, name) => page.getByRole("region", { name, exact: true });

test("an admin reads a period by day, filters it by rows, and is told what was unpriced", async () => {
  const page = await openPage(rove, "/settings/usage", { timezoneId: "America/Los_Angeles" });
  const [usage, totals, chart] = [
    region(page, "Usage"),
    page.locator("dl"),
    page.getByRole("slider"),
  ];
  await shows(totals, "$25.00");
  await page.clock.setFixedTime("2024-03-01T02:00:00Z");
  await field(page, "Period").selectOption("Last month");
  await page.waitForURL(/\?period=last-month$/);
  await shows(totals, /\$42\.50\+.*3M.*30/s);
  await shows(usage, /Unpriced: 10 requests.*Estimated: 2 requests/s);

  await chart.focus();
  await shows(chart, /Feb 29, 2024\s+\$12\.50\+\s+2,000,000 tokens/);
  await page.keyboard.press("ArrowLeft");
  expect(await chart.getAttribute("aria-valuetext")).toBe("Feb 28, 2024: No use");
  await chart.hover({ position: { x: 60, y: 100 } });
  await shows(chart, /Feb 1, 2024\s+\$30\.00/);
  await page.getByText("as a table").click();
  await shows(page.getByRole("table", { name: "By day" }), /Feb 1, 2024.*\$30\.00.*Feb 29/s);
  await expectAccessible(page);

  await button(page, "Ada").click();
  await shows(totals, "$12.50+");
  await shows(page.getByRole("table", { name: "By person" }), /Admin.*\$30\.00.*Ada/s);
  await button(page, "local").click();
  await shows(totals, /^Cost\s+Unpriced/);
  await shows(usage, "Tokens per day");
  await field(page, "Period").selectOption("Custom");
  await fill(page, { From: "2024-03-05" });
  await shows(page.getByRole("alert"), "The first day is after the last");
  await fill(page, { From: "2024-02-02" });
  await page.waitForURL(/from=2024-02-02&to=2024-02-29/);
  await page.reload();
  await shows(totals, /^Cost\s+Unpriced/);
  expect(await usage.innerText()).not.toContain("$0.00");
  await button(page, "Remove filter Model: local").click();
  await button(page, "Remove filter Person: Ada").click();
  await shows(totals, "$12.50+");
  await fill(page, { To: "2024-02-03" });
  await shows(usage, "No use in this period");
});

test("an admin sets budgets beside the month's use, and keeps another admin's change", async () => {
  const page = await openPage(rove, "/settings/usage");
  const dialog = page.getByRole("dialog");
  const meter = (name) => page.getByRole("meter", { name });
  const save = async (values) => {
    await fill(dialog, values);
    await button(page, "Save budget").click();
  };
  await page.getByRole("link", { name: "Set budgets" }).click();
  await button(page, "Edit the overall budget").click();
  await rove.api.call("setBudgets", { body: { perPerson: { tokens: 4_000_000 } } });
  await save({ "US dollars a month": "a lot" });
  await shows(dialog, "Enter dollars");
  await save({ "US dollars a month": "1,000" });
  await shows(meter("Overall, in dollars"), /\$25\.00\s+2% of \$1,000\.00/);
  await shows(meter("Per person, in tokens"), /1M tokens\s+25% of 4M/);

  await button(page, "Add override").click();
  await save({ "US dollars a month": "0", "Tokens a month": "" });
  await shows(dialog.locator("p", { hasText: "Pick a person" }), "Pick a person");
  await field(dialog, "Person").selectOption(ada.id);
  await save({});
  await shows(meter("Ada, in dollars"), /\$5\.00\s+Used up/);
  expect(await rove.api.call("getBudgets")).toEqual({
    overall: { cost: 1000 },
    perPerson: { tokens: 4_000_000 },
    people: { [ada.id]: { cost: 0 } },
  });

  await button(page, "Remove the override for Ada").click();
  await button(page, "Remove").click();
  await page.getByRole("alertdialog").waitFor({ state: "detached" });
  expect((await rove.api.call("getBudgets")).people).toEqual({});
});

test("a member on a phone sees only their own use and budget", async () => {
  await rove.api.call("setBudgets", { body: { perPerson: { cost: 4 } } });
  const page = await openPage(rove, "/health", {
    ...PHONE,
    signedIn: false,
    expected: [/favicon/],
  });
  const [, name, value] = ada.cookie.match(/^([^=]+)=(.*)$/);
  await page.context().addCookies([{ name, value, url: rove.url }]);
  await page.goto("/settings/usage");
  await shows(page.locator("dl"), "$5.00");
  await shows(
    region(page, "My budget"),
    /\$5\.00\s+Used up · limit \$4\.00.*Your budget is used up/s,
  );
  expect(await page.getByRole("table", { name: "By person" }).count()).toBe(0);
  expect(await page.getByRole("link", { name: "Set budgets" }).count()).toBe(0);
  await expectAccessible(page);
});
