import { expect, test } from "vitest";
import { whyInvalid, whyUnusable } from "../../activities/schemas/index.ts";

const of = (a, rest = {}) => ({ type: "object", properties: { a }, ...rest });
const draft = (number) => ({ $schema: `http://json-schema.org/draft-0${number}/schema#` });
const text = { type: "string" };

test.each([
  ["a 2020-12 tuple", of({ prefixItems: [text], items: false }), ["x"], ["x", 1]],
  ["an older tuple with no dialect named", of({ items: [text] }), ["x"], [1]],
  [
    "2019-09",
    of(
      { dependentRequired: { b: ["c"] } },
      { $schema: "https://json-schema.org/draft/2019-09/schema" },
    ),
    {},
    { b: 1 },
  ],
  [
    "draft-07, where prefixItems means nothing",
    of({ type: "array", prefixItems: [text] }, draft(7)),
    [1],
    1,
  ],
  ["draft-04 bounds and ids", of({ id: "a", minimum: 1, exclusiveMinimum: true }, draft(4)), 2, 1],
  [
    "unknown keywords and formats",
    of({ ...text, format: "ticket", "x-order": 1, required: true }),
    "x",
    1,
  ],
  ["OpenAPI's nullable", of({ ...text, nullable: true, allOf: [{ nullable: true }] }), null, 1],
  ["Go's empty lists", of(text, { required: null }), "x", 1],
  ["$async", of(text, { $async: true }), "x", 1],
  ["an $id used twice", of({ $id: "urn:x:a", ...text }, { $id: "urn:x:a" }), "x", 1],
  ["the same $id in another schema", of({ type: "number" }, { $id: "urn:x:a" }), 1, "x"],
  ["a pattern that the u flag forbids", of({ pattern: "^[\\w-.]+\\_$" }), "a-b_", "a b_"],
  ["a pattern that needs the u flag", of({ pattern: "^\\p{L}+$" }), "é", "1"],
  ["Python's patterns", of({ ...text, pattern: "\\A(?P<n>a)\\Z" }), "a", 1],
  ["cents", of({ multipleOf: 0.01 }), 19.99, 19.995],
  [
    "fields named like keywords or built-ins",
    of({ properties: { id: text, nullable: false, constructor: text } }),
    {},
    { id: 1 },
  ],
  ["recursion", of({ $ref: "#" }), { a: { a: {} } }, { a: { a: 1 } }],
  ["a field that is itself a schema", of({ $ref: draft(7).$schema }, draft(7)), text, { type: 1 }],
  ["no coercion", of({ type: "integer" }), 1, "1"],
  ["no defaults", of({ properties: { b: { default: 1 } }, required: ["b"] }), { b: 2 }, {}],
])("a schema is read as its author meant: %s", async (_name, schema, good, bad) => {
  expect(await whyUnusable(schema)).toBeUndefined();
  expect(await whyInvalid(schema, { a: good })).toBeUndefined();
  expect(await whyInvalid(schema, { a: bad })).toMatch(/^a[.:]/);
});

test("the message names each field and what it must be", async () => {
  const schema = of(
    { items: { properties: { "b/c": { enum: ["x", 2] } } } },
    { required: ["title"], additionalProperties: false },
  );
  expect(await whyInvalid(schema, { a: [{ "b/c": 1 }], titel: "" })).toBe(
    'title: is required; titel: is not a known field; a.0.b/c: must be one of ["x",2]',
  );
});

test.each([
  [
    of({ $ref: "https://schemas.test/a.json" }),
    /refers to https:\/\/schemas.test\/a.json.*fetches no/,
  ],
  [of({ $ref: "#/$defs/gone" }), /#\/\$defs\/gone/],
  [of({ type: "text" }), /not valid: type/],
  [{ allOf: [{ $ref: "#" }] }, /without end/],
  [of({ description: "x".repeat(500_000) }), /limit of 500,000/],
  [Array.from({ length: 5000 }).reduce((inner) => of(inner), {}), /64 levels/],
])("unusable schema %# is refused with its cause", async (schema, cause) => {
  expect(await whyUnusable(schema)).toMatch(cause);
});

test("a runaway pattern or reference costs only itself, among a thousand tools", async () => {
  const $defs = { d40: { required: ["x"] } };
  for (let level = 0; level < 40; level++)
    $defs[`d${level}`] = { anyOf: Array(2).fill({ $ref: `#/$defs/d${level + 1}` }) };
  const [bomb, pattern, after, ...others] = await Promise.all([
    whyUnusable({ $ref: "#/$defs/d0", $defs }),
    whyInvalid(of({ pattern: "^(a+)+$" }), { a: `${"a".repeat(60)}!` }),
    whyInvalid(of(text), { a: 1 }),
    ...Array.from({ length: 1000 }, (_, index) => whyUnusable(of({ const: index }))),
  ]);
  expect(bomb).toMatch(/needs more than 2 seconds or 256 MB/);
  expect(pattern).toMatch(/needs more than 2 seconds/);
  expect(after).toBe("a: must be string");
  expect(new Set(others)).toEqual(new Set([undefined]));
});
