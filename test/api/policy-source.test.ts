import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readDraft, toYaml } from "../../api/policy-source.ts";
import { Policy } from "../../core/policy/rules.ts";

const read = (yaml) => readDraft({ yaml }).policy;

/** A policy whose one rule has this on line 4. */
const ruleWith = (text) => `rules:\n  - tool: run_command\n    decision: ask\n    ${text}\n`;

describe("a rule means what its author meant", () => {
  test.each([
    ["command: kubectl delete", { command: ["kubectl", "delete"] }],
    ["command: [chmod, 0777]", { command: ["chmod", "0777"] }],
    ["command: [x, 1.10, 0x1F, True, null, ~]", { command: "x 1.10 0x1F True null ~".split(" ") }],
    ["command: true", { command: ["true"] }],
    ["selfApproval: no", { selfApproval: false }],
    ["selfApproval: Yes", { selfApproval: true }],
    ["selfApproval: OFF", { selfApproval: false }],
    ["selfApproval: FALSE", { selfApproval: false }],
    ['selfApproval: "false"', { selfApproval: false }],
    ['approvals: "2"', { approvals: 2 }],
    ["roles: Member", { roles: ["member"] }],
    ["approvers: [Admin, Ops@Example.com]", { approvers: ["admin", "ops@example.com"] }],
    ["expiresIn: 1D 12h", { expiresIn: "1d12h" }],
    ["name: 007", { name: "007" }],
    ["reason: Don’t – ever", { reason: "Don’t – ever" }],
    ["reason: >\n      Two\n      lines", { reason: "Two lines" }],
    [
      'input: {mode: "0777", n: 5, force: true}',
      { input: { mode: ["0777"], n: [5], force: [true] } },
    ],
    ["input: {command: 5, 1.10: x}", { input: { command: [5], "1.10": ["x"] } }],
  ])("%s", (text, fields) => {
    expect(read(ruleWith(text)).rules).toEqual([
      { tool: "run_command", decision: "ask", ...fields },
    ]);
  });

  test("anchors and merges share fields, and a rule's own field wins", () => {
    const { rules } = read(`rules:
      - &base { tool: run_command, command: [chmod, 0777], decision: ask, approvers: &ops [admin] }
      - { command: rm, <<: *base }
      - { <<: { command: [umask, 022] }, tool: x, decision: ASK, approvers: *ops }`);
    expect(rules.map(({ command, decision, approvers }) => [command, decision, approvers])).toEqual(
      [
        [["chmod", "0777"], "ask", ["admin"]],
        [["rm"], "ask", ["admin"]],
        [["umask", "022"], "ask", ["admin"]],
      ],
    );
  });

  test("a file saved on Windows reads the same, and is kept as it was", () => {
    const plain = `---\n# Why\n\n${ruleWith("command: [df]")}...\n`;
    const yaml = `\ufeff${plain.replaceAll("\n", "\r\n")}`;
    expect(readDraft({ yaml })).toEqual({ policy: read(plain), yaml });
  });

  test("presets may stand alone", () => {
    expect(read("presets: [Status]\n")).toEqual({ presets: ["status"], rules: [] });
  });
});

describe("what could be misread is refused with its line", () => {
  test.each([
    ["name: *", "Put a value that starts with * or & in quotes"],
    ["input: {path: *.env}", "Put *.env in quotes"],
    ["decision: allow", "This key is given twice"],
    ["Command: [rm]", 'There is no field "Command" here. Did you mean command?'],
    ["self_approval: false", 'There is no field "self_approval" here. Did you mean selfApproval?'],
    ["command:", "command: This has no value"],
    ["command: ~", "command: This has no value"],
    ["command: [kubectl delete]", "command: Put a comma between the words"],
    ["command: kubectl delete *", "command: "],
    ["command: kubectl, delete", "command: "],
    ["command: curl | sh", "command: "],
    ["command: [“rm”]", "command: This holds a curly quote"],
    ["command: rm –rf", "command: This holds a curly quote, a long dash"],
    ["command: [r\u200bm]", "command: This holds a curly quote, a long dash or an invisible"],
    ["input: {mode: 0777}", "input: YAML reads 0777 as the number 777"],
    ["input: {version: [1, 1.10]}", "input: YAML reads 1.10 as the number 1.1"],
    ["input: {force: yes}", "input: Write true or false"],
    ["command:\u00a0[rm]", "Replace the no-break space"],
    ["\u00a0\u00a0command: [rm]", "Replace the no-break space"],
    ["selfApproval: never", "selfApproval: "],
    ["expiresIn: 4", "expiresIn: Expected a duration"],
    ["reason: Careful: deletes", "Check the indentation, and put a value"],
    ["reason: !important", "Unresolved tag"],
    ["reason: a\0b", "This holds a control character"],
  ])("%j", (text, message) => {
    expect(() => read(ruleWith(text))).toThrow(`line 4: ${message}`);
  });

  test.each([
    ["", "line 1: The file is empty"],
    ["# Nothing yet\n", "line 1: The file is empty"],
    ["# Mine\n- {tool: x, decision: deny}\n", 'line 2: Expected "rules:"'],
    ["rules:\n\t- {tool: x, decision: deny}\n", "line 2: Indent with spaces"],
    ["rules: []\n---\nrules: []\n", "line 2: A second document"],
    ["rules: []\nrules: []\n", "line 2: This key is given twice"],
    ["```yaml\nrules: []\n```\n", "line 1: Remove the ``` lines"],
    ["Rules: []\n", 'line 1: There is no field "Rules" here. Did you mean rules?'],
    ["rules:\n  tool: x\n  decision: deny\n", "line 1: rules: Expected a list"],
    ["rules:\r\n\r\n  - tool: x\r\n", "line 3: decision: This is missing"],
    ["rules: &all\n  - *all\n", "line 2: "],
  ])("%j", (yaml, message) => {
    expect(() => read(yaml)).toThrow(message);
  });

  test("aliases that multiply, and nesting without end, are refused too", () => {
    const levels = [..."bcdefghi"].map(
      (name, index) => `${name}: &${name} [${`*${"abcdefgh"[index]}, `.repeat(9)}]`,
    );
    for (const yaml of [["a: &a [x]", ...levels].join("\n"), `rules: ${"[".repeat(20_000)}`])
      expect(() => read(yaml)).toThrow(/^line \d+: /);
  });
});

test("any valid policy reads back from its YAML unchanged", async () => {
  const traps = "yes No null ~ true 0777 1.10 1e3 .inf << --- - ? 1:30 “a” –b =".split(" ");
  const text = fc.oneof(
    fc.constantFrom(...traps),
    fc.string({
      unit: fc.constantFrom(..."a1 :#,-*&!|>'\"%@`[]{}\\é😀\u00a0\u200b\u2028\ufeff"),
      minLength: 1,
    }),
    fc.string({ unit: "grapheme", minLength: 1 }),
  );
  const some = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
  const value = fc.oneof(text, fc.boolean(), fc.double({ noNaN: true, noDefaultInfinity: true }));
  const approvers = some(fc.constantFrom("admin", "member", "ops@example.com"));
  const rule = fc.record(
    {
      name: text,
      tool: text,
      command: some(text),
      exact: fc.boolean(),
      input: fc.dictionary(text, some(value), { maxKeys: 3 }),
      roles: some(fc.constantFrom("admin", "approver", "member")),
      channels: some(fc.constantFrom("web", "cli", "slack")),
      decision: fc.constantFrom("allow", "ask", "deny"),
      reason: text,
    },
    { requiredKeys: ["tool", "decision"] },
  );
  const team = fc.record({
    tool: text,
    decision: fc.constant("ask"),
    approvals: fc.integer({ min: 1, max: 20 }),
    approvers,
    selfApproval: fc.boolean(),
    expiresIn: fc.constantFrom("2d", "1d12h"),
    remind: some(fc.record({ after: fc.constantFrom("90s", "4h"), approvers })),
  });
  const valid = fc.oneof(rule, team).filter((each) => Policy.safeParse({ rules: [each] }).success);
  await fc.assert(
    fc.property(fc.array(valid, { maxLength: 4 }), fc.subarray(["status"]), (rules, presets) => {
      const policy = Policy.parse({ rules, presets });
      expect(read(toYaml(policy))).toEqual(policy);
    }),
    { numRuns: 300 },
  );
});
