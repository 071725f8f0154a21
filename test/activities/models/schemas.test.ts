/** Any legal tool name or schema works with every provider. */
import { tmpdir } from "node:os";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { forAnthropic, forGemini, forOllama } from "../../../activities/models/dialects.ts";
import { compile } from "../../../activities/schemas/compile.ts";
import { portableSchema } from "../../../activities/tools/portable-schema.ts";
import { wireName } from "../../../activities/tools/wire-name.ts";
import { ModelKind } from "../../../core/models.ts";
import { ANTHROPIC, findFault, GEMINI, OLLAMA, OPENAI } from "../../support/protocols/schemas.ts";
import { faultOf, startProvider } from "./ask.ts";

const providers = await Promise.all(ModelKind.options.map((kind) => startProvider(kind)));
const text = { type: "string" };
const of = (a, rest = {}) => ({ type: "object", properties: { a }, ...rest });
const specOf = (inputSchema, name = "tool") => ({
  name: wireName(name),
  description: "Does.",
  inputSchema,
});

const AWKWARD = [
  { type: "object" },
  { type: "object", oneOf: [of(text), { properties: { b: true }, required: ["b", "c"] }] },
  {
    type: "object",
    properties: { $top: { type: ["integer", "null"] }, list: { type: "array" } },
    required: ["$top"],
  },
  of({ type: "array", items: [text, { enum: [1, true] }] }),
  of({ $ref: "#" }),
];

async function toolsOf(server, ...args) {
  const client = new Client({ name: "test", version: "1" });
  const program = `node_modules/@modelcontextprotocol/server-${server}/dist/index.js`;
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [program, ...args],
      stderr: "ignore",
    }),
  );
  const { tools } = await client.listTools().finally(() => client.close());
  return tools.map(({ name, inputSchema }) => specOf(inputSchema, `${server}/${name}`));
}

test("real servers' schemas and awkward ones pass every protocol, and only once they are portable", async () => {
  const real = (await Promise.all([toolsOf("everything"), toolsOf("filesystem", tmpdir())])).flat();
  expect(real.length).toBeGreaterThan(20);
  const given = [...real, ...AWKWARD.map((schema, index) => specOf(schema, `odd/t.${index}`))];
  const tools = given.map((spec) => ({ ...spec, inputSchema: portableSchema(spec.inputSchema) }));
  for (const [index, { inputSchema }] of real.entries())
    expect(Object.keys(tools[index].inputSchema.properties)).toEqual(
      Object.keys(inputSchema.properties),
    );
  for (const { ask, server } of providers) {
    expect((await ask({}, { tools })).text).toBe("OK.");
    expect(server.bodies[0]).toContain("$top");
    await faultOf(ask({}, { tools: given }));
    expect(server.violations.splice(0)).toHaveLength(1);
  }
});

test("Gemini's refusal of a schema brings its narrower form, from then on", async () => {
  const { ask, server } = await startProvider("openai");
  server.fallback = ({ tools }) => {
    const fault = findFault(
      GEMINI,
      tools.map((tool) => tool.function),
    );
    const message = `GenerateContentRequest.tools[0].function_declarations[0]: ${fault}`;
    return fault ? { error: { status: 400, raw: [{ error: { code: 400, message } }] } } : "OK.";
  };
  const tools = AWKWARD.slice(1).map((schema, index) =>
    specOf(portableSchema(schema), `t${index}`),
  );
  expect([(await ask({}, { tools })).text, (await ask({}, { tools })).text]).toEqual([
    "OK.",
    "OK.",
  ]);
  expect(server.requests).toHaveLength(3);
});

test.each([
  [
    { type: "integer", description: "Days.", minimum: 1, default: 7 },
    { type: "integer", description: "Days. (default: 7) (minimum: 1)" },
  ],
  [{ enum: [1, 2] }, { type: "number", description: "(one of: [1,2])" }],
  [{ const: "x" }, { type: "string", enum: ["x"] }],
  [
    { type: ["string", "null"], description: "Who." },
    { anyOf: [text, { type: "null" }], description: "Who." },
  ],
  [
    { $ref: "#/$defs/a~1b" },
    of({ type: "object", description: "Recursive: has the form of the enclosing a~1b." }),
  ],
  [{ $ref: "#named" }, text],
  [
    { type: "object", additionalProperties: { $ref: "#named" } },
    { type: "object", description: '(any other field: {"type":"string"})' },
  ],
  [
    { type: "array", prefixItems: [text, text], items: false },
    {
      type: "array",
      items: text,
      description: '(items in order: [{"type":"string"},{"type":"string"}])',
    },
  ],
])("what is left out of %j is told in words", (given, sent) => {
  const $defs = { "a/b": of({ $ref: "#/$defs/a~1b" }), other: { $anchor: "named", ...text } };
  expect(portableSchema(of(given, { $defs }))).toEqual(of(sent));
});

test("a union at the top becomes one object that says which fields go together", () => {
  const form = (kind, field) => ({
    properties: { kind: { const: kind }, [field]: text },
    required: ["kind"],
    additionalProperties: false,
  });
  expect(
    portableSchema({ type: "object", oneOf: [form("file", "path"), form("web", "url")] }),
  ).toEqual({
    type: "object",
    description: 'Give one of these sets of fields: {kind="file", path?} or {kind="web", url?}.',
    properties: {
      kind: {
        anyOf: [
          { ...text, enum: ["file"] },
          { ...text, enum: ["web"] },
        ],
      },
      path: text,
      url: text,
    },
    required: ["kind"],
  });
});

test("a vast schema loses detail before it loses fields", () => {
  const fields = (count, schema) =>
    Object.fromEntries(Array.from({ length: count }, (_, index) => [`f${index}`, schema]));
  const $defs = { d30: text };
  for (let level = 0; level < 30; level++)
    $defs[`d${level}`] = {
      type: "object",
      properties: fields(20, { $ref: `#/$defs/d${level + 1}` }),
    };
  for (const [schema, count] of [
    [{ $ref: "#/$defs/d0", $defs }, 20],
    [{ properties: fields(200, { ...text, description: "word ".repeat(400) }) }, 200],
    [{ properties: fields(5000, text) }, 0],
  ]) {
    const portable = portableSchema(schema);
    expect(Object.keys(portable.properties)).toHaveLength(count);
    expect(JSON.stringify(portable).length).toBeLessThanOrEqual(24_000);
  }
});

const key = fc.constantFrom("a", "b", "$top", "constructor");
const scalar = fc.constantFrom(null, true, 0, 1.5, "", "x");
const type = fc.constantFrom("string", "integer", "number", "boolean", "null", "array", "object");
const { schema, value } = fc.letrec((tie) => {
  const list = fc.array(tie("schema"), { minLength: 1, maxLength: 3 });
  const keywords = Object.entries({
    type: fc.oneof(type, fc.uniqueArray(type, { minLength: 1 })),
    properties: fc.dictionary(key, tie("schema")),
    required: fc.uniqueArray(key, { maxLength: 1 }),
    additionalProperties: tie("schema"),
    items: tie("schema"),
    prefixItems: list,
    maxItems: fc.nat(2),
    enum: fc.array(tie("value"), { minLength: 1 }),
    const: scalar,
    anyOf: list,
    oneOf: list,
    allOf: list,
    not: tie("schema"),
    $ref: fc.constantFrom("#", "#/$defs/shared"),
  }).map(([name, each]) => fc.tuple(fc.constant(name), each));
  return {
    schema: fc.oneof({ maxDepth: 3 }, fc.oneof(fc.boolean(), fc.record({ type })), {
      weight: 4,
      arbitrary: fc.array(fc.oneof(...keywords), { maxLength: 3 }).map(Object.fromEntries),
    }),
    value: fc.oneof(
      { maxDepth: 2 },
      scalar,
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(key, tie("value"), { noNullPrototype: true }),
    ),
  };
});
const root = fc
  .tuple(schema, fc.dictionary(key, schema, { maxKeys: 2 }), schema)
  .map(([rest, properties, shared]) => ({
    properties,
    ...rest,
    type: "object",
    $defs: { shared },
  }));

function expectTaken(given) {
  const portable = portableSchema(given);
  const dialects = [
    [OPENAI, portable],
    [ANTHROPIC, forAnthropic(specOf(portable)).inputSchema],
    [OLLAMA, forOllama(specOf(portable)).inputSchema],
    [GEMINI, forGemini(portable)],
  ];
  for (const [rules, parameters] of dialects)
    expect(findFault(rules, [{ name: "tool", parameters }])).toBeUndefined();
  return portable;
}

test("every provider takes the portable form of any schema, and it accepts all that the original does", async () => {
  let accepted = 0;
  const inputs = fc.array(fc.dictionary(key, value, { noNullPrototype: true }), {
    minLength: 30,
    maxLength: 30,
  });
  const property = fc.property(root, inputs, (given, values) => {
    const portable = compile(expectTaken(given));
    const fits = (original, input) => {
      try {
        return original(input);
      } catch {
        // A reference without end.
        return false;
      }
    };
    const original = compileOrNot(given);
    for (const input of values.filter((each) => fits(original, each))) {
      accepted++;
      expect(portable(input), JSON.stringify(input)).toBe(true);
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 200 });
  expect(accepted).toBeGreaterThan(1000);
});

function compileOrNot(given) {
  try {
    return compile(given);
  } catch {
    return () => false;
  }
}

test("nonsense in place of a schema still gives one that every provider takes", async () => {
  const keyword = fc.constantFrom(
    ..."type properties required items enum anyOf $ref description".split(" "),
  );
  const nonsense = fc.dictionary(keyword, fc.jsonValue({ maxDepth: 2 }));
  await fc.assert(
    fc.property(nonsense, nonsense, (a, rest) => void expectTaken(of(a, rest))),
    { seed: 5 },
  );
});

test("tool names are legal for every provider, and distinct", async () => {
  const part = fc.string({
    unit: fc.constantFrom(..."aB1_-. é", "__", "x".repeat(40)),
    minLength: 1,
    maxLength: 4,
  });
  const names = fc.uniqueArray(
    fc.tuple(part, part).map((parts) => parts.join("/")),
    { minLength: 200, maxLength: 200 },
  );
  const property = fc.property(names, (given) => {
    const sent = given.map(wireName);
    expect(sent.filter((name) => !/^[a-zA-Z][\w-]{0,63}$/.test(name))).toEqual([]);
    expect(new Set(sent).size).toBe(given.length);
  });
  await fc.assert(property, { seed: 5, numRuns: 30 });
});
