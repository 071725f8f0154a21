import { z } from "zod";
import { Rule } from "../../core/policy/rules.ts";
import { DAYS, type Day } from "../../core/policy/windows.ts";

export const SHELL_TOOL = "run_command";

/** Two texts side by side: an argument and its values, or a reminder and whom it calls in. */
export type Pair = [string, string];

export type WindowFields = { days: Day[]; from: string; to: string; timeZone: string };

/** A rule as its form holds it. */
export type RuleFields = {
  decision: Rule["decision"];
  tool: string;
  command: string;
  exact: boolean;
  input: Pair[];
  roles: string[];
  channels: string[];
  approvals: string;
  approvers: string;
  selfApproval: boolean;
  expiresIn: string;
  remind: Pair[];
  window: WindowFields | undefined;
  name: string;
  reason: string;
};

export function joinWords(words: string[]): string {
  return words
    .map((word) => (/[\s"']/.test(word) ? `"${word.replace(/["\\]/g, "\\$&")}"` : word))
    .join(" ");
}

/** Quotes keep a word with spaces together. Undefined if they do not enclose a whole word. */
export function splitWords(text: string): string[] | undefined {
  const found = [...text.matchAll(/(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s"']+))(?!\S)|\S+/gs)];
  const words = found.map(
    ([, double, single, bare]) => double?.replace(/\\(["\\])/g, "$1") ?? single ?? bare,
  );
  return words.every((word) => word !== undefined) ? words : undefined;
}

export function toFields(rule: Rule = { decision: "ask", tool: SHELL_TOOL }): RuleFields {
  return {
    decision: rule.decision,
    tool: rule.tool,
    command: joinWords(rule.command ?? []),
    exact: rule.exact ?? false,
    input: Object.entries(rule.input ?? {}).map(([name, values]) => [name, values.join("\n")]),
    roles: rule.roles ?? [],
    channels: rule.channels ?? [],
    approvals: String(rule.approvals ?? ""),
    approvers: rule.approvers?.join(", ") ?? "",
    selfApproval: rule.selfApproval ?? true,
    expiresIn: rule.expiresIn ?? "",
    remind: (rule.remind ?? []).map(({ after, approvers = [] }) => [after, approvers.join(", ")]),
    window: rule.window && { ...rule.window, days: rule.window.days ?? [...DAYS] },
    name: rule.name ?? "",
    reason: rule.reason ?? "",
  };
}

const some = <T>(items: T[] | undefined): T[] | undefined => (items?.length ? items : undefined);
const filled = (pairs: Pair[]): Pair[] => pairs.filter((pair) => pair.join("").trim());
const names = (text: string): string[] | undefined => text.match(/[^\s,]+/g) ?? undefined;
const lines = (text: string): string[] => text.split("\n").filter((line) => line.trim());

/** Reads the form. An empty field is left out, and each problem's path begins with its field. */
export function ruleFrom(fields: RuleFields): z.ZodType<Rule> {
  return z.preprocess((_, context) => {
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: "custom", path: [field], message });
    const command = splitWords(fields.command);
    if (!command) refuse("command", "Put quotes around a whole word, and close them");
    const input = filled(fields.input).map(
      ([name, values]) => [name.trim(), lines(values)] as const,
    );
    if (input.some(([name, values]) => !name || values.length === 0))
      refuse("input", "Give each argument a name and a value");
    if (new Set(input.map(([name]) => name)).size < input.length)
      refuse("input", "Name each argument once, with its values on separate lines");
    const window = fields.decision === "deny" ? undefined : fields.window;
    if (window?.days.length === 0) refuse("window", "Tick at least one day");

    const rule = {
      name: fields.name.trim() || undefined,
      tool: fields.tool,
      command: some(command),
      exact: fields.exact || undefined,
      input: some(input) && Object.fromEntries(input),
      roles: some(fields.roles),
      channels: some(fields.channels),
      decision: fields.decision,
      reason: fields.reason.trim() || undefined,
      window: window && {
        ...window,
        days: window.days.length < DAYS.length ? window.days : undefined,
      },
      ...(fields.decision === "ask" && {
        approvals: fields.approvals ? Number(fields.approvals) : undefined,
        approvers: names(fields.approvers),
        selfApproval: fields.selfApproval ? undefined : false,
        expiresIn: fields.expiresIn.trim() || undefined,
        remind: some(
          filled(fields.remind).map(([after, text]) => ({ after, approvers: names(text) })),
        ),
      }),
    };
    // Drops every key that is undefined.
    return JSON.parse(JSON.stringify(rule));
  }, Rule);
}
