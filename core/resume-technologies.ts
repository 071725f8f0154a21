import { IMPLIED_BY, ORDINARY, TECHNOLOGIES } from "./resume-words.ts";
import { escapeRegExp } from "./text.ts";

/** It takes in what belongs to names such as C++, C# and Node.js. */
const WORD = /(?<![\p{L}\d])\p{L}[\p{L}\d]*(?:\+\+|#|\.(?:js|io|net)\b)?/giu;

/** A capital inside it, a digit or a sign: no everyday word looks like this. */
const NAME_SHAPE = /^.+[\p{Lu}\d+#.]/u;

const EVERYDAY_ENDING = /...(ment|ing|[st]ion|ity|ness|[ae]nce|ship|ed|ive|able|ful|ly)s?$/;

/** What stands before a word that is capitalised whatever it means. */
const SENTENCE_START = /(^[^\p{L}]*|[.!?:;|·•–—][^\p{L}\d]*|\s-\s+|["“(])$/u;
const LIST_GOES_ON = /^[*_`]*\s*([,/|·•)]|$)/;
/** So much before and after a word decides its place in the sentence. */
const REACH = 24;

function whole(spelling: string, flags: string): RegExp {
  const name = escapeRegExp(spelling);
  return new RegExp(String.raw`(?<![\p{L}\d]|\p{L}\.)${name}s?(?![\p{L}+#])`, flags);
}

/** In lower case, an everyday word is a technology only where one would stand: "in rust with react". */
const BEFORE_TOOL = String.raw`(?:\b(?:in|with|using|use[ds]?|on|via|through|and|or)|,) `;
const AFTER_TOOL = String.raw`[,.;)]|[ \t]{0,8}$| (?:and|or|with|for|on|in)\b`;

/** A spelling with a capital is also an everyday word, so its capital or its place must tell. */
function patternsFor(spelling: string): RegExp[] {
  if (!/\p{Lu}/u.test(spelling)) return [whole(spelling, "giu")];
  const lower = escapeRegExp(spelling.toLowerCase());
  return [
    whole(spelling, "gu"),
    new RegExp(`${lower}(?<=${BEFORE_TOOL}${lower})(?=${AFTER_TOOL})`, "gm"),
  ];
}

const KNOWN = TECHNOLOGIES.map((spellings) => ({
  claims: spellings.flatMap(patternsFor),
  spellings,
}));

/** As in "Go beyond" and "React to": a verb that opens its sentence. */
const AS_VERB = /^\p{L}+(-to|-live| (to|beyond|through|from|into|the|an?))\b/u;
/** As in "Swift recovery", unlike "Swift app" and "Temporal runs it". */
const AS_MODIFIER =
  /^(express|swift|temporal|spark) (?!(and|or|with|for|on|in|as|is|was|api|app|application|(back|front)-?end|cli|client|cloud|cluster|code|codebase|framework|job|library|middleware|module|package|pipeline|route|router|sdk|server|service|worker|workflow|handle|orchestrate|power|run|serve)s?\b)\p{L}/iu;

/** Where `text` uses a known technology's spelling as its name, and not as the everyday word. */
function usesIn(text: string, claims: RegExp[]): string[] {
  return claims.flatMap((claim) =>
    [...text.matchAll(claim)].flatMap(({ 0: word, index }) => {
      const before = text.slice(Math.max(0, index - REACH), index).replace(/^[\s\S]*\n/, "");
      const onward = text.slice(index, index + word.length + REACH);
      const mayBeProse = !claim.ignoreCase && SENTENCE_START.test(before);
      return mayBeProse && (AS_VERB.test(onward) || AS_MODIFIER.test(onward)) ? [] : word;
    }),
  );
}

function stem(word: string): string {
  return word.toLowerCase().replace(/(?<=..)s$/, "");
}

function isOrdinary(word: string): boolean {
  return ORDINARY.has(word.toLowerCase()) || ORDINARY.has(stem(word));
}

/** A heading, or a line by itself with hardly a word in lower case. */
function isTitle(line: string): boolean {
  return /^\s*#/.test(line) || !/^\s*[-*+•] |(?<![\p{L}\d'’-])\p{Ll}\p{L}{3}|[,:|·•]/u.test(line);
}

/** Lowers a title's or a label's capitals, which say nothing of its words. A list after it keeps its own. */
function withoutTitles(line: string): string {
  const lower = (text: string): string => text.toLowerCase();
  if (isTitle(line)) {
    const titled = line.replace(/^[^(|]*/, lower);
    // Without commas, only a word that stands alone is an item: "(Elm)", but "(Billing Gateway)".
    if (line.includes(",")) return titled;
    return titled.replace(/[^()|/·•]+/g, (item) =>
      /\p{L} +\p{L}/u.test(item) ? lower(item) : item,
    );
  }
  return line
    .replace(/^[^\p{L}]{0,12}(\*\*|__)[^*_]{1,80}(\*\*|__)/u, (label) => `${lower(label)}:`)
    .replace(/^[^:,.]{1,30}:/, lower);
}

/** A word in bold that is no label, but starts its sentence: "**Elm** draws it". */
const BOLD_SUBJECT = /(?<=^[^\p{L}\n]{0,12}(?:\*\*|__))\p{Lu}\p{L}+(?=(?:\*\*|__) \p{Ll})/gmu;

/** Capitals that even an everyday ending does not explain: within a sentence, or in a stack's list. */
function certainNames(text: string): string[] {
  const inSentences = text
    .split("\n")
    .map((line) => (isTitle(line) ? "" : line))
    .flatMap((line) => line.match(/(?<=(?<!\p{L})\p{Ll}{1,20} [*_]{0,2})\p{Lu}\p{L}+/gu) ?? []);
  const stacks = text.match(/(?<=\b(?:stack|technologies|languages)[*_]{0,2}:).*/gi) ?? [];
  const items = stacks.flatMap((list) => list.split(/[,|·]/));
  return [
    ...inSentences,
    ...items.flatMap((item) => /^\P{L}*(\p{Lu}\p{L}+)\P{L}*$/u.exec(item)?.[1] ?? []),
  ];
}

/** Words that are capitalised where only a name would be. */
function properNames(text: string): string[] {
  return text
    .split("\n")
    .map(withoutTitles)
    .flatMap((line) =>
      [...line.matchAll(WORD)].flatMap(({ 0: word, index }) => {
        if (!/^\p{Lu}/u.test(word)) return [];
        const before = line.slice(Math.max(0, index - REACH), index);
        const after = line.slice(index + word.length, index + word.length + REACH);
        const isListed = /[:|·•(][^\p{L}]*$/u.test(before) && LIST_GOES_ON.test(after);
        return isListed || !SENTENCE_START.test(before) ? word : [];
      }),
    );
}

/** What the job description names, also where a name has a bullet point to itself. */
function namesAskedFor(jobDescription: string): Set<string> {
  const bullets = jobDescription.match(/(?<=^[ \t]{0,8}[-*•] )\p{Lu}\p{L}+(?=[ \t]*$)/gmu) ?? [];
  return new Set([...properNames(jobDescription), ...bullets]);
}

/** The technologies and other names in `draft` that are not in `source`, as the draft spells them. */
export function unfoundedNames(draft: string, source: string, jobDescription: string): string[] {
  const sourceWords = new Set(
    [...(source.match(WORD) ?? []), ...(source.match(/\p{L}+/gu) ?? [])].map(stem),
  );
  const found: string[] = [];
  // What is left once the known ones, each judged by all its spellings, are replaced by a plain word.
  let rest = draft;
  for (const { claims, spellings } of KNOWN) {
    const [use] = usesIn(draft, claims);
    const grounds = [...spellings, ...(IMPLIED_BY[spellings[0] ?? ""] ?? [])];
    if (use && !grounds.some((each) => isNamedIn(source, each))) found.push(use);
    for (const claim of claims) rest = rest.replace(claim, "i");
  }

  const askedFor = namesAskedFor(jobDescription);
  const words = rest.match(WORD) ?? [];
  const jobWords = new Set(jobDescription.match(WORD));
  const allWords = new Set([...words, ...jobWords]);
  const askedForInLowerCase = new Set([...askedFor].map((name) => name.toLowerCase()));
  const asTools = new Set(rest.match(new RegExp(String.raw`(?<=${BEFORE_TOOL})\p{Ll}+`, "gu")));
  const named = new Set([...properNames(rest), ...(rest.match(BOLD_SUBJECT) ?? [])]);
  const certain = new Set(certainNames(rest));
  const inCode = new Set(rest.match(/(?<=`)[\p{L}\d]+(?=`)/gu));
  const others = words.filter((word) => {
    if (isOrdinary(word) || sourceWords.has(stem(word)) || /^[iv]\d+$/.test(word)) return false;
    if (NAME_SHAPE.test(word) || inCode.has(word) || certain.has(word)) return true;
    if (EVERYDAY_ENDING.test(word)) return false;
    if (asTools.has(word)) return askedForInLowerCase.has(word) && !jobWords.has(word);
    return named.has(word) || (askedFor.has(word) && !allWords.has(word.toLowerCase()));
  });
  return [...found, ...others];
}

/** "Requests go to a queue" is no ground for Go, but `go.mod`, `react` and "react, redux" are for theirs. */
function isNamedIn(source: string, spelling: string): boolean {
  const name = escapeRegExp(spelling);
  if (!/\p{Lu}/u.test(spelling))
    return new RegExp(String.raw`(?<![\p{L}\d])${name}s?(?![\p{L}+#])`, "iu").test(source);
  const asPackage = new RegExp(
    String.raw`(?<=[\x60@])${name}(?!\p{L})|(?<=[(/]|: )${name}(?=${AFTER_TOOL})|(?<![\p{L}\d])${name}(?=[\x60@]|\.\p{L}| v?\d|, [\w.-]{1,30}(?:[,.)]|$))`,
    "imu",
  );
  return usesIn(source, patternsFor(spelling)).length > 0 || asPackage.test(source);
}
