import * as fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { Rule } from "../../core/policy/rules.ts";
import { joinWords, ruleFrom, splitWords, toFields } from "../../web/policy/rule-fields.ts";
import {
  button,
  expectAccessible,
  field,
  fill,
  openPage,
  PHONE,
  shows,
} from "../support/browser.ts";
import { setRules } from "../support/people.ts";
import { type Rove, startRove } from "../support/rove.ts";

const EVERY_FIELD = {
  name: "Deletes",
  tool: "run_command",
  command: ["kubectl", "delete", "two words"],
  exact: true,
  input: { access: ["network", "host"] },
  roles: ["member"],
  channels: ["web"],
  decision: "ask",
  reason: "Hard to undo",
  approvals: 2,
  approvers: ["approver", "lead@example.com"],
  selfApproval: false,
  expiresIn: "4h",
  remind: [{ after: "1h", approvers: ["admin"] }],
  window: {
    days: ["mon", "tue", "wed", "thu", "fri"],
    from: "22:00",
    to: "02:00",
    timeZone: "Europe/Berlin",
  },
} satisfies Rule;

let rove: Rove;
beforeAll(async () => {
  rove = await startRove();
});

const saved = () => rove.api.call("getPolicy");

test("the form has every field of a rule, and gives back what it was given", async () => {
  expect(Object.keys(toFields()).sort()).toEqual(Object.keys(Rule.shape).sort());
  expect(ruleFrom(toFields(EVERY_FIELD)).parse({})).toEqual(EVERY_FIELD);
  const word = fc.string({ unit: fc.constantFrom(..."a-é \"'\\,"), minLength: 1 });
  await fc.assert(
    fc.property(
      fc.array(word),
      (words) => void expect(splitWords(joinWords(words))).toEqual(words),
    ),
  );
  expect(splitWords(`git commit -m 'a "b"'`)).toEqual(["git", "commit", "-m", 'a "b"']);
  for (const text of ['echo "open', 'a"b c"']) expect(splitWords(text)).toBeUndefined();
});

test("rules are written in the form, tried before they are saved, and outlast leaving the page", async () => {
  const page = await openPage(rove, "/settings/policy");
  const form = page.getByRole("dialog");
  const verdict = field(page, "Verdict");
  await field(page, "Any tool").check();
  await fill(page, { "Tool name": "github/create_issue", "Arguments, as JSON": '{"repo":' });
  await shows(verdict, "the arguments must be one JSON object");
  await fill(page, { "Arguments, as JSON": '{"repo": "acme/site"}' });
  await shows(verdict, /^Ask.*No rule covers/s);
  await field(page, "A command").check();
  await fill(page, { Command: "df -h" });
  await shows(verdict, /^Ask.*No rule covers.*1 approval from admins or approvers/s);
  await page.getByRole("switch", { name: "Allow status commands", checked: false }).click();
  await shows(verdict, /^Allow.*status preset: df/s);

  await button(page, "Add rule").click();
  await field(form, "Deny").check();
  await fill(form, { "Command starts with": "rm" });
  await button(form, "Add rule").click();
  await fill(page, { Command: "df && /bin/rm x" });
  await shows(verdict, /^Deny.*deny rm/s);

  await button(page, "Add rule").click();
  for (const title of ["More conditions", "Who must approve", "Change window", "Name and reason"])
    await form.getByText(title).click();
  for (const name of ["Add argument", "Add reminder"]) await button(form, name).click();
  for (const label of [
    "Has these words and no more",
    "member",
    "web",
    "The requester's own approval counts",
    "It may start only at certain times",
    "Sat",
    "Sun",
  ])
    await field(form, label).click();
  await fill(form, {
    "Command starts with": 'kubectl delete "two words"',
    "Name, argument 1": "access",
    To: "02:00",
    "Time zone": "Europe/Berlin",
    "Values, argument 1": "network\nhost\n",
    Approvals: "2",
    Deadline: "30m",
    Approvers: "approver, Lead@example.com",
    "After, reminder 1": "1h",
    "More approvers, reminder 1": "admin",
    Name: "Deletes",
    Reason: "Hard to undo",
  });
  await button(form, "Add rule").click();
  await shows(form, "A reminder must come before");
  await expectAccessible(page);
  await fill(form, { Deadline: "4h" });
  await button(form, "Add rule").click();
  await shows(field(page, "Warnings"), "lead@example.com, who has no active account");

  await fill(page, { Command: "kubectl delete 'two words'" });
  await field(page, "Access").selectOption("network");
  await shows(
    verdict,
    /^Ask.*Deletes.*2 approvals from approvers or lead@example.com, not counting the requester.*4h/s,
  );
  await expectAccessible(page);
  await field(page, "Role").selectOption("admin");
  await shows(verdict, "No rule covers");

  await page.getByRole("link", { name: "Account" }).click();
  await page.reload();
  await page.getByRole("link", { name: /Policy.*unsaved changes/ }).click();
  expect(await saved()).toMatchObject({ rules: [], presets: [] });
  await button(page, "Edit deny rm").click();
  await fill(form, { "Command starts with": "rm -rf" });
  await button(form, "Update rule").click();
  await button(page, "Save policy").click();
  await page.getByText("Saved. It applies").waitFor();
  const { rules, presets } = await saved();
  expect(rules).toEqual([
    { tool: "run_command", command: ["rm", "-rf"], decision: "deny" },
    EVERY_FIELD,
  ]);
  expect(presets).toEqual(["status"]);
});

test("YAML errors name the line, comments are not lost unannounced, and another's save is not overwritten", async () => {
  await setRules(rove);
  const page = await openPage(rove, "/settings/policy", {
    ...PHONE,
    expected: [/status of 40[09].*policy/],
  });
  const yaml = "# Disks\nrules:\n  - tool: run_command\n    command: [df]\n    decision: allow\n";
  await field(page, "YAML").check();
  await fill(page, { "Policy as YAML": yaml.replace("allow", "alow") });
  await shows(page.getByRole("alert"), "line 5: decision");
  await expectAccessible(page);
  await field(page, "Rules").check();
  await shows(page.getByRole("alert"), "cannot be shown as rules");
  await button(page, "Edit as YAML").click();
  await fill(page, { "Policy as YAML": yaml });
  await field(page, "Rules").check();
  await page.getByText("This policy has comments").waitFor();

  await setRules(rove, { command: "shutdown", decision: "deny" });
  await button(page, "Save policy").click();
  await shows(page.getByRole("alert"), "Someone else saved the policy");
  expect(await field(page, "Their version").inputValue()).toContain("shutdown");
  expect((await saved()).yaml).toContain("shutdown");
  await button(page, "Replace their version").click();
  await page.getByText("Saved. It applies").waitFor();
  expect((await saved()).yaml).toBe(yaml);

  await button(page, "Remove allow df").click();
  await page.getByText("1 rule fewer. Saving removes the YAML's comments").waitFor();
  await button(page, "Discard your changes").click();
  await button(page, "Discard").click();
  await button(page, "Remove allow df").waitFor();
});
