import { z } from "zod";
import { Channel, Role } from "../people.ts";
import { matchesTool } from "./patterns.ts";
import { DAYS, type Day } from "./windows.ts";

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

const DAY_NAMES = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const DAYS_HELP = "Expected days such as [mon, wed], or a range such as mon-fri";

/** A day's name, cut as short as three letters, or a range of them. */
function daysIn(text: string): Day[] {
  const ends = text
    .toLowerCase()
    .split(/[-–]/)
    .map((end) => end.trim());
  const [first = -1, last = first] = ends.map((end) =>
    DAY_NAMES.findIndex((name) => end.length >= 3 && name.startsWith(end)),
  );
  if (first < 0 || last < 0 || ends.length > 2) return [];
  return DAYS.filter((_, day) => (day - first + 7) % 7 <= (last - first + 7) % 7);
}

const Days = list(z.string(DAYS_HELP))
  .transform((texts) => texts.flatMap((text) => text.split(",")).map(daysIn))
  .refine((ranges) => ranges.every(({ length }) => length > 0), DAYS_HELP)
  .transform((ranges) => DAYS.filter((day) => ranges.flat().includes(day)));

const TIME_HELP = "Expected a time on the 24-hour clock, such as 22:00";

const Time = z
  .string(TIME_HELP)
  .trim()
  .regex(/^(([01]?\d|2[0-3]):[0-5]\d|24:00)$/, TIME_HELP)
  .overwrite((text) => text.padStart(5, "0"));

/** Intl takes abbreviations too, but its BST is in Bangladesh. */
function isTimeZone(name: string): boolean {
  try {
    new Intl.DateTimeFormat("en", { timeZone: name });
    return /\/|^utc$/i.test(name);
  } catch {
    return false;
  }
}

export const RuleWindow = z
  .strictObject(
    {
      days: Days.optional(),
      from: Time.refine((time) => time !== "24:00", "Write 00:00 for the start of a day"),
      to: Time.overwrite((time) => (time === "00:00" ? "24:00" : time)),
      timeZone: z
        .string()
        .trim()
        .max(100)
        .refine(isTimeZone, {
          error: ({ input }) =>
            `"${input}" is not a time zone. Expected UTC or a name such as Europe/Berlin`,
        }),
    },
    {
      error: ({ code }) =>
        code === "invalid_type" ? "Expected from, to, timeZone and perhaps days" : undefined,
    },
  )
  .refine(({ from, to }) => from !== to, {
    path: ["to"],
    message: "This is the same as from. For a whole day, write from 00:00 to 24:00",
  });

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
    window: RuleWindow.optional(),
  })
  .superRefine((rule, context) => {
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: "custom", path: [field], message });
    for (const field of ASK_ONLY) {
      if (rule.decision !== "ask" && rule[field] !== undefined)
        refuse(field, "Only an ask rule takes this");
    }
    if (rule.decision === "deny" && rule.window)
      refuse("window", "Only an allow or ask rule takes this. It says when a call may start");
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
