import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import {
  button,
  expectAccessible,
  field,
  fill,
  openPage,
  PHONE,
  replies,
  say,
  shows,
} from "../support/browser.ts";
import { addPerson } from "../support/people.ts";
import { ADMIN, type Rove, signIn, startRove } from "../support/rove.ts";

let rove: Rove;
beforeAll(async () => {
  rove = await startRove();
});

const row = (page: Page, email: string) =>
  page.getByRole("region", { name: "People" }).getByRole("listitem").filter({ hasText: email });

async function takeLink(page: Page) {
  const url = await field(page, "Link").locator("code").innerText();
  await button(page, "Done").click();
  return url;
}

test("an invitation leads from its link to a first message, once", async () => {
  const admin = await openPage(rove, "/settings/people", {
    expected: [/status of 409.*invitations/],
  });
  await button(admin, "Invite").click();
  await fill(admin, { Email: ADMIN.email });
  await admin.getByRole("radio", { name: /^Approver/ }).check();
  await button(admin, "Create link").click();
  await shows(admin.getByRole("dialog"), "already an account");
  await fill(admin, { Email: "New@Example.com" });
  await button(admin, "Create link").click();
  const url = await takeLink(admin);
  await button(admin, "Revoke the link for new@example.com").waitFor();
  expect(await admin.content()).not.toContain(new URL(url).hash);

  const page = await openPage(rove, url, {
    ...PHONE,
    signedIn: false,
    expected: [/status of 404.*invitation/],
  });
  await page.getByText("invited as an approver").waitFor();
  expect(await field(page, "Email").inputValue()).toBe("new@example.com");
  expect(page.url()).toBe(url.split("#")[0]);
  await fill(page, { Name: "Newcomer", Password: "a long enough password" });
  await button(page, "Create account").click();
  rove.model.script({ text: "Welcome aboard." });
  await say(page, "Hello");
  await shows(replies(page), "Welcome aboard.");

  await page.goto(url);
  await page.getByRole("heading", { name: "This link no longer works" }).waitFor();
});

test("a forgotten password is set by link, changed in settings, and deactivation throws the tab out", async () => {
  const { name, email } = await addPerson(rove, "member");
  const admin = await openPage(rove, "/settings/people");
  await button(admin, `Password link for ${name}`).click();
  const page = await openPage(rove, await takeLink(admin), {
    signedIn: false,
    expected: [/status of 40[13]/],
  });
  await fill(page, { "New password": "the second password" });
  await button(page, "Set password").click();
  await page.getByRole("link", { name: "Settings" }).click();

  await fill(page, { "Current password": "wrong", "New password": "the third password" });
  await button(page, "Change password").click();
  await page.getByText("That is not your password").waitFor();
  await fill(page, { "Current password": "the second password" });
  await button(page, "Change password").click();
  await page.getByText("Your password is changed").waitFor();
  await fill(page, { Email: email, Password: "the third password" });
  await button(page, "Sign in").click();
  await button(page, "Change password").waitFor();

  await button(admin, `Deactivate ${name}`).click();
  await shows(admin.getByRole("alertdialog"), "sign-ins, API tokens");
  await button(admin, "Deactivate").click();
  await page.waitForURL(/\/sign-in/);
  await shows(row(admin, email), "Deactivated");
  await button(admin, `Reactivate ${name}`).click();
  await button(admin, `Deactivate ${name}`).waitFor();
  expect(await signIn(rove.url, { name, email, password: "the third password" })).toContain(
    "session",
  );
});

test("the last admin stays, and a recovery key that has ended is missed and replaced", async () => {
  const other = await addPerson(rove, "admin");
  await other.api.call("replaceRecoveryKey");
  await other.api.call("invite", { body: { email: "theirs@example.com", role: "admin" } });
  await rove.api.call("invite", { body: { email: "mine@example.com", role: "member" } });
  const page = await openPage(rove, "/settings/people", { ...PHONE, expected: [/status of 409/] });
  const key = page.getByRole("region", { name: "Recovery key" });
  const demote = async (name: string) => {
    await button(page, `Change role of ${name}`).click();
    await page.getByRole("radio", { name: /^Member/ }).check();
    await button(page, "Change role").click();
  };
  await shows(key, `Held by ${other.name}`);
  await demote(other.name);
  await shows(row(page, other.email), "Member");
  await shows(key, "There is no recovery key");

  await demote(ADMIN.name);
  await shows(page.getByRole("alert"), "This is the last admin");
  await expectAccessible(page);
  await button(page, "Close").click();

  await button(page, "Revoke the link for mine@example.com").click();
  await button(page, "Revoke").click();
  await shows(page.getByRole("region", { name: "Open invitations" }), "There are none");

  await button(page, "Make a new key").click();
  await button(page.getByRole("alertdialog"), "Make a new key").click();
  await shows(field(page, "New recovery key"), /^rove_recovery/);
  await button(page, "Done").click();
  await shows(key, `Held by ${ADMIN.name}`);
});
