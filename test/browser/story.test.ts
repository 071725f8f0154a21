import { expect, test } from "vitest";
import {
  button,
  cards,
  expectAccessible,
  field,
  fill,
  OUTAGE,
  openPage,
  replies,
  shows,
} from "../support/browser.ts";
import { command } from "../support/model-server.ts";
import { ADMIN, eventually, startRove } from "../support/rove.ts";

test("from the printed link to an answer, with kill -9 while the approval waits", async () => {
  const rove = await startRove({ setUp: false, env: { ROVE_SETUP_SECRET: "" } });
  const link = await eventually(() => rove.log().match(/http\S+#secret=\S+/)[0]);
  const page = await openPage({ url: new URL(link).origin }, "/approvals", {
    signedIn: false,
    expected: [OUTAGE, /status of 503/],
  });

  await field(page, "Setup secret").waitFor();
  await page.goto(link);
  await field(page, "Setup secret").waitFor({ state: "detached" });
  await page.waitForURL(/\/setup$/);
  await fill(page, { Name: ADMIN.name, Email: ADMIN.email, Password: "short" });
  await button(page, "Create account").click();
  await page.getByText("Use 12 or more characters").waitFor();
  await expectAccessible(page);
  await fill(page, { Password: ADMIN.password });
  await button(page, "Create account").click();

  await shows(field(page, "Recovery key"), /rove_recovery\S{20}/);
  expect(await button(page, "Continue").isDisabled()).toBe(true);
  await expectAccessible(page);
  await page.getByLabel("I have saved").check();
  await button(page, "Continue").click();

  await field(page, "Model ID").waitFor();
  await page.getByRole("link", { name: "New conversation" }).click();
  await shows(page.getByRole("region", { name: "Get started" }), "0 of 2 done");
  await page.getByRole("link", { name: "Connect a model" }).click();
  const { name, model, baseUrl, apiKey } = rove.profile;
  await fill(page, { Name: name, "Model ID": model, Address: baseUrl, "API key": "wrong-key" });
  await button(page, "Test connection").click();
  await shows(page.getByRole("alert"), /key/i);
  await expectAccessible(page);
  await fill(page, { "API key": apiKey });
  await button(page, "Test connection").click();
  await page.locator("form").getByRole("status").filter({ hasText: /\w/ }).waitFor();
  await button(page, "Save model").click();
  await page.getByRole("link", { name: "Start a conversation" }).click();

  const rest = Promise.withResolvers();
  rove.model.script(
    {
      text: ["I will **check**", rest.promise, " the disks."],
      calls: [command("df -h && echo ran >> marks.txt")],
    },
    ({ messages }) =>
      messages.at(-1).content.includes("Filesystem") ? "There is plenty." : "No output.",
  );
  await page.getByRole("button", { name: "Get a first reply" }).click();
  await page.keyboard.press("Enter");
  await page.waitForURL(/\/c\//);
  const id = page.url().split("/").at(-1);
  await shows(replies(page).locator("strong"), "check");
  rest.resolve();
  await shows(cards(page), "df -h");
  const inbox = await page.context().newPage();
  await inbox.goto("/approvals");
  await shows(cards(inbox), "df -h");
  await inbox.close();
  await page.getByRole("link", { name: "Approvals 1 pending" }).waitFor();

  await rove.kill();
  await page.getByText("Connection lost").waitFor();
  await button(page, "Approve").click();
  await shows(cards(page).getByRole("alert"), "Try again");
  expect(await cards(page).innerText()).toContain("Needs approval");

  await rove.start();
  await page.getByText("Connection lost").waitFor({ state: "detached" });
  expect(await rove.marks(id)).toEqual([]);
  await button(page, "Approve").click();
  await shows(cards(page), /Succeeded.*Filesystem.*Approved by Admin/s);
  await button(page, "Copy").waitFor();
  expect(await replies(page).allInnerTexts()).toEqual([
    "I will check the disks.",
    "There is plenty.",
  ]);
  expect(await rove.marks(id)).toEqual(["ran"]);
  await page.getByRole("link", { name: "Approvals", exact: true }).waitFor();

  await page.getByRole("link", { name: "New conversation" }).click();
  const next = page.getByRole("region", { name: "Next, if you like" });
  await shows(next, /0 of 3 done.*Invite your team.*Write a policy/s);
  await button(next, "Hide").click();
  await next.waitFor({ state: "detached" });
});
