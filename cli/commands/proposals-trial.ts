import { describeCounts, type Run, SIDES, type Trial, type Verdict } from "../../core/cases.ts";
import { shortCommit } from "../../core/proposals.ts";
import { excerpt } from "../../core/text.ts";
import { type Style, stdout } from "../terminal/screen.ts";
import { type Row, table } from "../terminal/table.ts";
import { paragraph } from "../terminal/wrap.ts";
import { heading, showLines } from "./proposals-text.ts";

const STYLES: Record<Verdict, Style> = {
  worse: "red",
  "not judged": "yellow",
  better: "green",
  "the same": [],
};

function markOf(run: Run | null, index: number): string {
  const check = run?.checks[index];
  if (!check) return "";
  return check.isMet ? "✓" : "✗";
}

/** Under each case come the expectations that the two sides did not both meet. */
function rowsOf({ name, present, proposed, verdict, runs }: Trial["cases"][number]): Row[] {
  const details = (runs?.present?.checks ?? []).flatMap(({ expected }, index): Row[] => {
    const marks = SIDES.map((side) => markOf(runs?.[side] ?? null, index));
    return marks.includes("✗") ? [["dim", [`  ${excerpt(expected, 36)}`, ...marks, ""]]] : [];
  });
  const cells = [excerpt(name, 38), present, proposed, verdict ?? ""];
  return [[verdict ? STYLES[verdict] : "dim", cells], ...details];
}

export function showTrial(number: number, { commit, cases, override, isOverridable }: Trial): void {
  heading(`${describeCounts(cases)}, at commit ${shortCommit(commit)}`);
  table(stdout, [["dim", ["Case", "Present", "Proposed", "Verdict"]], ...cases.flatMap(rowsOf)]);
  for (const { name, verdict, runs } of cases) {
    if (!runs || (verdict !== "worse" && verdict !== "not judged")) continue;
    for (const side of SIDES) {
      const text = [runs[side]?.fault, runs[side]?.said].filter(Boolean).join(" ");
      stdout.line(["dim", `${name}, with the ${side} skills:`]);
      showLines(text || "No answer.");
    }
  }
  if (override) paragraph(stdout, [], `${override.by} overrode this. Reason: ${override.reason}`);
  const advice = `An admin can override this with \`rove proposals override ${number} --reason TEXT\`.`;
  if (isOverridable) paragraph(stdout, "dim", advice);
}
