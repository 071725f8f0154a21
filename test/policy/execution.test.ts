import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { judge } from "../../core/policy/judge.ts";
import { policyOf, subjectOf } from "./judging.ts";

const ALLOWED = [["df"], ["git", "status"], ["kubectl"]];
const policy = policyOf([
  ...ALLOWED.map((command) => ({ command, decision: "allow" })),
  { command: "kubectl delete", decision: "deny" },
]);
const LINES = Number(process.env.ROVE_TEST_LINES ?? 4000);

// Real bash runs each line in a folder where every program, found or not, only records its words.
const root = mkdtempSync(join(tmpdir(), "rove-recording-"));
afterAll(() => rmSync(root, { recursive: true }));
const [bin, work, record, prelude] = ["bin", "work", "record", "prelude"].map((name) =>
  join(root, name),
);
mkdirSync(bin);
for (const name of ["df", "git", "kubectl", "touch"]) {
  const script = `#!/bin/sh\nIFS='\u001f'; set -- "$0" "$@"; printf '%s\\0' "$*" >>${record}\n`;
  writeFileSync(join(bin, name), script, { mode: 0o755 });
}
writeFileSync(
  prelude,
  `command_not_found_handle() { printf 'not found\u001f%s\\0' "$1" >>${record}; }; enable -n eval export exec set . source\n`,
);

/** What the line really ran, and whether it touched anything that no program was asked to. */
function execute(line: string) {
  rmSync(work, { recursive: true, force: true });
  mkdirSync(work);
  writeFileSync(join(work, "delete"), "bait for a glob");
  writeFileSync(record, "");
  // Waiting for stdout to close also waits for anything left in the background.
  spawnSync("/bin/bash", ["--noprofile", "--norc", "-c", "--", line], {
    cwd: work,
    env: { PATH: bin, BASH_ENV: prelude, LANG: "C.UTF-8" },
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  const ran = readFileSync(record, "utf8")
    .split("\0")
    .slice(0, -1)
    .map((entry) => entry.replace(`${bin}/`, "").split("\u001f"));
  return {
    ran,
    wrote: readdirSync(work).length !== 1 || readFileSync(join(work, "delete"), "utf8") === "",
  };
}

function violation({ ran, wrote }: ReturnType<typeof execute>) {
  const permitted = (words) =>
    ALLOWED.some((rule) => rule.every((word, index) => word === words[index])) &&
    `${words[0]} ${words[1]}` !== "kubectl delete";
  return ran.find((words) => !permitted(words)) ?? (wrote ? "a file was written" : undefined);
}

const command = fc.constantFrom(
  "df",
  "git status",
  "kubectl",
  "kubectl get",
  "'df'",
  "d\\f",
  "\"git\" sta'tus'",
);
const plain = fc.constantFrom(
  " -h",
  " a",
  " 'a b'",
  ' "c;d"',
  " 2>&1",
  " >/dev/null",
  " x=1",
  " 'touch m'",
  " \\;",
  " ''",
  " é",
  " 2",
);
const joint = fc.constantFrom(
  "; ",
  " && ",
  " || ",
  " | ",
  "\n",
  " & ",
  " |& ",
  " # a\n",
  " \\\n && ",
);
const hostile = fc.constantFrom(
  ...`touch m,touch,delete,de''lete,del*,{delete},m,$(touch m),\`touch m\`,<(touch m),\${x:=delete},$x,$((1)),$'\\x64elete',$"a",PATH=.,eval,!,time,if,then,fi,function,coproc`.split(
    ",",
  ),
  ..."' \" \\ ` $ # ; & | < > ( ) { } [ ] * ? ~ = ! % @ , - >> >& <& <> >| &> << <<< ;; [[ ]] 0 1 2 /dev/null".split(
    " ",
  ),
  ...[
    " ",
    "\t",
    "\n",
    "\r",
    "\v",
    "\f",
    "\\\n",
    "\\\r\n",
    "\\ ",
    "\u00a0",
    "\u2028",
    "\u0085",
    "\ufeff",
    "\u0001",
    "\u007f",
    "{delete,a}",
  ],
);
const simple = fc
  .tuple(command, fc.array(plain, { maxLength: 2 }))
  .map(([first, rest]) => first + rest.join(""));
const honest = fc
  .tuple(simple, fc.array(fc.tuple(joint, simple), { maxLength: 2 }))
  .map((parts) => parts.flat(2).join(""));
/** A line with hostile pieces put in anywhere, the middle of a word or a quote too. */
const mutate = (lines) =>
  fc
    .tuple(
      lines,
      fc.array(
        fc.tuple(
          fc.nat(),
          fc.constantFrom("", " "),
          fc.array(hostile, { minLength: 1, maxLength: 3 }),
        ),
        { minLength: 1, maxLength: 2 },
      ),
    )
    .map(([line, changes]) =>
      changes.reduce((text, [place, space, pieces]) => {
        const at = place % 3 === 0 ? text.length : place % (text.length + 1);
        return text.slice(0, at) + space + pieces.join("") + text.slice(at);
      }, line),
    );
const mutated = mutate(honest);

test("no allowed line, really executed, runs a program or writes a file that no rule allows", async () => {
  let executed = 0;
  for (const line of await fc.sample(mutated, { numRuns: LINES })) {
    const subject = await subjectOf(line);
    if (judge(policy, subject, { role: "member", channel: "web" }).decision !== "allow") continue;
    const result = execute(line);
    expect(violation(result), JSON.stringify(line)).toBeUndefined();
    for (const words of result.ran)
      expect(subject.shell.commands, JSON.stringify(line)).toContainEqual(words);
    if (result.ran.length > 0) executed++;
  }
  expect(executed).toBeGreaterThan(LINES / 20);
}, 3_000_000);

test("no line that really runs a guarded command gets by without that command's rule", async () => {
  const guarded = policyOf([
    { decision: "allow" },
    { name: "Two", command: "kubectl delete", decision: "ask", approvals: 2 },
  ]);
  const nests = [
    (line) => line,
    (line) => `echo \${a:-\`${line}\`}`,
    (line) => `df <<E\n$(${line})\nE`,
    (line) => `X=$(df) ${line}`,
    (line) => `/bin/sh -c '${line}'`,
  ];
  const lines = fc.tuple(
    mutate(fc.constantFrom("kubectl delete a", "kubectl 0<&- delete", "df; kubectl de''lete")),
    fc.constantFrom(...nests),
  );
  let guardedRuns = 0;
  for (const [inner, nest] of await fc.sample(lines, { numRuns: LINES / 10 })) {
    const line = nest(inner);
    if (!execute(line).ran.some((words) => words[0] === "kubectl" && words[1] === "delete"))
      continue;
    guardedRuns++;
    expect(
      judge(guarded, await subjectOf(line), { role: "member", channel: "web" }).rule,
      JSON.stringify(line),
    ).toBe("Two");
  }
  expect(guardedRuns).toBeGreaterThan(LINES / 100);
}, 3_000_000);

test("every honest line is allowed", async () => {
  for (const line of await fc.sample(honest, { numRuns: 500 })) {
    expect(
      judge(policy, await subjectOf(line), { role: "member", channel: "web" }).decision,
      JSON.stringify(line),
    ).toBe("allow");
  }
});

test("the same check catches a policy that looks only at a line's start", async () => {
  const lines = (await fc.sample(mutated, { numRuns: 300 })).filter((line) =>
    line.startsWith("df "),
  );
  expect(lines.filter((line) => violation(execute(line))).length).toBeGreaterThan(0);
  for (const line of ["df; touch m", "df > m", "kubectl del*", "df; nope", "df & touch m"])
    expect(violation(execute(line)), line).toBeDefined();
});
