import { expect, test } from "vitest";
import { SSO_ERRORS } from "../../core/sso.ts";
import { button, expectAccessible, field, fill, openPage, shows } from "../support/browser.ts";
import { startProvider } from "../support/oidc.ts";
import { startRove } from "../support/rove.ts";

test("an admin sets up single sign-on, and people come in with the role of their groups", async () => {
  const rove = await startRove();
  const provider = await startProvider(rove);
  const { clientId, clientSecret } = provider.settings;
  const admin = await openPage(rove, "/settings/sso", { expected: [/status of 400.*api\/sso/] });
  const redirectUri = await field(admin, "Redirect URI").locator("code").innerText();
  await fill(admin, {
    Label: "Example ID",
    Issuer: `${provider.issuer}/wrong`,
    "Client ID": clientId,
    "Client secret": clientSecret,
    Approvers: "sre\n\n On call, EU \n",
  });
  await button(admin, "Turn on").click();
  await admin.getByText("No OpenID Connect provider").waitFor();
  await fill(admin, { Issuer: provider.issuer });
  await button(admin, "Turn on").click();
  await admin.getByText("Saved", { exact: true }).waitFor();
  expect(await field(admin, "Client secret").inputValue()).toBe("");
  await fill(admin, { Members: "staff" });
  await button(admin, "Save").click();
  await admin.getByText("Saved", { exact: true }).waitFor();
  expect((await rove.api.call("getSso")).settings.groups).toEqual({
    admin: [],
    approver: ["sre", "On call, EU"],
    member: ["staff"],
  });

  const { origin } = new URL(redirectUri);
  const page = await openPage(
    { url: origin },
    "/sign-in?error=constructor&next=/settings/account",
    { signedIn: false },
  );
  const origins = new Set();
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  const link = page.getByRole("link", { name: "Sign in with Example ID" });
  await link.waitFor();
  expect(await page.getByRole("alert").count()).toBe(0);

  const claims = { name: "On Call", email: "on-call@example.com", email_verified: true };
  provider.accounts.set("on-call", { ...claims, groups: ["visitors"] });
  await link.click();
  await fill(page, { Username: "on-call" });
  await button(page, "Continue").click();
  await shows(page.getByRole("alert"), SSO_ERRORS.group);
  await expectAccessible(page);

  // The provider remembers the sign-in, and asks nothing this time.
  provider.accounts.set("on-call", { ...claims, groups: ["staff", "On call, EU"] });
  await link.click();
  await page.waitForURL(`${origin}/settings/account`);
  await shows(page.getByRole("region", { name: "Account" }), /On Call\s+Approver/);
  expect(origins).toEqual(new Set([origin, provider.issuer]));

  await button(admin, "Turn off single sign-on").click();
  await button(admin.getByRole("alertdialog"), "Turn off single sign-on").click();
  await button(admin, "Turn on").waitFor();
  expect(await rove.api.call("getSignInMethods")).toEqual({ sso: null });
});
