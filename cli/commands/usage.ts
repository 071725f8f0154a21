import { z } from "zod";
import { UsageFilter } from "../../core/api/usage.ts";
import { excerpt, plural } from "../../core/text.ts";
import { dollars, type Totals } from "../../core/usage.ts";
import { connect } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { checked } from "../options.ts";
import { stdout } from "../terminal/screen.ts";
import { type Row, table } from "../terminal/table.ts";

const HEADINGS = { day: "Day", person: "Person", channel: "Channel", model: "Model" } as const;
const LABEL_LENGTH = 28;
const Day = z.iso.date("Expected a date such as 2030-01-31").pipe(UsageFilter.shape.from.unwrap());

export type UsageOptions = {
  from?: string;
  to?: string;
  by: keyof typeof HEADINGS;
  json?: boolean;
};

export async function showUsage({ from, to, by, json }: UsageOptions): Promise<void> {
  const query = {
    from: checked("--from", Day.optional(), from),
    to: checked("--to", Day.optional(), to),
  };
  if (from && from > (to ?? new Date().toISOString()))
    throw new CommandError(`--from is after ${to ? "--to" : "today (UTC)"}.`);
  const server = await connect();
  const [report, { role }] = await Promise.all([
    server.call("getUsage", { query }),
    server.call("getMe"),
  ]);
  if (json) return stdout.json(report);

  const { total } = report;
  const whose = role === "admin" ? "Everyone's" : "Your";
  stdout.line(`${whose} usage from ${report.from} to ${report.to} (UTC)`);
  if (total.requests === 0) return stdout.line(["dim", "No model was asked on those days."]);
  const heading = HEADINGS[by];
  const rows = report[`by${heading}`].map((group): Row => [[], cells(group.label, group)]);
  const top: Row = ["dim", [heading, "Requests", "Tokens in", "Tokens out", "Cost"]];
  stdout.line();
  table(stdout, [top, ...rows, ["bold", cells("Total", total)]], 1);
  if (total.unpriced + total.estimated > 0) stdout.line();
  if (total.unpriced > 0)
    stdout.line([
      "dim",
      `The cost leaves out ${plural(total.unpriced, "request")} without prices.`,
    ]);
  if (total.estimated > 0)
    stdout.line(["dim", `The tokens of ${plural(total.estimated, "request")} are estimated.`]);
}

function cells(label: string, totals: Totals): string[] {
  const { requests, inputTokens, outputTokens, cost, unpriced } = totals;
  return [
    excerpt(label, LABEL_LENGTH),
    ...[requests, inputTokens, outputTokens].map((count) => count.toLocaleString("en")),
    unpriced === requests ? "unpriced" : dollars(cost),
  ];
}
