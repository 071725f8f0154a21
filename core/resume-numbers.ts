/** A number as it was written, and what it claims, however it is spelled. */
export type Quantity = { written: string; value: string; unit: string };

const ONES =
  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(
    " ",
  );
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const SCALES: Record<string, number> = {
  ...{ dozen: 12, hundred: 100, thousand: 1e3, million: 1e6, billion: 1e9, trillion: 1e12 },
  ...{ k: 1e3, m: 1e6, mn: 1e6, b: 1e9, bn: 1e9 },
};
const SCALE = "dozen|hundred|thousand|million|billion|trillion";

const WORD = [...TENS, ...ONES.toReversed(), SCALE].join("|");
const IN_WORDS = `(?:(?:${TENS.join("|")})[ -](?:${ONES.slice(1, 10).join("|")})|${WORD})(?:[ -](?:${SCALE})){0,2}`;
const IN_DIGITS = String.raw`v?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)*(?:[ -](?:${SCALE})\b|(?:k|mn?|bn?)\b)?`;
/** Each unit, and the ways to write it after a number. */
const UNITS: Record<string, string> = {
  "%": "%|per ?cent",
  // "Retries 3 times" only counts.
  "×": String.raw`×|x|fold|(?<=\bby \S{1,20} )times|times(?= (?:as|the|more|less|(?!after|over|under|per|whenever)\w+er)\b)`,
  ...{ $: "dollars?|usd", "€": "€|euros?|eur", "£": "pounds?|gbp" },
  ...{ KB: "ki?b|kilobytes?", MB: "mi?b|megabytes?", GB: "gi?b|gigabytes?" },
  ...{ TB: "ti?b|terabytes?", PB: "pi?b|petabytes?" },
  ...{ ms: "ms|milliseconds?", s: "s|secs?|seconds?", min: "mins?|minutes?", h: "h|hrs?|hours?" },
  ...{ days: "days?", weeks: "weeks?", months: "months?", years: "years?" },
  users: String.raw`(?:\p{L}+ )?(?:users|customers)`,
  staff: String.raw`(?:\p{L}+ )?(?:engineers|developers|contributors|people|teams)`,
};
const UNIT = Object.values(UNITS).map((spellings, index) => `(?<unit${index}>${spellings})`);
/** Digits inside a name, as in S3 or k8s, belong to the name. */
const QUANTITY = new RegExp(
  String.raw`(?:(?<currency>[$€£])|(?<![\p{L}\d]|\d\.))(?:(?<digits>${IN_DIGITS})|(?<words>${IN_WORDS})(?=fold|\b))\+?(?:[ -]?(?:${UNIT.join("|")})(?!(?<=\p{L})\p{L}))?`,
  "giu",
);

const MONTH =
  "Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?";
/** A date or a time of day is one claim, whose parts count nothing. */
const MOMENT = new RegExp(
  String.raw`\b(?:\d{4}[-/]\d\d[-/]\d\d(?:T[\d:]+)?|\d\d?/\d\d?/\d{4}|\d\d?(?::\d\d){1,2}|(?:${MONTH}) \d\d?|\d\d? (?:${MONTH})\b)(?!\d)`,
  "g",
);

/** Words that claim a number without naming it. */
const IMPLIED: [RegExp, Omit<Quantity, "written">][] = [
  [/\b(doubl(ed|es|ing)|twice(?= as| the))\b/gi, { value: "2", unit: "×" }],
  [/\btripl(ed|es|ing)\b/gi, { value: "3", unit: "×" }],
  [/\bquadrupl(ed|es|ing)\b/gi, { value: "4", unit: "×" }],
  [/\borders? of magnitude\b/gi, { value: "10", unit: "×" }],
  [/\b(halv(ed|ing)|(by|in) half|half the)\b/gi, { value: "50", unit: "%" }],
  [/\b(by )?(a|one)[ -]third\b(?![ -]party)/gi, { value: "33", unit: "%" }],
  [/\bby a quarter\b/gi, { value: "25", unit: "%" }],
  ...SCALE.split("|").map((scale): [RegExp, Omit<Quantity, "written">] => [
    new RegExp(`\\b${scale}s\\b`, "gi"),
    { value: `${scale}s`, unit: "" },
  ]),
];

/** Terms of the trade, which count nothing. */
const IDIOM =
  /\b((zero|two|three)-(way|factor|phase|trust|copy|knowledge|shot|dimensional)|24[/x×]7(\/365)?)\b/gi;

function fromWords(words: string, start = 0): number {
  return words
    .toLowerCase()
    .split(/[ -]/)
    .filter(Boolean)
    .reduce((sum, word) => {
      if (ONES.includes(word)) return sum + ONES.indexOf(word);
      if (TENS.includes(word)) return sum + 20 + 10 * TENS.indexOf(word);
      return (sum || 1) * (SCALES[word] ?? 1);
    }, start);
}

function fromDigits(digits: string): string {
  const [, number = "", scale = ""] = /^v?([\d.]+)(.*)$/i.exec(digits.replaceAll(",", "")) ?? [];
  // As it stands, since version 3.10 is not version 3.1.
  if (!scale) return number;
  return String(Math.round(fromWords(scale, Number.parseFloat(number))));
}

export function quantitiesIn(text: string): Quantity[] {
  const plain = text.replace(IDIOM, " ").replace(MOMENT, "…");
  const moments = (text.match(MOMENT) ?? []).map((written) => ({
    written,
    value: written,
    unit: "",
  }));
  const named = [...plain.matchAll(QUANTITY)].map(({ 0: written, groups = {} }): Quantity => {
    const { digits, words = "", currency } = groups;
    const value = digits ? fromDigits(digits) : String(fromWords(words));
    const unit = currency ?? Object.keys(UNITS).find((_, index) => groups[`unit${index}`]) ?? "";
    return { written, value, unit };
  });
  const implied = IMPLIED.flatMap(([pattern, claim]) =>
    [...plain.matchAll(pattern)].map(([written]) => ({ written, ...claim })),
  );
  // A bare "one" is nearly always a pronoun, or stands for "a".
  return [...named, ...implied, ...moments].filter(({ written }) => !/^one$/i.test(written));
}

/** 40 files are no ground for 40%, but version 3.11.2 is for 3.11 and for 3, and a date for its year. */
export function claimsIn(source: string): Set<string> {
  return new Set(
    quantitiesIn(source).flatMap(({ value, unit }) => {
      if (unit) return [value + unit, value];
      if (value.match(MOMENT)) return [value, ...(value.match(/\d{4}/) ?? [])];
      const parts = value.split(".");
      return [value, ...[1, 2, 3].map((count) => parts.slice(0, count).join("."))];
    }),
  );
}
