import { z } from "zod";
import { Channel, Role } from "../people.ts";
import { matchesTool } from "./patterns.ts";

const UNIT_SECONDS = { s: 1, m: 60, h: 3600, d: 86_400 };
const MAX_SECONDS = 365 * UNIT_SECONDS.d;

export function durationSeconds(duration: string): number {
  const parts = [...duration.matchAll(/(\d+)([smhd])/g)];
  return parts.reduce((sum, [, count, unit]) => sum + Number(count) * UNIT_SECONDS[unit as "s"], 0);
}

const DURATION_HELP = "Expected a duration such as 90s, 15m, 4h or 2d";

const Duration = z
  .string(DURATION_HELP)
  .toLowerCase()
  .overwrite((text) => text.replaceAll(" ", ""))
  .regex(/^(\d{1,9}[smhd]){1,4}$/, { error: DURATION_HELP, abort: true })
  .refine(
    (text) => durationSeconds(text) >= 1 && durationSeconds(text) <= MAX_SECONDS,
    "Expected from 1s to 365d",
  );

/** One of these words, in any letter case. */
function word<const T extends string>(options: readonly T[]): z.ZodType<T, string> {
  return z
    .string(`Expected ${options.join(", ")}`)
    .trim()
    .toLowerCase()
    .pipe(z.enum(options, `Expected ${options.join(", ")}`));
}

/** A list, which may be written as its one item. An empty one would leave its meaning to guesswork. */
function list<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  const items = z
    .array(item)
    .min(1, "Expected at least one item; leave it out to match everything")
    .max(200);
  return z.preprocess((value) => (Array.isArray(value) ? value : [value]), items);
}

const line = (max: number): z.ZodString =>
  z
    .string()
    .trim()
    .min(1)
    .max(max)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, "Expected text on one line");

/** A role, or a person by their email address. */
const Approver = z
  .string()
  .trim()
  .toLowerCase()
  .refine(
    (text) => Role.safeParse(text).success || z.email().safeParse(text).success,
    "Expected admin, approver, member or an email address",
  );

const Reminder = z.preprocess(
  (value) => (typeof value === "string" ? { after: value } : value),
  z.strictObject({ after: Duration, approvers: list(Approver).optional() }),
);

/** A word that no command could have would make a deny rule that never matches, so each such slip is refused. */
const Words = z.preprocess(
  (value, context) => {
    if (typeof value !== "string") return value;
    if (/["'|;&<>]|,(\s|$)/.test(value))
      context.addIssue({
        code: "custom",
        message: "Write the words of one command as a list, as in [kubectl, delete]",
      });
    return value.trim().split(/\s+/);
  },
  z
    .array(line(1000))
    .min(1, "Expected at least one word; leave it out to match every command")
    .max(50)
    .refine(
      ([program]) => !program?.includes(" "),
      "Put a comma between the words, as in [kubectl, delete]",
    )
    .refine(
      (words) => !words.join("").includes("*"),
      "Leave out the *: words match whole, and any further words may follow",
    )
    .refine(
      (words) => !words.some((each) => /^[|;&<>]+$/.test(each)),
      "A rule judges one simple command, so give each its own",
    ),
);

const Value = z.union(
  [line(2000), z.number(), z.boolean()],
  "Expected text, a number, true or false",
);

const ASK_ONLY = ["approvals", "approvers", "selfApproval", "expiresIn", "remind"] as const;

export const Rule = z
  .strictObject({
    name: line(100).optional(),
    tool: line(200),
    command: Words.optional(),
    /** The command has these words and no more. */
    exact: z.boolean().optional(),
    input: z.record(line(200), list(Value)).optional(),
    roles: list(word(Role.options)).optional(),
    channels: list(word(Channel.options)).optional(),
    decision: word(["allow", "ask", "deny"]),
    reason: line(500).optional(),
    approvals: z.number().int().min(1).max(20).optional(),
    approvers: list(Approver).optional(),
    selfApproval: z.boolean().optional(),
    expiresIn: Duration.optional(),
    remind: list(Reminder).optional(),
  })
  .superRefine((rule, context) => {
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: "custom", path: [field], message });
    for (const field of ASK_ONLY) {
      if (rule.decision !== "ask" && rule[field] !== undefined)
        refuse(field, "Only an ask rule takes this");
    }
    if (rule.exact && !rule.command) refuse("exact", "This needs command words");
    if (rule.decision === "allow" && rule.input?.command && matchesTool(rule, "run_command")) {
      refuse(
        "input",
        "Allow a command by its words, with command; a pattern would also match what is chained to it",
      );
    }
    const deadline = rule.expiresIn ? durationSeconds(rule.expiresIn) : Number.POSITIVE_INFINITY;
    if (rule.remind?.some(({ after }) => durationSeconds(after) >= deadline)) {
      refuse("remind", "A reminder must come before expiresIn");
    }
  });
export type Rule = z.infer<typeof Rule>;

export const PresetName = z.enum(["status"]);
export type PresetName = z.infer<typeof PresetName>;

export const MAX_RULES = 2000;

export const Policy = z.strictObject({
  presets: z.array(word(PresetName.options)).max(20).default([]),
  rules: z.array(Rule).max(MAX_RULES),
});
export type Policy = z.infer<typeof Policy>;

/** The rule's own name, or else what it says. Neither depends on its place in the list. */
export function ruleName({
  name,
  decision,
  tool,
  command,
  input = {},
  roles,
  channels,
}: Rule): string {
  const conditions = Object.entries({
    ...input,
    ...(roles && { roles }),
    ...(channels && { channels }),
  })
    .map(([key, values]) => `${key}: ${values.join(" or ")}`)
    .join("; ");
  return name ?? `${decision} ${command?.join(" ") ?? tool}${conditions && ` (${conditions})`}`;
}
