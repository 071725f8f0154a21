import { expect, test } from "vitest";
import {
  button,
  cards,
  expectAccessible,
  field,
  fill,
  openPage,
  PHONE,
  replies,
  say,
  shows,
} from "../support/browser.ts";
import { cliFor } from "../support/cli.ts";
import { protectWithOAuth } from "../support/mcp-oauth.ts";
import { mockTool, startMcpServer } from "../support/mcp-server.ts";
import { eventually, startRove } from "../support/rove.ts";

const rove = await startRove();
const saved = async (name) =>
  (await rove.api.call("listMcpServers")).items.find((each) => each.name === name);
const serverCard = (page, name) => page.getByRole("article", { name, exact: true });

async function save(page) {
  await button(page, "Save and connect").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

test("servers are added, signed in to, edited and removed, and hundreds of tools are switched", async () => {
  const many = Array.from({ length: 300 }, (_, index) =>
    mockTool(`${index < 3 ? "delete" : "get"}_${index}`),
  );
  const broken = mockTool("broken", { inputSchema: { type: "object", $ref: "#/gone" } });
  const [tracker, wiki] = [await startMcpServer([...many, broken]), await startMcpServer()];
  await protectWithOAuth(wiki);
  const page = await openPage(
    { url: rove.url.replace("127.0.0.1", "localhost") },
    "/settings/mcp",
    { expected: [/status of 400/] },
  );
  const form = page.getByRole("dialog");
  await page.getByText("No servers yet").waitFor();

  await button(page, "Add server").click();
  await field(form, "Token").check();
  await fill(form, { Name: "tracker", Address: rove.url, "Bearer token": "never-shown-token" });
  await button(page, "Save and connect").click();
  await shows(form, "belongs to Rove's own services");
  await fill(form, { Address: tracker.url });
  await save(page);
  const card = serverCard(page, "tracker");
  await shows(card, /Connected.*has a token · checked.*300 of 301 tools on/s);
  await card.getByText("300 of 301").click();
  await shows(card.getByRole("listitem").first(), /broken.*#\/gone.*Unusable/s);
  await field(card, "Search tools").fill("Delete");
  await button(card, "Switch 3 off").click();
  await card.getByRole("switch", { name: "delete_1", checked: false }).click();
  await shows(card, "298 of 301");
  const off = (await saved("tracker")).tools.filter(({ enabled, problem }) => !enabled && !problem);
  expect(off.map(({ name }) => name)).toEqual(["delete_0", "delete_2"]);

  await field(card, "Search tools").fill("");
  await button(card, "Switch all on").click();
  await button(page.getByRole("alertdialog"), "Switch all on").click();
  await shows(card, "300 of 301");

  await button(page, "Edit tracker").click();
  await shows(form, "Leave this empty to keep it");
  await save(page);
  await button(page, "Check now: tracker").click();
  await shows(card.getByRole("status").first(), "Connected");
  expect(new Set(tracker.authorizations)).toEqual(new Set(["Bearer never-shown-token"]));
  expect(await page.content()).not.toContain("never-shown-token");

  await button(page, "Add server").click();
  await field(form, "Local program").check();
  await button(form, "Add variable").click();
  await fill(form, {
    Name: "ledger",
    Program: process.execPath,
    Arguments: "-e\nconsole.error('Refused ' + process.env.API_KEY)",
    "Variable name": "API_KEY",
    Value: "never-shown-value",
  });
  await expectAccessible(page);
  await save(page);
  await shows(serverCard(page, "ledger"), /Unavailable.*Refused \[secret\]/s);

  await button(page, "Add server").click();
  await fill(form, { Name: "wiki", Address: wiki.url });
  await save(page);
  await page.setViewportSize(PHONE.viewport);
  await expectAccessible(page);
  await button(serverCard(page, "wiki"), "Sign in").click();
  await page.getByText("Rove is signed in to wiki.").waitFor();
  await shows(serverCard(page, "wiki"), /Connected.*signed in/s);
  await page.getByRole("switch", { name: "Enable wiki" }).click();
  await eventually(async () => expect((await saved("wiki")).enabled).toBe(false));

  await button(page, "Remove ledger").click();
  await button(page.getByRole("alertdialog"), "Remove").click();
  // The open dialog hides the card too.
  await page.getByRole("alertdialog").waitFor({ state: "detached" });
  await serverCard(page, "ledger").waitFor({ state: "detached" });
  expect(await saved("ledger")).toBeUndefined();
});

test("a chat shows nested arguments, why a request is void, its sources, and what it went without", async () => {
  const [files, dead] = [await startMcpServer([mockTool("edit")]), await startMcpServer()];
  await dead.close();
  const { id } = await rove.api.call("addMcpServer", { body: { name: "files", url: files.url } });
  await rove.api.call("addMcpServer", { body: { name: "billing", url: dead.url } });
  const file = new Blob(["# Disk runbook\n\nWhen the disk is full, rotate the logs."]);
  await rove.api.call("uploadDocument", { query: { path: "disk.md" }, file });
  const [hit] = await eventually(async () => {
    const { items } = await rove.api.call("searchKnowledge", { query: { q: "disk" } });
    expect(items).toHaveLength(1);
    return items;
  });
  const path = `/knowledge/${hit.documentId}?passage=${hit.key}`;
  const search = { calls: [{ name: "search_knowledge", arguments: { query: "full disk" } }] };
  const answer = `Rotate the logs, as [the runbook](${path}) says.`;
  const edit = { name: "files__edit", arguments: { edits: [{ old: "keep 30", new: "keep 7" }] } };

  const page = await openPage(rove, "/");
  rove.model.script(search, { calls: [edit] }, answer);
  await say(page, "The disk is full");
  await shows(cards(page), /files\/edit.*edits\[0\]\.old\s+keep 30\s+edits\[0\]\.new\s+keep 7/s);
  await rove.api.call("switchMcpTools", {
    params: { id },
    body: { names: ["edit"], enabled: false },
  });
  await shows(cards(page), "Not run, because its tool was switched off.");
  await page.getByText("Searched the documents for “full disk”").waitFor();
  const source = page
    .getByRole("list", { name: "Sources" })
    .getByRole("link", { name: "Disk runbook" });
  expect(await source.getAttribute("href")).toBe(rove.url + path);
  expect(await replies(page).getByRole("link").getAttribute("href")).toBe(rove.url + path);
  await page.getByText(/Rove went on without .*billing/).waitFor();
  await expectAccessible(page);

  rove.model.script(search, answer);
  const { stdout, stderr } = await cliFor(rove).run("chat", "-p", "The disk is full");
  expect(stdout).toBe(`${answer}\n`);
  expect(stderr).toContain(
    `Searched the documents for “full disk”.\n\nSources\n  Disk runbook  ${rove.url}${path}\nRove went on without`,
  );
});
