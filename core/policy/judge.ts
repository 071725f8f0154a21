import { z } from "zod";
import { isJsonObject, type Json, type JsonObject } from "../json.ts";
import type { Channel, Role } from "../people.ts";
import { excerpt, revealed } from "../text.ts";
import {
  type Command,
  catches,
  type ShellLine,
  toCommand,
  vouchesFor,
  type Words,
} from "./commands.ts";
import { matchesPattern, matchesTool } from "./patterns.ts";
import { allRules } from "./presets.ts";
import { basicRequirement, impliesBasic, Requirement, requirementOf } from "./requirements.ts";
import { durationSeconds, type Policy, type Rule, ruleName } from "./rules.ts";

/** An action as policy sees it. */
export type Subject = {
  tool: string;
  /** The arguments, with the tool's defaults filled in. */
  input: JsonObject;
  /** Argument values that an allow rule covers only if it names them, such as `access: network`. */
  elevated?: string[];
  shell?: ShellLine;
  /** If it asks, an admin must be among those who approve. */
  needsAdmin?: boolean;
  /** No allow rule covers it. */
  needsPerson?: boolean;
  /** Running it again would do no harm, so an interruption is a plain failure. */
  repeatable?: boolean;
  /** One of Rove's own tools that changes nothing. Only a deny rule can stop it. */
  readOnly?: boolean;
};

export type Requester = { role: Role; channel: Channel };

export const Verdict = z.object({
  decision: z.enum(["allow", "ask", "deny"]),
  /** The names of the rules that decided, with "; " between them. Absent if no rule matched. */
  rule: z.string().optional(),
  explanation: z.string(),
  /** Empty unless the decision is `ask`. */
  requirements: z.array(Requirement),
  /** The shortest deadline among the rules that set one. */
  expiresInSeconds: z.number().optional(),
});
export type Verdict = z.infer<typeof Verdict>;

/** The values at a dotted path, looking into every item of a list. A missing one is undefined. */
function valuesAt(value: Json | undefined, path: string[]): (Json | undefined)[] {
  if (Array.isArray(value))
    return value.length > 0 ? value.flatMap((item) => valuesAt(item, path)) : [undefined];
  const [key, ...rest] = path;
  if (key === undefined) return [value];
  return valuesAt(isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined, rest);
}

/** To allow, every item of a list must match. To ask or deny, one is enough. */
function matchesInput({ input = {}, decision }: Rule, given: JsonObject): boolean {
  return Object.entries(input).every(([path, patterns]) => {
    const fits = (value: Json | undefined): boolean =>
      value !== undefined &&
      typeof value !== "object" &&
      patterns.some((pattern) => matchesPattern(String(pattern), String(value)));
    const values = valuesAt(given, path.split("."));
    return decision === "allow" ? values.every(fits) : values.some(fits);
  });
}

function isFor({ roles, channels }: Rule, { role, channel }: Requester): boolean {
  return (roles?.includes(role) ?? true) && (channels?.includes(channel) ?? true);
}

/** Everything but the command's words and the people. */
function applies(rule: Rule, subject: Subject): boolean {
  return (
    matchesTool(rule, subject.tool) &&
    (!rule.command || subject.shell !== undefined) &&
    matchesInput(rule, subject.input)
  );
}

function show(words: Words): string {
  return excerpt(revealed(words.map((word) => word ?? "…").join(" ")), 60);
}

/** Finds the rules that vouch for each part of an action, or says what is left over. */
function cover(
  { shell, needsPerson }: Subject,
  commands: Command[],
  rules: Rule[],
): Rule[] | string {
  const byProgram = Map.groupBy(rules, ({ command }) => command?.[0]);
  const general = byProgram.get(undefined) ?? [];
  const asksForAll = general.find(({ decision }) => decision === "ask");
  if (asksForAll) return [asksForAll];
  if (needsPerson) return "This always needs an approval.";
  if (!shell) return general.length > 0 ? general.slice(0, 1) : "No rule covers this call.";
  if (shell.doubt) return `The command ${shell.doubt}.`;
  const used = new Set<Rule>();
  for (const command of commands) {
    const { words, launches } = command;
    const rule =
      byProgram.get(words[0] ?? "")?.find((each) => vouchesFor(each, command)) ??
      (launches ? undefined : general[0]);
    if (!rule)
      return launches
        ? `"${show(words)}" can run other commands.`
        : `No rule covers "${show(words)}".`;
    used.add(rule);
  }
  if (!shell.redirects) return [...used];
  return general.length > 0
    ? [...used, ...general.slice(0, 1)]
    : "The command redirects to or from a file.";
}

function names(rules: Rule[]): string {
  return [...new Set(rules.map(ruleName))].join("; ");
}

function quote(verb: string, rules: Rule[]): string {
  const reasons = rules.flatMap(({ reason }) => reason ?? []).join(" ");
  return `${verb} by the rule "${names(rules)}"${reasons ? `: ${reasons}` : "."}`;
}

/**
 * Deny outranks ask, and ask outranks allow, whatever the rules' order. What no rule covers asks.
 * `authors` are the requester and any editors: a rule for one of them restricts, and only a rule for all permits.
 */
export function judge(
  policy: Policy,
  subject: Subject,
  ...authors: [Requester, ...Requester[]]
): Verdict {
  const rules = allRules(policy)
    .filter((rule) => applies(rule, subject) && authors.some((author) => isFor(rule, author)))
    .map((rule) => ({ rule, key: ruleName(rule) + JSON.stringify(rule) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ rule }) => rule);
  const commands = distinct(subject.shell?.commands ?? []);
  const possible = [...commands, ...distinct(subject.shell?.suspected ?? [])];
  // A command that cannot be read must not be a way round a rule that needs more people, so ask rules guess.
  const caught = (decision: "ask" | "deny"): Rule[] =>
    rules.filter(
      (rule) =>
        rule.decision === decision &&
        (!rule.command || possible.some((each) => catches(rule, each, decision === "ask"))),
    );

  const denying = caught("deny");
  if (denying.length > 0)
    return {
      decision: "deny",
      rule: names(denying),
      explanation: quote("Denied", denying),
      requirements: [],
    };
  if (subject.readOnly)
    return {
      decision: "allow",
      rule: "read-only",
      explanation: "Rove's own read-only tools need no approval.",
      requirements: [],
    };

  const asking = caught("ask");
  const allowing = subject.needsPerson ? [] : rules.filter(({ decision }) => decision === "allow");
  const permitting = [...allowing, ...asking].filter(
    (rule) =>
      authors.every((author) => isFor(rule, author)) &&
      (subject.elevated ?? []).every((name) => rule.input?.[name]),
  );
  const covering = cover(subject, commands, permitting);
  if (asking.length === 0 && typeof covering !== "string") {
    return {
      decision: "allow",
      rule: names(covering),
      explanation: quote("Allowed", covering),
      requirements: [],
    };
  }

  const asked = asking.map(requirementOf);
  // A rule may hand a command to people who could not otherwise decide, but nothing beyond that command.
  const gap = typeof covering === "string" && !asked.some(impliesBasic) ? covering : undefined;
  const deadlines = asking.flatMap(({ expiresIn }) =>
    expiresIn ? durationSeconds(expiresIn) : [],
  );
  return {
    decision: "ask",
    rule: names(asking) || undefined,
    explanation: asking.length > 0 || !gap ? quote("Approval is required", asking) : gap,
    requirements: [...asked, ...ownRequirements(subject, gap)],
    expiresInSeconds: deadlines.length > 0 ? Math.min(...deadlines) : undefined,
  };
}

function distinct(commands: Words[]): Command[] {
  return [...new Map(commands.map((words) => [JSON.stringify(words), words])).values()].map(
    toCommand,
  );
}

/** What Rove itself requires of an action that asks. `gap` says what the rules leave uncovered. */
export function ownRequirements(
  { needsAdmin, shell }: Subject,
  gap: string | undefined,
  name = "default",
): Requirement[] {
  if (needsAdmin) {
    const basic = shell
      ? basicRequirement("unsandboxed", "Only an admin can let an action leave the sandbox.")
      : basicRequirement("admin", "Only an admin can allow this.");
    return [{ ...basic, approvers: ["admin"] }];
  }
  return gap ? [basicRequirement(name, gap)] : [];
}
