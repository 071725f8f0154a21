import { errorOutline } from "../../core/errors.ts";
import { type Check, type Finding, failed } from "../../core/operations.ts";
import { plural } from "../../core/text.ts";
import { isExpected } from "../errors.ts";
import { type Span, stdout } from "../terminal/screen.ts";
import { wrapped } from "../terminal/wrap.ts";

/** Runs a test and reports it. One that throws has failed. False if it failed. */
export type Examine = (name: string, test: () => Promise<Finding>) => Promise<boolean>;

export type Report = { examine: Examine; add(check: Check): void; end(): void };

const MARKS: Record<Check["status"], Span> = {
  ok: ["green", "✓ "],
  warning: ["yellow", "! "],
  failed: ["red", "✗ "],
};
const NAME_WIDTH = 16;

function show({ name, status, message }: Check): void {
  const label = `${name} `.padEnd(NAME_WIDTH);
  const rows = wrapped(message, Math.max(20, stdout.columns - label.length - 2)).split("\n");
  for (const [index, row] of rows.entries()) {
    if (index === 0) stdout.line(MARKS[status], ["bold", label], row);
    else stdout.line(" ".repeat(label.length + 2), row);
  }
}

/** Shows each finding as it comes, or all of them at the end as JSON. */
export function startReport(asJson: boolean): Report {
  const checks: Check[] = [];
  function add(check: Check): void {
    checks.push(check);
    if (!asJson) show(check);
  }
  return {
    add,
    async examine(name, test) {
      const finding = await test().catch((error: unknown) => {
        if (isExpected(error)) return failed(error.message);
        const { type, code } = errorOutline(error);
        return failed(
          `It could not be tested (${code ?? type}); run this as the user that runs Rove, with its settings.`,
        );
      });
      add({ name, ...finding });
      return finding.status !== "failed";
    },
    end() {
      const count = (wanted: Check["status"]): number =>
        checks.filter(({ status }) => status === wanted).length;
      const [faults, warnings] = [count("failed"), count("warning")];
      if (faults > 0) process.exitCode = 1;
      if (asJson) return stdout.json({ ok: faults === 0, items: checks });
      stdout.line();
      stdout.line(
        `${faults > 0 ? plural(faults, "fault") : "No faults"}${warnings > 0 ? `, ${plural(warnings, "warning")}` : ""}.`,
      );
    },
  };
}
