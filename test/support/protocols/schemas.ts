/** What providers refuse in a tool's schema, as their users have reported it. Each rule sees every subschema. */
type Rule = [fault: string, isBroken: (schema, place: "top" | "field" | "other") => unknown];

const isObject = (value) => typeof value === "object";
const has = (schema, keywords: string) =>
  keywords.split(" ").some((key) => schema[key] !== undefined);

const EVERYWHERE: Rule[] = [
  ["the top must be an object", (schema, place) => place === "top" && schema.type !== "object"],
  [
    "a union at the top",
    (schema, place) => place === "top" && has(schema, "oneOf anyOf allOf enum not"),
  ],
  ["a tuple in the older form", (schema) => Array.isArray(schema.items)],
  ["required is no list", ({ required = [] }) => !Array.isArray(required)],
  ["a draft-04 bound", (schema) => typeof schema.exclusiveMinimum === "boolean"],
];

export const OPENAI: Rule[] = [
  ...EVERYWHERE,
  ["object schema missing properties", (schema, place) => place === "top" && !schema.properties],
  ["array schema missing items", ({ type, items }) => [type].flat().includes("array") && !items],
];

export const ANTHROPIC: Rule[] = [
  ...EVERYWHERE,
  [
    "an illegal property key",
    ({ properties = {} }, place) =>
      place === "top" && Object.keys(properties).some((key) => !/^[a-zA-Z0-9_.-]{1,64}$/.test(key)),
  ],
];

/** Ollama takes the last kind, and loses it. */
export const OLLAMA: Rule[] = [
  ...EVERYWHERE,
  ["a boolean schema", (schema) => !isObject(schema)],
  ["a field with no type", (schema, place) => place === "field" && !schema.type],
  ["a keyword that would be lost", (schema) => has(schema, "$ref oneOf allOf const")],
];

const GEMINI_KEYWORDS =
  "type description enum properties required items anyOf minimum maximum".split(" ");

export const GEMINI: Rule[] = [
  ...OPENAI.filter(([fault]) => fault !== "object schema missing properties"),
  [
    "an unknown keyword",
    (schema) => Object.keys(schema).some((key) => !GEMINI_KEYWORDS.includes(key)),
  ],
  ["not one type", ({ type, anyOf }) => !anyOf && (typeof type !== "string" || type === "null")],
  ["any_of must stand alone", (schema) => schema.anyOf && Object.keys(schema).length > 1],
  [
    "enum is for texts",
    (schema) =>
      schema.enum?.some((each) => !each || typeof each !== "string" || schema.type !== "string"),
  ],
  [
    "properties are for objects, and not empty",
    ({ type, properties }) =>
      properties && (type !== "object" || Object.keys(properties).length === 0),
  ],
  [
    "a required property is not defined",
    ({ required, properties = {} }) => required?.some((name) => !Object.hasOwn(properties, name)),
  ],
];

function faultsIn(rules: Rule[], schema, place, path: string): string[] {
  const broken = rules.find(([, isBroken]) => isBroken(schema, place));
  if (broken) return [`${path}: ${broken[0]}`];
  const others = [schema.items, schema.anyOf, schema.oneOf, schema.allOf]
    .flat()
    .filter((each) => each !== undefined);
  return [
    ...Object.entries(schema.properties ?? {}).flatMap(([name, each]) =>
      faultsIn(rules, each, place === "other" ? place : "field", `${path}.${name}`),
    ),
    ...others.flatMap((each) => faultsIn(rules, each, "other", path)),
  ];
}

export function findFault(
  rules: Rule[],
  tools: { name: string; parameters: object }[],
): string | undefined {
  return tools.flatMap(({ name, parameters }) => faultsIn(rules, parameters, "top", name))[0];
}
