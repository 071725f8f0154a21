import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import {
  type Browser,
  type BrowserContextOptions,
  chromium,
  type Locator,
  type Page,
} from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { ADMIN, cleanups, eventually, signIn } from "./rove.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

/** What Chromium logs while the server is down. */
export const OUTAGE = /net::ERR_(CONNECTION_|EMPTY_RESPONSE|INCOMPLETE_CHUNKED|FAILED)/;

export const PHONE = { viewport: { width: 375, height: 740 }, hasTouch: true, isMobile: true };

let browser: Promise<Browser> | undefined;

async function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath =
    process.env.CHROMIUM_PATH ||
    NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!executablePath) throw new Error("Install Chromium, or set CHROMIUM_PATH.");
  const launched = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  cleanups.push(async () => {
    browser = undefined;
    await launched.close();
  });
  return launched;
}

type Options = BrowserContextOptions & {
  signedIn?: boolean;
  /** Console errors that the test provokes. Chromium logs one for every request that fails. */
  expected?: RegExp[];
};

/**
 * A page in a browser profile of its own, signed in as the admin. Any other console error, uncaught
 * exception, breach of the content security policy or request to another host fails the test.
 */
export async function openPage(
  { url }: { url: string },
  path: string,
  { signedIn = true, expected = [], ...options }: Options = {},
): Promise<Page> {
  browser ??= launch();
  // Without a GPU, one spinner can keep a core busy.
  const context = await (await browser).newContext({
    baseURL: url,
    reducedMotion: "reduce",
    ...options,
  });
  context.setDefaultTimeout(60_000);
  const problems: string[] = [];
  context.on("weberror", (error) => problems.push(String(error.error().stack)));
  context.on("console", (message) => {
    const text = `${message.text()} (${message.location().url})`;
    if (message.type() === "error" && !expected.some((pattern) => pattern.test(text)))
      problems.push(text);
  });
  context.on("request", (request) => {
    if (
      /^https?:\/\/(?!(127\.0\.0\.1|localhost)[:/])/.test(request.url()) &&
      !request.isNavigationRequest()
    )
      problems.push(`Request to another host: ${request.url()}`);
  });
  await context.addInitScript(() => {
    document.addEventListener("securitypolicyviolation", ({ violatedDirective, blockedURI }) =>
      console.error(`Policy violation: ${violatedDirective} ${blockedURI}`),
    );
  });
  onTestFinished(async () => {
    const seen = [...problems];
    await context.close();
    expect(seen).toEqual([]);
  });

  if (signedIn) {
    const [, name, value] = (await signIn(url)).match(/^([^=]+)=(.*)$/);
    await context.addCookies([{ name, value, url, httpOnly: true }]);
  }
  const page = await context.newPage();
  await page.goto(path);
  return page;
}

export const button = (scope: Page | Locator, name: string) =>
  scope.getByRole("button", { name, exact: true });
export const field = (scope: Page | Locator, label: string) =>
  scope.getByLabel(label, { exact: true });
export const cards = (page: Page) => page.getByRole("article", { name: "Approval" });
export const replies = (page: Page) => page.getByRole("article", { name: "Reply" });

/** Waits until the one element that `locator` names shows `text`. */
export function shows(locator: Locator, text: string | RegExp) {
  return eventually(async () => expect(await locator.innerText()).toMatch(text));
}

export async function fill(scope: Page | Locator, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) await field(scope, label).fill(value);
}

/** Sends a message, waits for the server to accept it, and gives the conversation's id. */
export async function say(page: Page, text: string) {
  await field(page, "Message").fill(text);
  await button(page, "Send").click();
  await page.waitForURL(/\/c\//);
  await eventually(async () => expect(await field(page, "Message").inputValue()).toBe(""));
  return page.url().split("/").at(-1);
}

/** Picks an item of the open conversation's menu. */
export async function chooseAction(page: Page, name: string) {
  await button(page, "Conversation actions").click();
  await page.getByRole("menuitem", { name }).click();
}

export async function submitSignIn(page: Page, password = ADMIN.password) {
  await fill(page, { Email: ADMIN.email, Password: password });
  await button(page, "Sign in").click();
}

/** Checks the screen as it stands: no serious finding in either theme, and no sideways scrolling. */
export async function expectAccessible(page: Page) {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    // Only colours differ between the themes. The legacy mode saves opening a second page.
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
    const { violations } = await (colorScheme === "dark"
      ? axe.withRules("color-contrast")
      : axe
    ).analyze();
    const serious = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`));
    expect(serious).toEqual([]);
  }
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(
    page.viewportSize().width,
  );
}
