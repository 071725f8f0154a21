import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import {
  button,
  expectAccessible,
  field,
  fill,
  openPage,
  PHONE,
  shows,
} from "../support/browser.ts";
import { ADMIN, eventually, type Rove, startRove } from "../support/rove.ts";
import { type Slack, startSlack } from "../support/slack.ts";

let slack: Slack;
let rove: Rove;

beforeAll(async () => {
  slack = await startSlack();
  slack.users.set("U01ONCALL", { name: "On Call" });
  slack.users.set("U02SUPPORT", { name: "Support Desk" });
  slack.channels.set("C01OPS", { name: "ops", kind: "public" });
  slack.channels.set("D01ONCALL", { kind: "dm", user: "U01ONCALL" });
  slack.channels.set("D02SUPPORT", { kind: "dm", user: "U02SUPPORT" });
  rove = await startRove({ env: { ROVE_SLACK_API_URL: slack.apiUrl } });
});

const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

async function confirm(page: Page, trigger: string, verb: string) {
  await button(page, trigger).click();
  await button(page.getByRole("alertdialog"), verb).click();
}

test("an admin connects Slack, watches it work and fail, changes it and removes it", async () => {
  const page = await openPage(rove, "/settings/slack", { expected: [/status of 400.*api\/slack/] });
  await field(page, "HTTP").check();
  await page.getByText("Slack cannot reach http://").waitFor();
  await field(page, "Socket Mode").check();
  const href = await page
    .getByRole("link", { name: "Create the app in Slack" })
    .getAttribute("href");
  slack.install(JSON.parse(new URL(href).searchParams.get("manifest_json")));
  slack.scopes.delete("groups:history");

  await fill(page, {
    "Bot token": "xoxb-wrong",
    "App-level token": slack.appToken,
    "Allowed users": "U01ONCALL, @support",
    "Allowed channels": "https://acme.slack.com/archives/C01OPS",
    "Admin users": "U02SUPPORT",
  });
  await button(page, "Connect").click();
  await page.getByText("“@support” is not an ID").waitFor();
  await page.getByText("Add U02SUPPORT to the allowed users too.").waitFor();
  await fill(page, { "Allowed users": "U01ONCALL, U02SUPPORT" });
  await button(page, "Connect").click();
  await page.locator("[name=botToken][aria-invalid=true]").waitFor();
  await fill(page, { "Bot token": ` ${slack.botToken} ` });
  await button(page, "Connect").click();
  const status = region(page, "Status");
  await shows(status, /@rove in Acme\s+Connected.*None yet.*lacks groups:history/s);
  expect(await field(page, "Bot token").inputValue()).toBe("");

  rove.model.script({ text: "All is well." });
  const recover = slack.fail("chat.postMessage", { error: "is_archived" }, { times: Infinity });
  const { message } = await slack.say({
    user: "U01ONCALL",
    channel: "C01OPS",
    text: `<@${slack.botUserId}> status?`,
  });
  const reply = region(page, "Undelivered posts")
    .getByRole("listitem")
    .filter({ hasText: "Reply in #ops" });
  expect(await reply.getByRole("link", { name: "Open thread" }).getAttribute("href")).toBe(
    `https://acme.slack.com/archives/C01OPS/p${message.ts.replace(".", "")}`,
  );
  recover();
  await shows(status, /Last event\s+(?!None)\w.*may not have arrived/s);
  await shows(field(page, "Allowed users").locator(".."), "On Call");
  await expectAccessible(page);
  await confirm(page, "Dismiss reply in #ops", "Dismiss");
  await reply.waitFor({ state: "detached" });
  await eventually(async () =>
    expect((await rove.api.call("listUndelivered", { query: {} })).items).not.toContainEqual(
      expect.objectContaining({ kind: "reply" }),
    ),
  );

  await field(page, "HTTP").check();
  await field(page, "Answer allowed users in direct messages").check();
  await fill(page, { "Signing secret": slack.signingSecret, "Approvals channel": "C01OPS" });
  await button(page, "Save").click();
  await shows(status, /Connection\s+HTTP/);
  expect(await rove.api.call("getSlack")).toMatchObject({
    enabled: true,
    allowedUsers: ["U01ONCALL", "U02SUPPORT"],
    allowedChannels: ["C01OPS"],
    adminUsers: ["U02SUPPORT"],
    allowDM: true,
    approvalsChannel: "C01OPS",
    saved: { botToken: true, signingSecret: true, appToken: false },
  });

  await confirm(page, "Remove Slack", "Remove Slack");
  await button(page, "Connect").waitFor();
  expect((await rove.api.call("getSlack")).workspace).toBeNull();
});

test("on a phone, a person links their Slack user and nobody else's, and either side unlinks", async () => {
  const { botToken, signingSecret } = slack;
  slack.install((await rove.api.call("getSlackManifest", { query: { mode: "http" } })).manifest);
  await rove.api.call("saveSlack", {
    body: { enabled: true, botToken, signingSecret, allowedUsers: ["U01ONCALL", "U02SUPPORT"] },
  });
  const page = await openPage(rove, "/settings/account", PHONE);
  const section = region(page, "Slack");
  async function sendCode(user: string) {
    await button(page, "Link Slack").click();
    const text = await field(page, "Message to send").locator("code").innerText();
    await slack.say({ user, channel: user.replace("U", "D"), text });
  }

  await sendCode("U02SUPPORT");
  await shows(section, "Support Desk (Slack) sent your code");
  await expectAccessible(page);
  await button(page, "That is not me").click();
  await sendCode("U01ONCALL");
  await button(page, "That is me").click();
  await shows(section, /On Call.*\s+Linked/);
  await confirm(page, "Unlink Slack", "Unlink");
  await sendCode("U01ONCALL");
  await button(page, "That is me").click();
  await shows(section, /On Call.*\s+Linked/);

  await button(page, "All settings").click();
  await page
    .getByRole("navigation", { name: "Settings" })
    .getByRole("link", { name: "Slack" })
    .click();
  await shows(region(page, "Linked accounts"), new RegExp(`${ADMIN.name}\\s+On Call`));
  await confirm(page, "Unlink On Call (Slack)", "Unlink");
  await shows(region(page, "Linked accounts"), "Nobody has linked");
  expect((await rove.api.call("getSlackLink")).linked).toBeNull();
});
