import { beforeAll, expect, onTestFinished, test } from "vitest";
import { createClient } from "../../core/api/client.ts";
import {
  button,
  expectAccessible,
  field,
  fill,
  openPage,
  shows,
  submitSignIn,
} from "../support/browser.ts";
import { startChat } from "../support/chat.ts";
import { ADMIN, eventually, type Rove, startRove } from "../support/rove.ts";

const SIGNED_OUT = { signedIn: false, expected: [/status of 401/] };

let rove: Rove;
beforeAll(async () => {
  rove = await startRove();
});

test("sign-in returns to where the person was going, but never to another origin", async () => {
  const page = await openPage(rove, "/settings/tokens", SIGNED_OUT);
  await submitSignIn(page, "not the password");
  await shows(page.getByRole("alert"), "password is wrong");
  await expectAccessible(page);
  await submitSignIn(page);
  await page.waitForURL("/settings/tokens");

  await page.goto(`/sign-in?next=//localhost:${new URL(rove.url).port}/approvals`);
  await submitSignIn(page);
  await page.waitForURL(`${rove.url}/`);
  await page.goto("/setup");
  await page.waitForURL(`${rove.url}/`);
});

test("a draft outlasts an ended sign-in, but not signing out", async () => {
  const chat = await startChat(rove);
  const page = await openPage(rove, `/c/${chat.id}`, { expected: [/status of 401/] });
  await field(page, "Message").fill("Half a thought");
  await page.context().clearCookies();
  await button(page, "Send").click();
  await submitSignIn(page);
  await page.waitForURL(`/c/${chat.id}`);
  expect(await field(page, "Message").inputValue()).toBe("Half a thought");

  const otherTab = await page.context().newPage();
  await otherTab.goto("/approvals");
  await otherTab.getByText("Nothing is waiting").waitFor();
  await page.getByRole("button", { name: ADMIN.name }).click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await page.waitForURL("/sign-in");
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
  await otherTab.waitForURL("/sign-in?next=%2Fapprovals");
});

test("the theme follows the system until one is chosen, and the choice lasts", async () => {
  const page = await openPage(rove, "/");
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await page.getByRole("button", { name: ADMIN.name }).click();
  await page.getByRole("menu").waitFor();
  await expectAccessible(page);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await background()).not.toBe(light);
  await page.getByRole("menuitemradio", { name: "Light" }).click();
  await page.reload();
  expect(await background()).toBe(light);
});

test("a token is shown once, works, and stops working when revoked", async () => {
  const page = await openPage(rove, "/settings/tokens");
  await button(page, "New token").click();
  await fill(page, { Name: "Deploys" });
  await button(page, "Create token").click();
  const token = await field(page, "Token").locator("code").innerText();
  await expectAccessible(page);
  await button(page, "Done").click();
  const api = createClient(rove.url, { authorization: `Bearer ${token}` });
  expect(await api.call("getMe")).toMatchObject({ email: ADMIN.email });

  await button(page, "Revoke Deploys").waitFor();
  expect(await page.content()).not.toContain(token);
  await button(page, "Revoke Deploys").click();
  await button(page, "Revoke").click();
  await page.getByText("Deploys", { exact: true }).waitFor({ state: "detached" });
  await shows(page.locator(":focus"), "New token");
  await expect(api.call("getMe")).rejects.toMatchObject({ status: 401 });
});

test("models are added, edited, made the default and removed", async () => {
  const page = await openPage(rove, "/settings");
  const dialog = page.getByRole("dialog");
  const models = async () => (await rove.api.call("listModels")).items;
  onTestFinished(() => rove.api.call("saveModel", { body: rove.profile }));

  await button(page, "Add model").click();
  await fill(dialog, {
    Name: "scripted",
    "Model ID": "other",
    Address: rove.model.baseUrl,
    "API key": "second-key",
  });
  await button(page, "Save model").click();
  await shows(dialog, "Another model has this name");
  await expectAccessible(page);
  await fill(dialog, { Name: "Second" });
  await button(page, "Save model").click();
  await button(page, "Make default: Second").click();
  await shows(page.getByRole("listitem").filter({ hasText: "Second" }), "Company default");

  await button(page, "Edit Second").click();
  expect(await field(dialog, "API key").inputValue()).toBe("");
  await fill(dialog, { "Model ID": "newer" });
  await button(page, "Save model").click();
  await dialog.waitFor({ state: "detached" });
  expect(await models()).toContainEqual(
    expect.objectContaining({ model: "newer", hasKey: true, isDefault: true }),
  );

  await button(page, "Edit Second").click();
  await fill(dialog, { Address: `${rove.model.baseUrl}/moved` });
  await button(page, "Save model").click();
  await shows(dialog, /Fill this in.*enter the key again/s);
  await field(dialog, "Use no key").check();
  await button(page, "Save model").click();
  await shows(page.getByRole("listitem").filter({ hasText: "Second" }), "/moved · no key");

  for (const name of ["Second", "scripted"]) {
    await button(page, `Remove ${name}`).click();
    await button(page, "Remove").click();
    await page.getByRole("alertdialog").waitFor({ state: "detached" });
  }
  expect(await models()).toEqual([]);
  await page.getByRole("link", { name: "New conversation" }).click();
  await page.getByRole("link", { name: "Connect a model" }).waitFor();
});

test("system instructions reach the model", async () => {
  const page = await openPage(rove, "/settings/instructions");
  const text = page.getByRole("textbox");
  await text.fill("A false start");
  await button(page, "Discard changes").click();
  await button(page.getByRole("alertdialog"), "Discard changes").click();
  await eventually(async () => expect(await text.inputValue()).toBe(""));
  await text.fill("Answer in haiku.");
  await button(page, "Save instructions").click();
  await page.getByText("Saved", { exact: true }).waitFor();
  await (await startChat(rove)).ask("Hello");
  expect(rove.model.requests[0].messages[0].content).toContain("Answer in haiku.");
});

test("a terminal is approved or denied by the code that it shows", async () => {
  const page = await openPage(rove, "/device", { expected: [/status of 404.*device/] });
  await fill(page, { Code: "BBBB-BBBB" });
  await button(page, "Approve").click();
  await shows(page.getByRole("alert"), "No terminal is waiting");
  await expectAccessible(page);

  for (const [choice, status] of [
    ["Approve", "approved"],
    ["Deny", "denied"],
  ]) {
    const { userCode, deviceCode } = await rove.api.call("startDeviceSignIn", {
      body: { name: "laptop" },
    });
    await page.reload();
    await fill(page, { Code: userCode.toLowerCase() });
    await button(page, choice).click();
    await page.getByText("laptop").waitFor();
    expect(await rove.api.call("pollDeviceSignIn", { body: { deviceCode } })).toMatchObject({
      status,
    });
  }
});

test("an admin reaches Temporal's workflow list", async () => {
  const chat = await startChat(rove);
  const { turnId } = await chat.ask("Hello");
  const page = await openPage(rove, "/", { expected: [/status of 404.*favicon\.ico/] });
  await page.getByRole("link", { name: "Temporal" }).click();
  await page.waitForURL(/\/temporal\/.*workflows/);
  await page.locator(`a[href*="${turnId}"]`).first().waitFor();
});

test("a member is shown nothing that is for admins", async () => {
  await rove.sql("update people set role = 'member'");
  onTestFinished(() => rove.sql("update people set role = 'admin'"));
  const page = await openPage(rove, "/settings/models");
  await button(page, "Change password").waitFor();
  const tabs = page.getByRole("navigation", { name: "Settings" }).getByRole("link");
  expect(await tabs.allInnerTexts()).toEqual(["Account", "API tokens", "Usage"]);
  expect(await page.getByRole("link", { name: /Temporal|Audit/ }).count()).toBe(0);
  await page.goto("/audit");
  await page.waitForURL(`${rove.url}/`);
});

// Last, because recovery revokes the token that the other tests use.
test("the recovery key sets a new password once, and is replaced", async () => {
  const elsewhere = await openPage(rove, "/approvals", { expected: [/status of 401/] });
  const page = await openPage(rove, "/sign-in", SIGNED_OUT);
  const recover = async () => {
    await fill(page, {
      "Recovery key": ` ${rove.recoveryKey} `,
      "New password": "a brand new password",
    });
    await button(page, "Set new password").click();
  };
  await page.getByRole("link", { name: "Use the recovery key" }).click();
  await recover();
  const key = await page.getByRole("figure").locator("code").innerText();
  expect(key).toMatch(/^rove_recovery/);
  expect(key).not.toBe(rove.recoveryKey);
  await page.getByLabel("I have saved").check();
  await button(page, "Continue").click();
  await field(page, "Message").waitFor();
  await eventually(() => expect(elsewhere.url()).toContain("/sign-in"));

  await page.goto("/recover");
  await recover();
  await shows(page.getByRole("alert"), "has been used");
  await expectAccessible(page);
});
