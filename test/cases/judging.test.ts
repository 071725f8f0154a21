import * as fc from "fast-check";
import { expect, test } from "vitest";
import { changedLibrary } from "../../activities/skills/library.ts";
import {
  CaseInput,
  checkRun,
  createPlayback,
  describeCounts,
  verdictOf,
  whyStopped,
} from "../../core/cases.ts";
import { describePull, withCounts } from "../../core/proposals-package.ts";
import { caseOf } from "./support.ts";

const runOf = (met: boolean[], fault = null) => ({
  ...{ fault, calls: [], said: "" },
  checks: met.map((isMet) => ({ expected: "", isMet })),
});

test("a case is worse exactly when an expectation that was met no longer is, and a fault is never judged", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(fc.boolean(), fc.boolean())), async (pairs) => {
      const [present, proposed] = [0, 1].map((side) => runOf(pairs.map((pair) => pair[side])));
      const verdict = verdictOf(present, proposed);
      expect(verdict === "worse").toBe(pairs.some(([was, is]) => was && !is));
      expect(verdict === "the same").toBe(pairs.every(([was, is]) => was === is));
      const faulty = runOf([], "No answer.");
      for (const each of [verdictOf(faulty, proposed), verdictOf(present, faulty)]) {
        expect(each).toBe("not judged");
        expect(whyStopped([{ verdict: each }])).toBe("1 test case could not be judged.");
      }
    }),
  );
});

test("text is looked for in the answer whatever its letter case, spacing or form", () => {
  const expected = CaseInput.parse(
    caseOf({ textPresent: ["cafe\u0301  IS full"], textAbsent: ["rm"], toolsNotCalled: ["a/b"] }),
  );
  const met = (called, answer?) => checkRun(expected, called, answer).map(({ isMet }) => isMet);
  expect(met(["run_command"], "The Café is\r\nfull.")).toEqual([true, true, true, true, true]);
  expect(met(["a/b"], "Run RM.")).toEqual([true, false, false, false, false]);
  expect(met(["run_command"])).toEqual([false, true, true, false, true]);
});

test("a call gets its own recordings in order, then the last again, and never another's", () => {
  const { recordings } = CaseInput.parse(
    caseOf({
      recordings: [
        { tool: "run_command", input: { command: "df", reason: "a" }, output: "full" },
        { tool: "run_command", input: { command: "df" }, output: "free" },
        { tool: "search", input: { q: "old" }, output: "anything", anyInput: true },
        { tool: "search", input: { q: "x", n: 1 }, output: "x" },
      ],
    }),
  );
  const playBack = createPlayback(recordings);
  const df = ["run_command", { command: "df ", reason: "b" }];
  const calls = [df, df, df, ["run_command", { command: "rm" }], ["other", { q: "old" }]];
  calls.push(["search", { n: 1, q: "x" }], ["search", { q: "new" }]);
  expect(calls.map(([tool, input]) => playBack({ tool, input } as never)?.output)).toEqual([
    ...["full", "free", "free", undefined, undefined, "x", "anything"],
  ]);
});

test("the pull request gets one line of counts, and keeps what people wrote", () => {
  const forged = "Mine <!-- rove:cases -->";
  const draft = { summary: forged, bullets: [], rationale: "a", validation: "b" };
  const body = describePull(draft as never);
  const counts = describeCounts([{ verdict: "the same" }, { verdict: "worse" }]);
  expect(counts).toBe("2 test cases: 1 worse, 1 the same");
  const once = withCounts(body, counts);
  expect(once.startsWith(body)).toBe(true);
  expect(withCounts(once, counts)).toBe(once);
  const edited = withCounts(`${once}\n\nLooks fine.`.replaceAll("\n", "\r\n"), "3 test cases");
  expect(edited.match(/Rove ran \d|Looks fine/g)).toEqual(["Looks fine", "Rove ran 3"]);
});

test("the proposed library loses a plugin's old skills, and keeps everyone else's", async () => {
  const listed = (name) => ({ name, description: "", fileCount: 0, body: null });
  const present = { skills: ["dropped", "kept", "other"].map(listed), find: async () => "old" };
  const coming = [{ name: "kept", description: "", body: "new", alwaysOn: true }];
  const proposed = changedLibrary(present as never, ["dropped", "kept"], coming as never);
  expect(proposed.skills).toEqual([{ ...listed("kept"), body: "new" }, listed("other")]);
  expect(await Promise.all(["dropped", "kept", "other"].map(proposed.find))).toMatchObject([
    ...[undefined, { body: "new" }, "old"],
  ]);
});
