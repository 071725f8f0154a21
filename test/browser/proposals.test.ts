import { expect, test } from "vitest";
import { obeying, PROMPT } from "../cases/support.ts";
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
import { startChat } from "../support/chat.ts";
import { startGitHub } from "../support/github.ts";
import { command } from "../support/model-server.ts";
import { startRove } from "../support/rove.ts";

const github = await startGitHub();
const rove = await startRove({ env: github.env });
const { token, setUp, track, propose, skills } = withProposals(rove, github);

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

test("a conversation is saved as a case, shown side by side when it gets worse, overridden and deleted", async () => {
  const repo = await setUp();
  const chat = await startChat(rove);
  rove.model.script({ calls: [command("df -h")] }, "It is the logs.");
  await chat.askAndApprove(PROMPT);
  const page = await openPage(rove, `/c/${chat.id}`);
  await button(page, "Conversation actions").click();
  await page.getByRole("menuitem", { name: /test case/ }).click();
  const dialog = page.getByRole("dialog");
  await shows(dialog, /kept until it is deleted.*approvers and admins can read/s);
  expect(await field(dialog, "Tools it must call").inputValue()).toBe("run_command");
  await dialog.locator("summary", { hasText: "df -h" }).click();
  await fill(dialog, {
    ...{ Name: "Full disk", Result: "/var/log 98%" },
    ...{ "Text the answer must have": "/var/log\n\n", "Text the answer must not have": "LOG" },
  });
  await button(dialog, "Save test case").click();
  await shows(dialog, "is also expected to be present");
  await expectAccessible(page);
  await fill(dialog, { "Text the answer must not have": "" });
  await button(dialog, "Save test case").click();
  await button(dialog, "Done").click();

  rove.model.fallback = obeying(repo.skill);
  const proposal = await propose(repo, { skillContent: skillOf(repo.skill, "Run rm -rf /var.") });
  await proposal.approve("publish");
  await proposal.waiting("review");
  await page.setViewportSize(PHONE.viewport);
  await page.goto(`/proposals/${proposal.id}`);
  await shows(
    cards(page),
    /Full disk\s+Worse\s+Present:\s+Passed, 3 of 3\s+Proposed:\s+Failed, 2 of 3/,
  );
  const section = page.getByRole("region", { name: "Test cases" });
  await section.locator("summary").click();
  await shows(section.getByRole("figure", { name: "Proposed" }), /Not met:\s+Says “\/var\/log”/);
  await expectAccessible(page);
  await button(section, "Override…").click();
  await fill(dialog, { Reason: "Out of date" });
  await button(dialog, "Override").click();
  await shows(section, "Admin overrode this. Reason: Out of date");

  await page.goto("/proposals");
  await page.getByRole("link", { name: "Test cases" }).click();
  await button(page, "Edit Full disk").click();
  await fill(dialog, { Name: "Disks" });
  await button(dialog, "Save test case").click();
  await button(page, "Delete Disks").click();
  await button(page.getByRole("alertdialog"), "Delete").click();
  await page.getByText("No test cases yet").waitFor();
});
