/** Visits every screen. With ROVE_TEST_SCREENSHOTS naming a folder, it saves pictures of them there. */
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { createClient } from "../../core/api/client.ts";
import { expectAccessible, openPage, PHONE, shows } from "../support/browser.ts";
import { startGitHub } from "../support/github.ts";
import { ADMIN, SETUP_SECRET, signIn, startRove } from "../support/rove.ts";
import { startSlack } from "../support/slack.ts";
import { fillRove } from "./tour-data.ts";

const FOLDER = process.env.ROVE_TEST_SCREENSHOTS;
const DESKTOP = { width: 1440, height: 900 };
const MISSING = "00000000-0000-4000-8000-000000000000";
const SLOW = { timeout: 900_000 };

const [github, slack] = [await startGitHub(), await startSlack()];
const server = await startRove({
  setUp: false,
  env: { ...github.env, ROVE_SLACK_API_URL: slack.apiUrl },
});

/** An address, what shows once it has loaded, and a button to press there. */
type Stop = [address: string, text?: string | RegExp, press?: RegExp];

const EMPTY: Stop[] = [
  ["/sign-in", "Forgot your password?"],
  ["/recover"],
  ["/invitation", "Open your link again"],
  ["/device"],
  ["/"],
  [`/c/${MISSING}`],
  ["/approvals", "Nothing is waiting"],
  ["/audit", "joined as admin"],
  [`/knowledge/${MISSING}`, "This document is not here"],
  ["/proposals"],
  [`/proposals/${MISSING}`],
  ["/pages", "No pages yet"],
  ["/schedules", "No schedules yet"],
  [`/schedules/${MISSING}`],
  ["/cases", "No test cases yet"],
  ["/settings/models", "Connect a model"],
  ["/settings/instructions", "Save instructions"],
  ["/settings/skills", "No skills yet"],
  ["/settings/knowledge", "No documents yet"],
  ["/settings/mcp", "No servers yet"],
  ["/settings/slack", "Create the app in Slack"],
  ["/settings/plugins", "No plugins yet"],
  ["/settings/proposals"],
  ["/settings/policy"],
  ["/settings/budgets", "No use yet"],
  ["/settings/retention", "Nothing is held"],
  ["/settings/people", "There are none"],
  ["/settings/sso", "Turn on"],
  ["/settings/usage", "No use in this period"],
  ["/settings/account", "No model is connected"],
  ["/settings/tokens", "No tokens yet"],
];

const full = (made: Awaited<ReturnType<typeof fillRove>>): Stop[] => [
  ["/sign-in", "Sign in with Example ID"],
  [`/invitation${made.invitation}`, "Join Rove"],
  ["/"],
  [`/c/${made.conversation}`, "Only the one that is stuck"],
  ["/approvals", "kubectl delete pod"],
  ["/approvals?view=history", "create_issue"],
  ["/audit", "voted to approve", /Payments pods run out/],
  [`/knowledge/${made.document}`, "runbooks/payments.md"],
  ["/proposals", "Free a full disk"],
  [`/proposals/${made.proposal}`, "Free a full disk"],
  ["/pages", "perCrate"],
  ["/schedules", "Pager alerts"],
  [`/schedules/${made.schedule}`, "in 19 days"],
  ["/cases", "Notices a full disk"],
  ["/settings/models", "In-house"],
  ["/settings/instructions", "Save instructions"],
  ["/settings/skills", "roll-back-deploy"],
  ["/settings/skills?skill=roll-back-deploy", "Save skill"],
  ["/settings/knowledge", "may be a scan"],
  ["/settings/mcp", "GRAFANA_URL", /2 of 3 tools/],
  ["/settings/slack", "Undelivered posts"],
  ["/settings/plugins", "1.1.0 to review"],
  [`/settings/plugins?id=${made.plugin}`, "Changes from 1.0.0"],
  ["/settings/proposals"],
  ["/settings/policy", "Deletes"],
  ["/settings/budgets", "Override"],
  ["/settings/retention", "Outage inquiry"],
  ["/settings/people", "new-starter@example.com"],
  ["/settings/sso", "Single sign-on is on"],
  ["/settings/usage?period=last-month", /In-house.*Slack/s],
  ["/settings/account", "Link Slack"],
  ["/settings/tokens", "Deploy pipeline"],
];

test("every screen of a new installation is sound", SLOW, async () => {
  const setup = await startTour("empty", "/setup", { signedIn: false });
  await setup.visit(["/setup", "Create the admin account"]);
  await createClient(server.url).call("setUp", { body: { ...ADMIN, setupSecret: SETUP_SECRET } });

  const tour = await startTour("empty", "/sign-in");
  for (const stop of EMPTY) await tour.visit(stop);
  expect(await tour.unvisited()).toEqual(["/setup"]);
});

test("every screen is sound when it is full", SLOW, async () => {
  const api = createClient(server.url, { cookie: await signIn(server.url), origin: server.url });
  const made = await fillRove({ ...server, api }, github, slack);
  const tour = await startTour("full", "/sign-in");
  for (const stop of full(made)) await tour.visit(stop);
  // These show nothing that is stored.
  expect(await tour.unvisited()).toEqual(["/device", "/recover", "/setup"]);
});

/** One page load. The app's own router, which it leaves on the window, goes on from there. */
async function startTour(name: string, path: string, options = {}) {
  const expected = [new RegExp(`status of 404.*${MISSING}`)];
  const page = await openPage(server, path, { viewport: DESKTOP, expected, ...options });
  const visited = new Set<string>();
  page.on("request", (request) => expect.soft(new URL(request.url()).origin).toBe(server.url));
  await page.getByRole("heading").waitFor();

  return {
    async visit([address, text = /\S/, press]: Stop) {
      const route = await page.evaluate(async (href) => {
        await window.__TSR_ROUTER__.navigate({ href });
        return window.__TSR_ROUTER__.state.matches.at(-1).fullPath;
      }, address);
      visited.add(route);
      await shows(page.locator("body"), text);
      await page.locator("[aria-label=Loading]").first().waitFor({ state: "detached" });
      if (press) await page.getByRole("button", { name: press }).first().click();

      const view = address.match(/\?(\w+)/)?.[1];
      const screen = [name, ...(route.match(/[\w-]+/g) ?? ["chat"]), view]
        .filter(Boolean)
        .join("-");
      await inspect(page, screen);
    },
    async unvisited() {
      const routes = await page.evaluate(() =>
        Object.values(window.__TSR_ROUTER__.routesById)
          .filter(({ options, children }) => options.component && !children)
          .map(({ fullPath }) => fullPath),
      );
      return routes.filter((route) => !visited.has(route)).sort();
    },
  };
}

/** Findings are soft, so that one run lists them all. */
async function inspect(page: Page, screen: string) {
  expect.soft(await page.getByText("could not be loaded").count(), screen).toBe(0);
  await expect.soft(expectAccessible(page), screen).resolves.toBeUndefined();
  expect.soft(await sideways(page), screen).toEqual([]);
  await photograph(page, `${screen}-desktop`);
  await page.setViewportSize(PHONE.viewport);
  expect.soft(await sideways(page), `${screen} on a phone`).toEqual([]);
  await photograph(page, `${screen}-phone`);
  await page.setViewportSize(DESKTOP);
}

/** A screen scrolls inside the page. Something narrower, such as a block of code, may scroll sideways. */
function sideways(page: Page) {
  return page.evaluate(() => {
    const { offsetWidth } = document.querySelector("main") ?? document.body;
    return [...document.querySelectorAll<HTMLElement>("html, main, main *")]
      .filter((each) => each.offsetWidth >= offsetWidth && each.scrollWidth > each.clientWidth)
      .map((each) => `${each.tagName} ${each.className}`);
  });
}

/** The window grows to the screen's whole length. */
async function photograph(page: Page, name: string) {
  if (!FOLDER) return;
  const { width, height } = page.viewportSize();
  const hidden = await page.evaluate(() =>
    [...document.querySelectorAll("html, main *")].reduce(
      (most, each) => Math.max(most, each.scrollHeight - each.clientHeight),
      0,
    ),
  );
  await page.setViewportSize({ width, height: height + hidden });
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(FOLDER, `${name}-${colorScheme}.png`) });
  }
}
