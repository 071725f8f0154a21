import {
  type Document,
  type ErrorCode,
  isMap,
  isNode,
  isPair,
  isScalar,
  LineCounter,
  parseDocument,
  type Scalar,
  stringify,
  visit,
} from "yaml";
import type { z } from "zod";
import type { PolicyDraft } from "../core/api/policy.ts";
import { describeIssues, Refusal } from "../core/errors.ts";
import { Policy, Rule, RuleWindow } from "../core/policy/rules.ts";
import { excerpt } from "../core/text.ts";
import type { PolicySource } from "../db/policy.ts";

/** Puts a message after the number of the line that holds this offset. */
type At = (offset: number, message: string) => string;

/** In place of the parser's own words, where those speak to programmers. */
const SYNTAX_HELP: Partial<Record<ErrorCode, string>> = {
  BAD_ALIAS: "Put a value that starts with * or & in quotes",
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put a value that holds ": " in quotes',
  DUPLICATE_KEY: 'This key is given twice. A new rule starts with "- "',
  MULTIPLE_DOCS: "A second document starts here. Put every rule in one list",
  TAB_AS_INDENT: "Indent with spaces, not tabs",
};

export function toYaml({ presets, rules }: Policy): string {
  const document = parseDocument(
    stringify(
      { ...(presets.length > 0 && { presets }), rules },
      { aliasDuplicateObjects: false, lineWidth: 0 },
    ),
  );
  visit(document, {
    Seq(_key, node) {
      node.flow = node.items.every(isScalar);
    },
    Scalar(_key, node) {
      if (
        typeof node.value === "string" &&
        (node.value === "<<" || whyMispasted(node.value) || whyUnclear(node, "input"))
      )
        node.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString({ flowCollectionPadding: false, lineWidth: 0 });
}

/** Checks a policy given in either form, and gives it in both. */
export function readDraft({ yaml, ...fields }: PolicyDraft): PolicySource {
  if (yaml !== undefined) {
    if (fields.rules ?? fields.presets)
      throw new Refusal(400, "yaml: Send either yaml or rules, not both.");
    return { policy: fromYaml(yaml), yaml };
  }
  const { data: policy, error } = Policy.safeParse(fields);
  if (error) throw new Refusal(400, excerpt(describeIssues(error), 1000));
  return { policy, yaml: toYaml(policy) };
}

function fromYaml(text: string): Policy {
  const lines = new LineCounter();
  const source = text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const options = { lineCounter: lines, prettyErrors: false, merge: true };
  const document = parseDocument(source, options);
  const at: At = (offset, message) =>
    excerpt(`line ${lines.linePos(offset).line}: ${message}`, 300);

  const stray = source.search(/(?![\n\t])[\p{Cc}\p{Cs}]/u);
  if (stray >= 0)
    throw new Refusal(400, at(stray, "This holds a control character. Save it as UTF-8 text"));
  const [syntax] = [...document.errors, ...document.warnings].sort((a, b) => a.pos[0] - b.pos[0]);
  if (syntax) {
    const line = source.split("\n")[lines.linePos(syntax.pos[0]).line - 1] ?? "";
    const help = whyMispasted(line) ?? SYNTAX_HELP[syntax.code] ?? syntax.message;
    throw new Refusal(400, at(syntax.pos[0], help));
  }
  // An empty file is more likely a mistake than a wish to drop every rule.
  if (document.contents === null)
    throw new Refusal(400, at(0, "The file is empty. For no rules, write rules: []"));
  if (!isMap(document.contents)) {
    const help = 'Expected "rules:" on a line of its own, and under it the list of rules';
    throw new Refusal(400, at(document.contents.range[0], help));
  }
  readAsMeant(document, at);

  const { data, error } = Policy.safeParse(toValue(document, at), { reportInput: true });
  if (data) return data;
  const problems = error.issues
    .map((issue) => ({ offset: offsetOf(document, issue), message: explain(issue) }))
    .sort((a, b) => a.offset - b.offset)
    .map(({ offset, message }) => at(offset, message));
  throw new Refusal(400, [...new Set(problems)].slice(0, 5).join("; "));
}

/** What a copy from a web page or a chat brings along, and the parser has no words for. */
function whyMispasted(text: string): string | undefined {
  if (text.startsWith("```")) return "Remove the ``` lines around the rules";
  return /(?! )\p{Zs}/u.test(text) ? "Replace the no-break space with a plain one" : undefined;
}

/** YAML guesses a type for whatever is unquoted. The rule's field knows better. */
function readAsMeant(document: Document, at: At): void {
  const anchors = new Set<string | undefined>();
  visit(document, {
    Collection: (_key, { anchor }) => void anchors.add(anchor),
    Alias(_key, { source, range }) {
      if (anchors.has(source)) return;
      const help = `Put *${source} in quotes, or YAML reads it as an alias`;
      throw new Refusal(400, at(range?.[0] ?? 0, help));
    },
    Scalar(key, node, ancestors) {
      anchors.add(node.anchor);
      const [, field = ""] = ancestors
        .filter(isPair)
        .map((pair) => (isScalar(pair.key) ? pair.key.source : ""))
        .filter((name) => name !== "<<");
      const { source = "", range } = node;
      // These take no text, so quotes change nothing.
      const answer = /^(?:(true|yes|on)|false|no|off)$/i.exec(source);
      if (answer && ["exact", "selfApproval"].includes(field)) node.value = Boolean(answer[1]);
      if (field === "approvals" && /^\d+$/.test(source)) node.value = Number(source);
      if (node.type !== "PLAIN" || source === "<<") return;
      const doubt = whyUnclear(node, key === "key" ? "key" : field);
      if (doubt)
        throw new Refusal(400, at(range?.[0] ?? 0, key === "key" ? doubt : `${field}: ${doubt}`));

      // In `[chmod, 0777]` and `[cd, ~]` a word is what was typed, but `command: ~` names none.
      const isText = ["name", "tool", "command", "reason"].includes(field);
      if (key === "key" || (isText && (node.value !== null || key !== "value")))
        node.value = source;
    },
  });
}

/** Why an unquoted value could make its rule match something other than what its author meant. */
function whyUnclear({ source = "", value }: Scalar, field: string): string | undefined {
  if (!["tool", "command", "input", "key"].includes(field)) return undefined;
  if (/(^|\s)[“”„‘’«–—]|\p{Cf}/u.test(source))
    return "This holds a curly quote, a long dash or an invisible character. Type it again or, if it is meant, put it in straight quotes";
  if (field === "key") return whyMispasted(source);
  if (field !== "input") return undefined;
  if (/^(yes|no|on|off)$/i.test(source))
    return `Write true or false or, for text, put ${source} in quotes`;
  if (typeof value === "number" && stringify(value).trim() !== source)
    return `YAML reads ${source} as the number ${value}. Write that or, for text, put it in quotes`;
  return undefined;
}

function toValue(document: Document, at: At): unknown {
  try {
    const value = document.toJS();
    // `rules:` with every rule commented out, or only presets.
    return { ...value, rules: value.rules ?? [], presets: value.presets ?? [] };
  } catch (error) {
    throw new Refusal(400, at(0, error instanceof Error ? error.message : String(error)));
  }
}

function explain(issue: z.core.$ZodIssue): string {
  if (issue.code === "unrecognized_keys") {
    const [key = ""] = issue.keys;
    const bare = (name: string): string => name.toLowerCase().replace(/[-_ ]|s$/g, "");
    const within = issue.path.at(-1) === "window" ? RuleWindow : Rule;
    const known = Object.keys((issue.path.length === 0 ? Policy : within).shape);
    const meant = known.find((name) => name !== key && bare(name) === bare(key));
    return `There is no field "${key}" here${meant ? `. Did you mean ${meant}?` : ""}`;
  }
  const field = issue.path.findLast((part) => typeof part === "string");
  if (issue.code !== "invalid_type") return `${field}: ${issue.message}`;
  if (issue.input === undefined) return `${field}: This is missing`;
  if (issue.input === null) return `${field}: This has no value`;
  return `${field}: ${issue.expected === "array" ? "Expected a list" : issue.message}`;
}

/** Where the wrong value stands or, for one that is missing, the nearest thing around it. */
function offsetOf(document: Document, issue: z.core.$ZodIssue): number {
  const path = issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0]] : issue.path;
  for (let length = path.length; length > 0; length--) {
    const parent = document.getIn(path.slice(0, length - 1), true);
    const pair = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === path[length - 1])
      : undefined;
    const node = pair?.key ?? document.getIn(path.slice(0, length), true);
    if (isNode(node) && node.range) return node.range[0];
  }
  return 0;
}
