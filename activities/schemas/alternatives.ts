import { unescape as percentDecode } from "node:querystring";
import { isJsonObject, type Json, type JsonObject, segmentsOf } from "../../core/json.ts";
import { excerpt } from "../../core/text.ts";

/** One way to satisfy a schema: a value must fit all the `parts`, whose references and unions are dealt with. */
export type Alternative = {
  parts: JsonObject[];
  /** What references have led to on the way here. Meeting one again is recursion. */
  trail: Json[];
};

export type Expand = (schema: Json, trail: Json[]) => Alternative[];

const MAX_ALTERNATIVES = 64;

export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

function indexNames(value: Json, names = new Map<string, Json>()): Map<string, Json> {
  if (isJsonObject(value) && typeof value.$id === "string") names.set(value.$id, value);
  if (isJsonObject(value) && typeof value.$anchor === "string")
    names.set(`#${value.$anchor}`, value);
  if (typeof value === "object" && value)
    for (const each of Object.values(value)) indexNames(each, names);
  return names;
}

function follow(root: Json, pointer: string): Json | undefined {
  if (!/^#(\/|$)/.test(pointer)) return undefined;
  return segmentsOf(percentDecode(pointer)).reduce<Json | undefined>(
    (at, step) => Object.getOwnPropertyDescriptor(at ?? {}, step)?.value,
    root,
  );
}

/** Writes out `$ref`, `allOf`, `anyOf` and `oneOf`. Where it cannot, it loosens, and says so in a description. */
export function createExpander(root: JsonObject, spend: (effort: number) => void): Expand {
  const names = indexNames(root);
  const ignoresSiblings = /draft-0\d/.test(String(root.$schema));

  function expandReference(reference: string, trail: Json[]): Alternative[] {
    const target = names.get(reference) ?? follow(root, reference);
    if (target === undefined) return [{ parts: [{ description: `As in ${reference}.` }], trail }];
    if (!trail.includes(target)) return expand(target, [...trail, target]);
    const name = target === root ? "set of arguments" : reference.split("/").at(-1);
    const type = isJsonObject(target) && !target.$ref && target.type;
    const description = `Recursive: has the form of the enclosing ${name}.`;
    return [{ parts: [{ ...(type && { type }), description }], trail }];
  }

  function combine(left: Alternative[], right: Alternative[]): Alternative[] {
    return left.flatMap((a) =>
      right.map((b) => {
        spend(a.parts.length + b.parts.length + b.trail.length);
        return { parts: [...a.parts, ...b.parts], trail: [...new Set([...a.trail, ...b.trail])] };
      }),
    );
  }

  function expand(schema: Json, trail: Json[]): Alternative[] {
    spend(10);
    if (!isJsonObject(schema)) return schema === false ? [] : [{ parts: [], trail }];
    const { $ref, allOf, anyOf, oneOf, description = "" } = schema;
    const referred = typeof $ref === "string" ? [expandReference($ref, trail)] : [];
    if (referred[0] && ignoresSiblings)
      return combine([{ parts: [{ description }], trail }], referred[0]);
    const factors = [
      ...referred,
      ...listOf(allOf).map((each) => expand(each, trail)),
      ...[anyOf, oneOf]
        .filter(Array.isArray)
        .map((union) => union.flatMap((each) => expand(each, trail))),
    ];
    return factors.reduce(
      (left, right) => {
        if (left.length * right.length <= MAX_ALTERNATIVES) return combine(left, right);
        const forms = excerpt(JSON.stringify(right.map(({ parts }) => parts.at(-1))), 4000);
        return combine(left, [{ parts: [{ description: `One of: ${forms}` }], trail }]);
      },
      [{ parts: [schema], trail }],
    );
  }

  return expand;
}
