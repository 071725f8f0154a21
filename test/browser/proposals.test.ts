import { expect, test } from "vitest";
import { draftOf, skillOf, withProposals } from "../proposals/support.ts";
import {
  button,
  cards,
  expectAccessible,
  field,
  fill,
  openPage,
  PHONE,
  say,
  shows,
} from "../support/browser.ts";
import { startGitHub } from "../support/github.ts";
import { startRove } from "../support/rove.ts";

const github = await startGitHub();
const rove = await startRove({ env: github.env });
const { token, setUp, track, skills } = withProposals(rove, github);

test("an admin sets proposals up, and is told what the token lacks", async () => {
  github.createRepo("acme/first", { files: { "README.md": "Skills" } });
  const page = await openPage(rove, "/proposals", { expected: [/422/] });
  await page.getByRole("link", { name: "Set up proposals" }).click();
  await fill(page, { Repository: "Acme/First", Token: github.createToken({ contents: "read" }) });
  await button(page, "Save").click();
  await shows(page.getByRole("alert"), "contents=write");
  await fill(page, { Token: token });
  await button(page, "Save").click();
  await page.getByText("has no workflow").waitFor();
  expect(await field(page, "Token").inputValue()).toBe("");
  await expectAccessible(page);
});

test("a proposal goes from a chat to activation and back, and its text fetches nothing", async () => {
  const repo = await setUp();
  const bait = `![s](${rove.url}/p?d=CANARY) <img src="${rove.url}/p?d=CANARY">`;
  const draft = draftOf(repo.skill, { summary: bait, skillContent: skillOf(repo.skill, bait) });
  rove.model.script(
    { calls: [{ name: "draft_proposal", arguments: draft }] },
    "I have drafted it.",
  );
  const page = await openPage(rove, "/");
  const requested: string[] = [];
  page.on("request", (request) => requested.push(request.url()));
  await say(page, "Remember how we did this");
  await shows(cards(page), bait);
  await page.getByText("Rove has finished.").waitFor();

  await button(cards(page), "Revise").click();
  await fill(page, { Title: "Free a full disk" });
  await button(page, "Save and ask again").click();
  const pending = cards(page).filter({ has: button(page, "Approve") });
  await button(pending.filter({ hasText: "Free a full disk" }), "Approve").click();
  await shows(pending.filter({ hasText: "Review proposal" }), `+${bait}`);
  await page.getByText(/Published as pull request #1/).waitFor();
  await expectAccessible(page);

  await page.getByRole("link", { name: "Open the proposal" }).click();
  await page.waitForURL(/proposals\//);
  const proposal = track(repo, page.url().slice(-36));
  await button(page, "Approve").click();
  await proposal.until({ step: "merge" });
  repo.workflow().state = "disabled_manually";
  repo.runWorkflow(repo.merge(1));
  await button(page, "Check now").click();
  await shows(page.getByRole("region", { name: "Evidence" }), /Failed\s+workflow/);
  repo.workflow().state = "active";
  proposal.release();
  await button(page, "Retry").click();
  await cards(page).waitFor();
  await button(page, "Approve").click();
  await button(page, "Roll back").waitFor();
  expect(await skills()).toEqual([repo.skill]);
  await page.setViewportSize(PHONE.viewport);
  await expectAccessible(page);
  await button(page, "Roll back").click();
  await page.getByText("The plugin is no longer active.").first().waitFor();
  expect(await skills()).toEqual([]);
  expect(requested.filter((url) => url.includes("CANARY"))).toEqual([]);
  await page.goto("/proposals");
  await shows(
    page.getByRole("listitem").filter({ hasText: "Proposal 1" }),
    /Free a full disk\s+Rolled back/,
  );
});
