import { z } from "zod";
import { PART_LABELS, PARTS, type PartName } from "../guards.ts";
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
import { areOpen, describeWindows, nextOpening, Window } from "./windows.ts";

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
  /** A guarded change's calls, each of which is judged as though it were made alone. */
  parts?: Record<PartName, Subject>;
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
  /** It may start only while all of these are open. */
  windows: z.array(Window).optional(),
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
function matchesInput({ input = {} }: Rule, given: JsonObject, toAllow: boolean): boolean {
  return Object.entries(input).every(([path, patterns]) => {
    const fits = (value: Json | undefined): boolean =>
      value !== undefined &&
      typeof value !== "object" &&
      patterns.some((pattern) => matchesPattern(String(pattern), String(value)));
    const values = valuesAt(given, path.split("."));
    return toAllow ? values.every(fits) : values.some(fits);
  });
}

function isFor({ roles, channels }: Rule, { role, channel }: Requester): boolean {
  return (roles?.includes(role) ?? true) && (channels?.includes(channel) ?? true);
}

/** Everything but the command's words and the people. */
function applies(rule: Rule, subject: Subject, toAllow: boolean): boolean {
  return (
    matchesTool(rule, subject.tool) &&
    (!rule.command || subject.shell !== undefined) &&
    matchesInput(rule, subject.input, toAllow)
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
  const { parts } = subject;
  const verdict = parts
    ? judgeParts(policy, subject, parts, authors)
    : judgeAlone(policy, subject, authors);
  if (!verdict.windows) return verdict;
  return { ...verdict, explanation: `${verdict.explanation} ${describeWindows(verdict.windows)}` };
}

/** Such a call would sleep for ever. */
export function denyIfNeverOpen(verdict: Verdict, now: Date): Verdict {
  const { windows = [] } = verdict;
  if (windows.length < 2 || areOpen(windows, now) || nextOpening(windows, now)) return verdict;
  const rule = [...new Set(windows.map(({ rule }) => rule))].join("; ");
  const explanation = `The windows of the rules "${rule}" are never open together.`;
  return { decision: "deny", rule, explanation, requirements: [] };
}

function unique<T>(values: T[]): T[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}

/** One denial denies, and all that the parts ask for adds up. The whole needs no rule of its own, but obeys any. */
function judgeParts(
  policy: Policy,
  { tool, input }: Subject,
  parts: Record<PartName, Subject>,
  authors: Requester[],
): Verdict {
  const lenient: Policy = { ...policy, rules: [...policy.rules, { tool, decision: "allow" }] };
  const whole = judgeAlone(lenient, { tool, input }, authors);
  const own = PARTS.map((name) => {
    const verdict = judgeAlone(policy, parts[name], authors);
    return { ...verdict, explanation: `${PART_LABELS[name]}: ${verdict.explanation}` };
  });
  const verdicts = whole.decision === "allow" ? own : [whole, ...own];
  const denying = verdicts.find(({ decision }) => decision === "deny");
  if (denying) return denying;

  const requirements = unique(verdicts.flatMap((each) => each.requirements));
  // Or a model could have anything that a rule allows run outside its window, by calling it an undo.
  const mayOutlast = own.slice(1).some(({ decision, windows }) => decision === "allow" && windows);
  const outlasting =
    mayOutlast && !requirements.some(impliesBasic) ? [basicRequirement("window", OUTLASTS)] : [];
  requirements.push(...outlasting);
  const asks = requirements.length > 0;
  const deciding = verdicts.filter(({ decision }) => !asks || decision === "ask");
  const deadlines = verdicts.flatMap(({ expiresInSeconds }) => expiresInSeconds ?? []);
  const windows = unique([whole, ...own].flatMap(({ windows = [] }) => windows));
  return {
    decision: asks ? "ask" : "allow",
    rule: unique(deciding.flatMap(({ rule }) => rule ?? [])).join("; ") || undefined,
    explanation: [
      ...deciding.map(({ explanation }) => explanation),
      ...outlasting.map(() => OUTLASTS),
    ].join(" "),
    requirements,
    expiresInSeconds: deadlines.length > 0 ? Math.min(...deadlines) : undefined,
    ...(windows.length > 0 && { windows }),
  };
}

const OUTLASTS = "Its check or its undo may run after the window has closed.";

function judgeAlone(policy: Policy, subject: Subject, authors: Requester[]): Verdict {
  const rules = allRules(policy)
    .filter(
      (rule) => applies(rule, subject, false) && authors.some((author) => isFor(rule, author)),
    )
    .map((rule) => ({ rule, key: ruleName(rule) + JSON.stringify(rule) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ rule }) => rule);
  const commands = distinct(subject.shell?.commands ?? []);
  const possible = [...commands, ...distinct(subject.shell?.suspected ?? [])];
  // A command that cannot be read must not be a way round a rule that needs more people, so ask rules guess.
  const caught = (decision: Rule["decision"]): Rule[] =>
    rules.filter(
      (rule) =>
        rule.decision === decision &&
        (decision !== "allow" || rule.window) &&
        (!rule.command || possible.some((each) => catches(rule, each, decision !== "deny"))),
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
  // A window restricts, so even an allow rule's holds for all that the rule might catch.
  const windows = [...asking, ...caught("allow")].flatMap((rule) =>
    rule.window ? { rule: ruleName(rule), ...rule.window } : [],
  );
  const timing = windows.length > 0 && { windows };
  const allowing = rules.filter(
    (rule) => rule.decision === "allow" && !subject.needsPerson && applies(rule, subject, true),
  );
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
      ...timing,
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
    ...timing,
  };
}

function distinct(commands: Words[]): Command[] {
  return unique(commands).map(toCommand);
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
