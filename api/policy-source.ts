import {
  type Document,
  isMap,
  isNode,
  isScalar,
  LineCounter,
  parseDocument,
  stringify,
  visit,
} from "yaml";
import type { z } from "zod";
import type { PolicyDraft } from "../core/api/policy.ts";
import { describeIssues, Refusal } from "../core/errors.ts";
import { isJsonObject } from "../core/json.ts";
import { Policy } from "../core/policy/rules.ts";
import { excerpt, storable } from "../core/text.ts";
import type { PolicySource } from "../db/policy.ts";

export function toYaml({ presets, rules }: Policy): string {
  const document = parseDocument(
    stringify({ ...(presets.length > 0 && { presets }), rules }, { aliasDuplicateObjects: false }),
  );
  visit(document, {
    Seq(_key, node) {
      node.flow = node.items.every(isScalar);
    },
  });
  return document.toString({ flowCollectionPadding: false, lineWidth: 0 });
}

/** Checks a policy given in either form, and gives it in both. */
export function readDraft({ yaml, ...fields }: PolicyDraft): PolicySource {
  if (yaml !== undefined) {
    if (fields.rules ?? fields.presets)
      throw new Refusal(400, "yaml: Send either yaml or rules, not both.");
    return { policy: fromYaml(storable(yaml)), yaml: storable(yaml) };
  }
  const { data: policy, error } = Policy.safeParse(fields);
  if (error) throw new Refusal(400, excerpt(describeIssues(error), 1000));
  return { policy, yaml: toYaml(policy) };
}

function fromYaml(text: string): Policy {
  const lines = new LineCounter();
  const source = text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const document = parseDocument(source, { lineCounter: lines, prettyErrors: false, merge: true });
  const at = (offset: number, message: string): string =>
    excerpt(`line ${lines.linePos(offset).line}: ${message}`, 300);

  const [syntax] = [...document.errors, ...document.warnings];
  if (syntax) throw new Refusal(400, at(syntax.pos[0], syntax.message));
  // An empty file is more likely a mistake than a wish to drop every rule.
  if (document.contents === null)
    throw new Refusal(400, at(0, "The file is empty. For no rules, write rules: []"));
  visit(document, {
    Alias(_key, alias) {
      if (alias.resolve(document)) return;
      throw new Refusal(
        400,
        at(alias.range?.[0] ?? 0, `Put *${alias.source} in quotes, or YAML reads it as an alias`),
      );
    },
    Pair(_key, { key, value }) {
      if (isScalar(key) && key.value === "command" && isNode(value))
        visit(value, { Scalar: keepSpelling });
    },
  });

  const { data, error } = Policy.safeParse(toValue(document, at));
  if (data) return data;
  const problems = error.issues.slice(0, 5).map((issue) => {
    const field = issue.path.findLast((part) => typeof part === "string");
    return at(
      offsetOf(document, issue),
      field && issue.code !== "unrecognized_keys" ? `${field}: ${issue.message}` : issue.message,
    );
  });
  throw new Refusal(400, problems.join("; "));
}

/** In `[chmod, 0777]` and `[true]`, a word is what was typed, and no number or boolean. */
function keepSpelling(_key: unknown, scalar: { value: unknown; source?: string }): void {
  scalar.value = scalar.source ?? scalar.value;
}

function toValue(document: Document, at: (offset: number, message: string) => string): unknown {
  try {
    const value = document.toJS();
    // `rules:` with every rule commented out, or only presets.
    return isJsonObject(value)
      ? { ...value, rules: value.rules ?? [], presets: value.presets ?? [] }
      : value;
  } catch (error) {
    throw new Refusal(400, at(0, error instanceof Error ? error.message : String(error)));
  }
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
