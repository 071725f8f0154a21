import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { strToU8, zipSync } from "fflate";
import { expect, onTestFinished, test } from "vitest";
import {
  button,
  expectAccessible,
  field,
  fill,
  openPage,
  PHONE,
  shows,
} from "../support/browser.ts";
import { eventually, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api } = rove;
const get = (name) => api.call("getSkill", { params: { name } });
const skill = (name, body, description = "Use when: a disk is full") =>
  `---\nname: ${name}\ndescription: ${description}\n---\n${body}`;

test("a skill is written on a phone, with faults shown by line, and another admin's save is not lost", async () => {
  const page = await openPage(rove, "/settings/skills", {
    ...PHONE,
    expected: [/status of 40[09]/],
  });
  const main = page.getByRole("main");
  const editor = field(page, "The skill's Markdown");
  await shows(main, "No skills yet");
  await page.getByRole("link", { name: "Write a skill" }).click();
  await editor.fill(skill("disk", "Run df. ".repeat(40), '"Never closed'));
  await button(page, "Save skill").click();
  await shows(page.getByRole("alert"), "SKILL.md, line 3: ");
  await expectAccessible(page);
  expect(await editor.evaluate((area) => area.scrollHeight - area.clientHeight)).toBe(0);

  await editor.fill(skill("disk", "Run df."));
  await button(page, "Save skill").click();
  await page.getByRole("heading", { name: "disk" }).waitFor();
  await editor.fill(skill("disk", "Mine."));
  await api.call("addSkill", { file: new Blob([skill("disk", "Theirs.")]) });
  await button(page, "Save skill").click();
  await shows(main, "Someone else has saved this skill");
  await page.reload();
  await page.getByText("Their version", { exact: true }).click();
  await shows(main, "Theirs.");
  expect((await get("disk")).markdown).toContain("Theirs.");
  await button(page, "Save over theirs").click();
  await shows(main, "Saved");
  expect((await get("disk")).markdown).toContain("Mine.");
});

test("hundreds of skills are uploaded, searched, switched, bundled, read and removed", async () => {
  const folder = mkdtempSync(join(tmpdir(), "rove-skill-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, "scripts"));
  writeFileSync(
    join(folder, "SKILL.md"),
    skill("tls", "Call certbot.", "Use when a certificate expires"),
  );
  writeFileSync(join(folder, "scripts/renew.sh"), "certbot renew <b>now</b>");
  writeFileSync(join(folder, "logo.png"), Buffer.alloc(9));
  const runbooks = Array.from({ length: 500 }, (_, index) => [
    `service-${index}.md`,
    strToU8(
      `Use when service ${index} fails its health checks, or a deploy of it has to be rolled back.`,
    ),
  ]);
  const buffer = Buffer.from(zipSync(Object.fromEntries(runbooks)));

  const page = await openPage(rove, "/settings/skills");
  const main = page.getByRole("main");
  const toggle = (name) => page.getByRole("switch", { name, exact: true });
  await page
    .locator("[type=file][multiple]")
    .setInputFiles({ name: "all.zip", mimeType: "application/zip", buffer });
  await shows(main, "Added 500 skills");
  await page.locator("[webkitdirectory]").setInputFiles(folder);
  await shows(main, /Added tls\..*logo\.png: It is not UTF-8 text/s);
  expect(await page.getByRole("switch", { name: "Enabled" }).count()).toBe(50);

  await fill(page, { "Search skills": "certif" });
  await toggle("Always on: tls").click();
  await shows(main, /1 of 50\d skills · Always-on text: 13 of 32,000/);
  await expectAccessible(page);

  await field(page, "Bundles").check();
  await button(page, "New bundle").click();
  await fill(page.getByRole("dialog"), { Name: "On call", "Find skills": "service-49" });
  await field(page, "All 11").check();
  await expectAccessible(page);
  await button(page, "Save bundle").click();
  await toggle("Enabled: on-call").click();
  await eventually(async () =>
    expect(await get("service-490")).toMatchObject({ enabled: true, active: false }),
  );

  await page.getByRole("radio", { name: "Skills" }).check();
  await page.getByRole("link", { name: "tls" }).click();
  await page.getByText("scripts/renew.sh").click();
  await shows(main, "certbot renew <b>now</b>");
  await button(page, "Remove tls").click();
  await button(page.getByRole("alertdialog"), "Remove").click();

  await fill(page, { "Search skills": "" });
  await field(page, "Show").selectOption("Bundle on-call");
  await button(page, "Remove 11 skills").click();
  await button(page.getByRole("alertdialog"), "Remove").click();
  await shows(main, /\b0 of 4\d\d skills/);
  const { skills } = await api.call("getSkillLibrary");
  expect(skills.filter(({ name }) => name !== "disk")).toHaveLength(489);
});
