// A secret is masked in all text, so a wrong guess either leaks a key or shreds an everyday word.

import { unescape as unescapeUrl } from "node:querystring";
import { MASK } from "../../core/masking.ts";

const KEY_NAME =
  "(?:key|token|secret|pass(?:word|wd|phrase)|pwd|signature|credentials?|cookie|(?<![a-z])(?:pass|pw|pat|auth|sig))";
const KEY_OPTION = new RegExp(`^(?!--no-)--?[\\w-]*${KEY_NAME}$`, "i");
const KEY = new RegExp(
  [
    String.raw`(?<=://[^\s/:@]{0,200}:)(?!\d+[/?#])(?:[^\s/]{1,500}|[^\s@]{1,500})(?=@)`,
    String.raw`(?<=\b(?:Bearer|Basic) |--(?!no-)[\w-]{0,40}${KEY_NAME} ["']?)[^\s"']+`,
    String.raw`(?<=authorization"?[:=] ?["']?(?:[a-z-]{1,20} )?)(?![a-z-]{1,20} [^\s-])[^\s&"']+`,
    String.raw`(?<=${KEY_NAME}(?:=["']?|": ?"|: |:(?!\d)))(?!Bearer |Basic )[^\s&"']+`,
    String.raw`\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-)[\w-]{8,}`,
  ].join("|"),
  "gi",
);

/** The key of a project or a row is its name. */
const NAMING_KEY =
  /(project|issue|space|team|board|repo|partition|sort|primary|cache|routing|object)[-_]?key\W*$/i;
const WAY_TO_SIGN_IN =
  /auth\W+(none|true|false|basic|bearer|token|api-?key|oauth2?|oidc|sso|iam|browser|interactive|device|azcli|env(var)?)$/i;
const CREDENTIAL_NAME = new RegExp(
  `(${KEY_NAME}|pass|authorization|salt|(?<![a-z])pin)s?(?![a-z])`,
  "i",
);
/** As in `TOKEN_FILE`, which holds no token. */
const ABOUT_A_CREDENTIAL = /_(file|path|dir|ur[il]|endpoint|host|mode|type|method|enabled|name)$/i;
/** These name something, so that `orders_2024` is ordinary under them. */
const PLAIN_NAME =
  /(file|path|dir|host|region|name|user|database|db|org|project|bucket|namespace|model|version)$/i;
const USER_NAME = /(user(_?name)?|login|^-u)$/i;

const WORD = "(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14})";
const WORDS = new RegExp(`^${WORD}(?:[-_/]${WORD})?$`);
const NUMBER = /^v?\d{1,12}(\.\d{1,5}){0,3}(:\d+|[a-z]{0,2})$/;
const REGION = /^[a-z]{2,12}(-[a-z]{2,12}){1,2}(-\d[a-z]?|\d(-[a-z])?)$/;
const HOST = /^([a-z.+-]{1,40}@)?(localhost|([a-z\d-]{1,40}\.)+[a-z]{2,12})(:\d+)?$/;
const PLACE = /^(~?\/|\.\.?\/|[a-z][a-z\d+]*:\/\/)[\w./:~ -]*$/;

function holdsRandomRun(value: string): boolean {
  return (value.match(/[a-z\d]{12,}/gi) ?? []).some(
    (run) => run.length >= 20 || /\d|[a-z][A-Z].*[a-z][A-Z]/.test(run),
  );
}

/** A word, number, region, host, path or address, or a list of them. */
function isOrdinary(value: string): boolean {
  return value.split(/, ?/).every((item) => {
    if (WORDS.test(item)) return !/[^aeiouy_/-]{6}/i.test(item);
    if (PLACE.test(item)) return !holdsRandomRun(item);
    return [NUMBER, REGION, HOST].some((pattern) => pattern.test(item));
  });
}

/** Finds what an address or a command line itself labels as a key or a password. */
export function hideKeys(words: string[]): { shown: string[]; keys: string[] } {
  const keys: string[] = [];
  const hide = (key: string, before: string): string => {
    const label = before.slice(-40);
    // The name of a variable, for the program to expand.
    if (/^\$\{\w+\}$/.test(key)) return key;
    if (WAY_TO_SIGN_IN.test(label + key) || (NAMING_KEY.test(label) && isOrdinary(key))) return key;
    keys.push(key, unescapeUrl(key));
    return MASK;
  };
  const shown = words.map((word, index) =>
    KEY_OPTION.test(words[index - 1] ?? "") && !word.startsWith("--")
      ? hide(word, `${words[index - 1]} `)
      : word.replace(KEY, (key, at: number) => hide(key, word.slice(0, at))),
  );
  return { shown, keys };
}

function isSecretVariable(name: string, value: string): boolean {
  if (/webhook/i.test(name) && value.includes("://")) return true;
  const isCredential =
    CREDENTIAL_NAME.test(name) &&
    !ABOUT_A_CREDENTIAL.test(name) &&
    !NAMING_KEY.test(name) &&
    !WAY_TO_SIGN_IN.test(`${name}=${value}`);
  const isName = PLAIN_NAME.test(name) && /^[\w./-]*(:\d+)?$/.test(value) && !holdsRandomRun(value);
  return isCredential || !(isName || isOrdinary(value));
}

function userNamesIn(words: string[], variables: [string, string][]): string[] {
  const options = words.flatMap((word) => word.split("="));
  return [
    ...variables.flatMap(([name, value]) => (USER_NAME.test(name) ? value : [])),
    ...options.filter((_, index) => USER_NAME.test(options[index - 1] ?? "")),
    ...[...words, ...variables.flat()].flatMap((text) => /:\/\/([^\s/:@]+):/.exec(text)?.[1] ?? []),
  ];
}

/** What must be masked everywhere, of an address or a command line and its variables. */
export function keysIn(words: string[], env: Record<string, string> = {}): string[] {
  const variables = Object.entries(env);
  const userNames = userNamesIn(words, variables).filter(isOrdinary);
  return [
    ...variables.flatMap(([name, value]) => [
      ...(isSecretVariable(name, value) ? [value] : []),
      ...hideKeys([value]).keys,
    ]),
    ...hideKeys(words).keys,
  ].filter((key) => !userNames.includes(key));
}
