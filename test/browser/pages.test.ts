import { expect, test } from "vitest";
import { crates } from "../plugins/crates.ts";
import {
  button,
  cards,
  expectAccessible,
  fill,
  openPage,
  PHONE,
  shows,
} from "../support/browser.ts";
import { startGitHub } from "../support/github.ts";
import { installPlugin } from "../support/plugins.ts";
import { startRove } from "../support/rove.ts";

const github = await startGitHub();
const rove = await startRove({ env: github.env });
const content = `![s](${rove.model.baseUrl}/p) <img src="${rove.model.baseUrl}/p"> **as written**`;
await installPlugin(rove, github, crates("1.0.0", content));

test("a page is plain text, and its action's form leads through an approval to the result", async () => {
  const page = await openPage(rove, "/", { expected: [/400/] });
  await page.getByRole("link", { name: "Pages & actions" }).click();
  await shows(page.getByRole("article").first(), content);
  expect(await page.getByRole("main").locator("img").count()).toBe(0);

  await button(page, "Count crates").click();
  const form = page.getByRole("dialog");
  await fill(form, { Items: "ten" });
  await button(form, "Ask to run").click();
  await shows(form, /Enter a whole number.*Fill this in/s);
  await expectAccessible(page);
  await fill(form, { Items: "10", "Per crate": "0" });
  await button(form, "Ask to run").click();
  await shows(form, "perCrate: must be >= 1");
  await fill(form, { "Per crate": "4" });
  await button(form, "Ask to run").click();

  await button(cards(page), "Approve").click();
  await shows(cards(page), '{"crates":3}');
  await page.setViewportSize(PHONE.viewport);
  await expectAccessible(page);
});
