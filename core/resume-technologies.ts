import { ORDINARY, TECHNOLOGIES } from "./resume-words.ts";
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

/** A spelling with a capital is also an everyday word, so only its capital makes it a technology. */
const KNOWN = TECHNOLOGIES.map((spellings) => ({
  claims: spellings.map((each) => whole(each, /\p{Lu}/u.test(each) ? "gu" : "giu")),
  spellings,
}));

/** As in "Go beyond" and "React to": a verb that opens its sentence. */
const AS_VERB = /^(-to|-live| (to|beyond|through|from|into|the|an?))\b/;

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
  if (isTitle(line)) return line.replace(line.includes(",") ? /^[^(|]*/ : /.*/, lower);
  return line
    .replace(/^[^\p{L}]{0,12}(\*\*|__)[^*_]{1,80}(\*\*|__)/u, (label) => `${lower(label)}:`)
    .replace(/^[^:,.]{1,30}:/, lower);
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
    const uses = claims
      .flatMap((claim) => [...draft.matchAll(claim)])
      .filter(({ 0: word, index }) => {
        const opens = SENTENCE_START.test(
          draft.slice(Math.max(0, index - REACH), index).replace(/^[\s\S]*\n/, ""),
        );
        const after = draft.slice(index + word.length, index + word.length + REACH);
        return !(opens && spellings.includes(word) && AS_VERB.test(after));
      });
    if (uses[0] && !spellings.some((each) => isNamedIn(source, each))) found.push(uses[0][0]);
    for (const claim of claims) rest = rest.replace(claim, "i");
  }

  const askedFor = namesAskedFor(jobDescription);
  const words = rest.match(WORD) ?? [];
  const allWords = new Set([...words, ...(jobDescription.match(WORD) ?? [])]);
  const named = new Set(properNames(rest));
  const inCode = new Set(rest.match(/(?<=`)[\p{L}\d]+(?=`)/gu));
  const others = words.filter((word) => {
    if (isOrdinary(word) || sourceWords.has(stem(word)) || /^[iv]\d+$/.test(word)) return false;
    if (NAME_SHAPE.test(word) || inCode.has(word)) return true;
    if (EVERYDAY_ENDING.test(word)) return false;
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
    String.raw`(?<=[\x60@/(]|[,:] )${name}(?![\p{L}])|(?<![\p{L}\d])${name}(?=[\x60,/@]|\.\p{L}| v?\d)`,
    "iu",
  );
  return whole(spelling, "u").test(source) || asPackage.test(source);
}
