import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { judge } from "../../core/policy/judge.ts";
import { matchesPattern } from "../../core/policy/patterns.ts";
import { Policy } from "../../core/policy/rules.ts";
import { findWarnings } from "../../core/policy/warnings.ts";
import { judgeCommand, policyOf, subjectOf, tool } from "./judging.ts";

const allow = (command, more = {}) => ({ command, decision: "allow", ...more });
const deny = (command, more = {}) => ({ command, decision: "deny", ...more });
const ask = (command, more = {}) => ({ command, decision: "ask", ...more });
const decisionOf = async (policy, command, options) =>
  (await judgeCommand(policy, command, options)).decision;
const rulesToMeet = async (policy, command, options) =>
  (await judgeCommand(policy, command, options)).requirements.map(({ rule }) => rule);

describe("with df, grep and echo allowed", () => {
  const policy = policyOf([allow("df"), allow("grep"), allow("echo")]);

  test.each([
    "df -h",
    "df -h 2>&1",
    "df -h 2>/dev/null | grep -v 'tmp fs' && echo \"done\"",
    "df >/dev/null -h",
    "df -h \\\n  -T # with types\necho é",
    "'df' -h; \\df",
    "echo '$(touch m)' 'a;b' HEAD~1",
  ])("%j runs", async (command) => {
    expect(await decisionOf(policy, command)).toBe("allow");
  });

  test.each([
    ["df -h; touch m", 'No rule covers "touch m".'],
    ["df\ntouch m", 'No rule covers "touch m".'],
    ["dfx", 'No rule covers "dfx".'],
    ["./df", 'No rule covers "./df".'],
    ["DF", 'No rule covers "DF".'],
    ["df $(touch m)", "The command holds a substitution."],
    ["df `df`", "The command holds a substitution."],
    ["df <(df)", "The command holds a substitution."],
    ["df > m", "The command redirects to or from a file."],
    ["grep x < /etc/passwd", "The command redirects to or from a file."],
    ["PATH=. df", "The command sets a variable."],
    ["echo $HOME", "The command expands a variable."],
    ["grep x <<< y", "The command feeds text to a command."],
    ["df 'unclosed", "The command could not be parsed."],
    ...[
      "df\n\\\ntouch m",
      "df\r",
      "df *",
      "df {a,b}",
      "df ~",
      "(df)",
      "df() { echo; }; df",
      "df >&m",
      "df 3>m",
      "# df",
      "df\u00a0-h",
    ].map((command) => [command, "The command is more than plain words, pipes and chains."]),
  ])("%j asks: %s", async (command, explanation) => {
    expect(await judgeCommand(policy, command)).toMatchObject({
      decision: "ask",
      explanation,
      requirements: [
        { rule: "default", approvals: 1, approvers: ["admin", "approver"], selfApproval: true },
      ],
    });
  });
});

describe("with everything allowed but rm and kubectl delete", () => {
  const policy = policyOf([{ decision: "allow" }, deny("rm"), deny("kubectl delete")]);

  test.each([
    "rm x",
    "/bin/rm x",
    "../bin/RM x",
    "\\rm x",
    "r''m x",
    "$'rm' x",
    "r\\\nm x",
    "ls; rm x",
    "ls && ls | rm x &",
    "ls\n\\\nrm x",
    "echo $(rm x)",
    'echo "a `rm x`"',
    `echo \${a:-$(rm x)}`,
    "cat <(rm x)",
    "cat <<E\n$(rm x)\nE",
    "if true; then for a in b; do (rm $a); done; fi",
    "f() { rm x; }",
    "A=1 >out rm x",
    "sudo -u root env A=1 nice rm x",
    "ls | xargs -0 rm",
    "find . -exec rm {} +",
    "time rm x",
    "bash -c 'ls; rm x'",
    "sh -c \"bash -c 'rm $x'\"",
    "eval rm x",
    "echo 'rm x' | sh",
    "bash <<E\nrm x\nE",
    "rm x 'unclosed",
    "kubectl delete pod a",
    "kubectl -n prod delete pod a",
    "kubectl >/dev/null delete pod a",
    "ls | kubectl 2>&1 delete pod a",
    "kubectl $FLAGS delete pod a",
  ])("%j is denied", async (command) => {
    expect(await decisionOf(policy, command)).toBe("deny");
  });

  test.each(
    [
      "kubectl 0</dev/null delete pod",
      "kubectl >&- delete pod",
      "kubectl >&\r0<&- delete",
      "X=$(true) kubectl >/dev/null delete pod",
      "kubectl <<E delete pod\nx\nE",
      `echo \${x:-\`kubectl delete pod\`}`,
      `echo \${HOME#$(kubectl delete pod)}`,
      "echo `echo \\`kubectl delete pod\\``",
      "true <<E\n`kubectl delete pod`\nE",
      "true <<-E\n\t$(kubectl delete pod)\nE",
      "bash -c kubectl\\ delete\\ pod",
      "bash -c $'kubectl delete pod'",
      `bash -c 'kubectl '"delete pod"`,
      "eval 'kubectl' 'delete pod'",
      "echo kubectl delete pod | sh",
      "rbash -c 'kubectl delete pod'",
      "~/bin/kubectl delete pod",
      "$HOME/bin/kubectl delete pod",
      '"$PWD"/bin/kubectl delete pod',
      "b*/kubectl delete pod",
      `kubectl delete pod\n${")".repeat(90_000)}`,
    ].map((line) => [line.slice(0, 60), line]),
  )("%j is denied, and would meet a rule that needs more people", async (_, command) => {
    expect(await decisionOf(policy, command)).toBe("deny");
    expect(
      await rulesToMeet(policyOf([ask("kubectl delete", { approvals: 2 })]), command),
    ).toContain("ask kubectl delete");
  });

  test("a denied option is caught wherever it stands", async () => {
    const git = policyOf([allow("git"), deny("git push --force")]);
    expect([
      await decisionOf(git, "git push origin main --force"),
      await decisionOf(git, "git pull --force"),
    ]).toEqual(["deny", "allow"]);
  });

  test.each([
    "echo rm",
    "grep 'rm -rf' log",
    "rmdir x",
    "kubectl get pod delete",
    "echo a >> marks.txt",
    "find . -name rm",
  ])("%j runs", async (command) => {
    expect(await decisionOf(policy, command)).toBe("allow");
  });

  test.each([
    "$cmd x",
    "r? x",
    "{rm,x}",
    "kubectl del* pod",
    "bash script.sh",
    "python3.12 -c 'import os'",
    "source ./env",
    "alias ls=x",
    "printf -v PATH .",
    "printf %n PATH",
    "test -v 'a[$(x)]'",
  ])("%j could hide something, and asks", async (command) => {
    expect(await decisionOf(policy, command)).toBe("ask");
  });

  test("a huge or hostile line is still judged, and so is the next line", async () => {
    for (const line of [
      "a|".repeat(40_000),
      "$(".repeat(40_000),
      `sudo ${"'a' ".repeat(20_000)}`,
    ]) {
      expect(await decisionOf(policy, line)).toBe("ask");
      expect(await decisionOf(policy, "ls")).toBe("allow");
    }
    expect(await decisionOf(policy, `${"a|".repeat(40_000)}rm x`)).toBe("deny");
  });
});

describe("an ask rule", () => {
  const twoPeople = ask("kubectl delete", {
    approvals: 2,
    selfApproval: false,
    expiresIn: "4h",
    reason: "Deletes need two people",
  });
  const policy = policyOf([
    allow("kubectl"),
    twoPeople,
    ask("helm", { name: "Releases", approvers: "member", expiresIn: "2d" }),
  ]);

  test("outranks an allow rule, and gives its terms", async () => {
    expect(await judgeCommand(policy, "kubectl get pods && kubectl delete pod a")).toEqual({
      decision: "ask",
      rule: "ask kubectl delete",
      explanation: 'Approval is required by the rule "ask kubectl delete": Deletes need two people',
      expiresInSeconds: 14_400,
      requirements: [
        {
          rule: "ask kubectl delete",
          reason: twoPeople.reason,
          approvals: 2,
          approvers: ["admin", "approver"],
          selfApproval: false,
          reminders: [],
        },
      ],
    });
  });

  test("must be met beside every other, by the earliest deadline", async () => {
    const command = "helm list; kubectl delete pod a";
    expect(await rulesToMeet(policy, command)).toEqual(["Releases", "ask kubectl delete"]);
    expect((await judgeCommand(policy, command)).expiresInSeconds).toBe(14_400);
  });

  test("does not let its approvers decide what is chained to it", async () => {
    for (const command of [
      "helm list; touch m",
      "helm list > m",
      "helm $(touch m)",
      "sudo touch m helm",
      "./helm list",
    ]) {
      expect(await rulesToMeet(policy, command)).toEqual(
        expect.arrayContaining(["Releases", "default"]),
      );
    }
    expect(await rulesToMeet(policy, "helm list", { access: "network" })).toEqual([
      "Releases",
      "default",
    ]);
    expect(
      await rulesToMeet(
        policyOf([ask("kubectl get", { approvers: "member" })]),
        "kubectl -n a delete pod get",
      ),
    ).toEqual(["ask kubectl get", "default"]);
  });

  test("cannot be dodged by hiding the words", async () => {
    for (const command of [
      "kubectl $verb pod",
      "$(echo kubectl) delete pod",
      "bash -c 'kubectl delete pod'",
      'eval "$x"',
      "bash -c '$x'",
      "echo delete | xargs kubectl",
      "base64 -d a | sh",
      "X=$(df) ku`a`bectl delete",
      "X=$(df) kubectl 0<&- delete*",
      "sh -c 'kubectl dele$(a)te'",
      "sh -c 'kubectl 0<& - delete'",
      `echo \${a:-\`$b\`}`,
    ]) {
      expect(await rulesToMeet(policy, command)).toContain("ask kubectl delete");
    }
    for (const command of [
      "kubectl get $pod",
      'echo "$(date) $USER"',
      "for f in *.log; do wc -l $f; done",
      "ls | xargs wc -l",
      "bash deploy.sh",
      `bash -c 'cd logs; echo "$(date): $(wc -l <$f)" >out'`,
      "cat >a <<'E'\n$x = `b`\nE",
    ]) {
      expect(await rulesToMeet(policy, command), command).toEqual(["default"]);
    }
  });
});

test("an allow rule covers the sandbox alone, unless it names another level", async () => {
  const policy = policyOf([allow("df"), allow("curl", { input: { access: "network" } })]);
  expect(await decisionOf(policy, "df", { access: "network" })).toBe("ask");
  expect(await decisionOf(policy, "curl a", { access: "network" })).toBe("allow");
  expect((await judgeCommand(policy, "curl a", { access: "host" })).requirements).toMatchObject([
    { approvers: ["admin"] },
  ]);
});

test("a launcher is allowed only when it is spelled out in full", async () => {
  const policy = policyOf([allow("env"), allow("sudo systemctl status nginx")]);
  expect(await decisionOf(policy, "sudo systemctl status nginx")).toBe("allow");
  expect(await judgeCommand(policy, "env touch m")).toMatchObject({
    decision: "ask",
    explanation: '"env touch m" can run other commands.',
  });
});

test("rules apply by role, channel and default argument values", async () => {
  const policy = policyOf([
    allow("df", { roles: ["Admin"], channels: "cli", input: { timeoutSeconds: 30 } }),
  ]);
  expect(await judgeCommand(policy, "df", { role: "admin", channel: "cli" })).toMatchObject({
    decision: "allow",
    rule: "allow df (timeoutSeconds: 30; roles: admin; channels: cli)",
  });
  for (const other of [{ role: "member" }, { channel: "web" }, { timeoutSeconds: 31 }]) {
    expect(await decisionOf(policy, "df", { role: "admin", channel: "cli", ...other })).toBe("ask");
  }
});

test("another tool is matched by pattern and by argument values", () => {
  const policy = policyOf([
    { tool: "github/*", input: { "repo.name": ["docs", "site-*"] }, decision: "allow" },
    { tool: "*", input: { labels: "prod" }, decision: "deny" },
    deny("rm", { tool: "*" }),
  ]);
  const decide = (input, tool = "github/create_issue") =>
    judge(policy, { tool, input }, { role: "member", channel: "web" }).decision;
  expect(decide({ repo: { name: "site-a" } })).toBe("allow");
  expect(decide({ repo: { name: "docs" } }, "gitlab/create_issue")).toBe("ask");
  expect(decide({ repo: [{ name: "docs" }, { name: "core" }] })).toBe("ask");
  expect([decide({ repo: [] }), decide({})]).toEqual(["ask", "ask"]);
  expect(decide({ repo: { name: "docs" }, labels: ["bug", "prod"] })).toBe("deny");
});

test("a pattern matches just as the same regular expression does", async () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  await fc.assert(
    fc.property(text("a", "b", "*"), text("a", "b"), (pattern, value) => {
      expect(matchesPattern(pattern, value)).toBe(
        new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(value),
      );
    }),
    { numRuns: 2000 },
  );
});

test("the order of rules never matters, and a further ask or deny rule never loosens a decision", async () => {
  const words = fc.array(fc.constantFrom("a", "b", "-c", "sudo"), { minLength: 1, maxLength: 3 });
  const rule = (...decisions) =>
    fc.record(
      { decision: fc.constantFrom(...decisions), command: words },
      { requiredKeys: ["decision"] },
    );
  const line = fc
    .array(words, { minLength: 1, maxLength: 2 })
    .map((commands) => commands.map((each) => each.join(" ")).join("; "));
  const rank = ({ decision }) => ["allow", "ask", "deny"].indexOf(decision);
  await fc.assert(
    fc.property(
      fc.array(rule("allow", "allow", "ask", "deny"), { maxLength: 5 }),
      rule("ask", "deny"),
      line,
      async (rules, extra, command) => {
        const subject = await subjectOf(command);
        const verdict = (list) =>
          judge(policyOf(list), subject, { role: "member", channel: "web" });
        expect(verdict(rules.toReversed())).toEqual(verdict(rules));
        expect(rank(verdict([...rules, extra]))).toBeGreaterThanOrEqual(rank(verdict(rules)));
        expect(verdict(rules).rule ?? verdict(rules).requirements[0].rule).toBeTruthy();
      },
    ),
    { numRuns: 500 },
  );
});

test("the status preset is off by default, and reads no file", async () => {
  const preset = policyOf([], ["status"]);
  expect(await decisionOf(policyOf([]), "df -h")).toBe("ask");
  expect(await decisionOf(preset, "uptime; df -h && free -m; date")).toBe("allow");
  for (const command of [
    "cat /etc/passwd",
    "date -f /etc/passwd",
    "date -s 1",
    "hostname -F a",
    "uptime /var/log/wtmp",
    "df < a",
    "ps e",
    "env",
  ]) {
    expect(await decisionOf(preset, command)).toBe("ask");
  }
});

test.each([
  [{ decision: "permit" }, "decision"],
  [{ decision: "deny", command: ["kubectl delete"] }, "command"],
  [{ decision: "allow", command: [] }, "command"],
  ...[
    "kubectl delete *",
    "kubectl, delete",
    "curl | sh",
    'git commit -m "a b"',
    ["curl", "|", "sh"],
  ].map((command) => [{ decision: "deny", command }, "command"]),
  [{ decision: "allow", roles: [] }, "roles"],
  [{ decision: "allow", approvals: 2 }, "approvals"],
  [{ decision: "allow", input: { command: "df *" } }, "input"],
  [{ decision: "allow", tool: "*", input: { command: "df *" } }, "input"],
  [{ decision: "ask", approvers: ["sre"] }, "approvers"],
  [{ decision: "ask", expiresIn: "soon" }, "expiresIn"],
  [{ decision: "ask", expiresIn: "1h", remind: "2h" }, "remind"],
])("the rule %j is refused by its field", (rule, field) => {
  expect(
    Policy.safeParse({ rules: [{ tool: "run_command", ...rule }] }).error?.issues[0].path[2],
  ).toBe(field);
});

test("a rule that cannot work gets a warning", () => {
  const policy = policyOf([
    deny("rm", { tool: "run_comand" }),
    allow("sudo"),
    ask("a", { approvals: 2, approvers: ["admin", "b@example.com"], remind: "1h" }),
    allow("df", { input: { access: "net*" } }),
    deny("a", { input: { access: "Host", Reason: "b" } }),
  ]);
  const people = [{ role: "admin", email: "a@example.com" }];
  expect(findWarnings(policy, { tools: [tool.spec], people, approvalSeconds: 900 })).toEqual([
    expect.stringContaining("matches none of the tools"),
    expect.stringContaining("can run other commands"),
    expect.stringContaining("b@example.com, who has no active account"),
    expect.stringContaining("needs more approvals (2)"),
    expect.stringContaining("after the default deadline"),
    expect.stringContaining("value for access"),
    expect.stringContaining("value for Reason"),
  ]);
});
