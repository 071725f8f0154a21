import type { ToolSpec } from "../calls.ts";
import { isJsonObject } from "../json.ts";
import type { Person } from "../people.ts";
import { launches } from "./commands.ts";
import { matchesPattern, matchesTool } from "./patterns.ts";
import { escalate, isNamedBy, requirementOf } from "./requirements.ts";
import { type Policy, type Rule, ruleName } from "./rules.ts";

export type Surroundings = { tools: ToolSpec[]; people: Person[]; approvalSeconds: number };

/** Whether the tool takes this argument and, if it takes only certain values, one of these. */
function takes(
  { inputSchema: { properties } }: ToolSpec,
  path: string,
  patterns: unknown[],
): boolean {
  const schema = isJsonObject(properties) ? properties[path.split(".")[0] ?? ""] : {};
  const values = isJsonObject(schema) ? schema.enum : [];
  return (
    !Array.isArray(values) ||
    values.some((value) =>
      patterns.some((pattern) => matchesPattern(String(pattern), String(value))),
    )
  );
}

function* warningsOn(
  rule: Rule,
  { tools, people, approvalSeconds }: Surroundings,
): Generator<string> {
  const matched = tools.filter(({ name }) => matchesTool(rule, name));
  if (matched.length === 0)
    yield `matches none of the tools (${[...new Set(tools.map(({ name }) => name.replace(/\/.*/s, "/*")))].join(", ")})`;
  for (const [path, patterns] of Object.entries(matched.length > 0 ? (rule.input ?? {}) : {})) {
    if (!matched.some((tool) => takes(tool, path, patterns)))
      yield `never matches, because no call of its tool has that value for ${path}`;
  }
  if (
    rule.decision === "allow" &&
    rule.command &&
    launches(rule.command) &&
    !(rule.exact && rule.command.length > 1)
  ) {
    yield `names ${rule.command[0]}, which can run other commands, so it allows only a command that it spells out in full`;
  }
  if (rule.decision !== "ask") return;
  const requirement = escalate(requirementOf(rule), Number.POSITIVE_INFINITY);
  for (const name of requirement.approvers) {
    if (name.includes("@") && !people.some(({ email }) => email === name))
      yield `names ${name}, who has no active account`;
  }
  const eligible = people.filter((person) => isNamedBy(requirement, person)).length;
  if (eligible < requirement.approvals)
    yield `needs more approvals (${requirement.approvals}) than there are people to give them (${eligible})`;
  if (
    !rule.expiresIn &&
    requirement.reminders.some(({ afterSeconds }) => afterSeconds >= approvalSeconds)
  ) {
    yield "has a reminder that comes after the default deadline; set expiresIn";
  }
}

/** Rules that are valid, but probably do not do what their author meant. */
export function findWarnings({ rules }: Policy, surroundings: Surroundings): string[] {
  return rules.flatMap((rule) =>
    [...warningsOn(rule, surroundings)].map(
      (warning) => `The rule "${ruleName(rule)}" ${warning}.`,
    ),
  );
}
