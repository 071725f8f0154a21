import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Ajv } from "ajv";

// biome-ignore lint/suspicious/noExplicitAny: the description and the replies are checked at run time
export type Loose = Record<string, any>;

const file = createRequire(import.meta.url).resolve(
  "@octokit/openapi/generated/api.github.com.json",
);
const description: Loose = JSON.parse(readFileSync(file, "utf8"));

const ajv = new Ajv({
  ...{ strict: false, validateSchema: false, inlineRefs: false, logger: false },
  code: { optimize: false },
  formats: {
    uri: URL.canParse,
    "date-time": /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/,
  },
});
const added = new Set<string>();
const converted = new WeakMap<object, Loose>();

function follow(node: Loose): Loose {
  if (!node.$ref) return node;
  const path: string[] = node.$ref.split("/").slice(1);
  return follow(path.reduce((parent, key) => parent[key], description));
}

/** OpenAPI 3.0 as JSON Schema. Each component goes to Ajv when it is first named. */
function convert(schema: Loose): Loose {
  if (schema.$ref) {
    const name = schema.$ref.split("/").at(-1);
    if (!added.has(name)) {
      added.add(name);
      ajv.addSchema(convert(follow(schema)), name);
    }
    return { $ref: name };
  }
  const { nullable, example, examples, discriminator, ...rest } = schema;
  for (const key of ["allOf", "anyOf", "oneOf"]) rest[key] &&= rest[key].map(convert);
  for (const key of ["items", "additionalProperties"])
    if (typeof rest[key] === "object") rest[key] = convert(rest[key]);
  rest.properties &&= Object.fromEntries(
    Object.entries<Loose>(rest.properties).map(([key, each]) => [key, convert(each)]),
  );
  return nullable ? { anyOf: [{ type: "null" }, rest] } : rest;
}

export function whyInvalid(schema: Loose, value: unknown) {
  if (!converted.has(schema)) converted.set(schema, convert(schema));
  return ajv.validate(converted.get(schema) ?? {}, value) ? undefined : ajv.errorsText();
}

function blank(schema: Loose, key: string) {
  if (schema.nullable) return null;
  if (schema.enum) return schema.enum[0];
  if (schema.format === "date-time") return "2026-01-01T00:00:00Z";
  const text = /url$|^href$/.test(key) || schema.format === "uri" ? "https://github.invalid/" : "";
  const blanks: Loose = { string: text, integer: 0, number: 0, boolean: false, array: [] };
  return blanks[schema.type] ?? {};
}

/** Fills in the required fields that the stand-in has no opinion on, such as dozens of URLs. */
export function complete(given: Loose, value: unknown, key = ""): unknown {
  const schema = follow(given);
  const item = value === undefined ? blank(schema, key) : value;
  if (typeof item !== "object" || item === null) return item;
  if (Array.isArray(item)) {
    const { items } = schema.oneOf ? follow(schema.oneOf[0]) : schema;
    return item.map((each) => complete(items ?? {}, each));
  }
  if (schema.oneOf) {
    const fits = (each: Loose) => follow(each).properties?.type?.enum?.includes(item.type);
    return complete(schema.oneOf.find(fits) ?? {}, item);
  }
  const keys = new Set<string>([...Object.keys(item), ...(schema.required ?? [])]);
  const present = [...keys].filter(
    (key) => item[key] !== undefined || schema.required?.includes(key),
  );
  return Object.fromEntries(
    present.map((key) => [key, complete(schema.properties?.[key] ?? {}, item[key], key)]),
  );
}

/** How to recognise each of these operations, and what the description says of it. */
export function describeOperations(ids: string[]) {
  const jsonOf = (part?: Loose): Loose | undefined =>
    part && follow(part).content?.["application/json"]?.schema;
  return Object.entries<Loose>(description.paths).flatMap(([path, methods]) =>
    Object.entries<Loose>(methods)
      .filter(([, { operationId }]) => ids.includes(operationId))
      .map(([method, { operationId, parameters = [], requestBody, responses }]) => {
        const pattern = path.replace(/\{(\w+)\}/g, (_all, name) => {
          const maySpan = ["ref", "path", "branch", "tag", "base", "head"].includes(name);
          return `(?<${name}>${maySpan ? ".*" : "[^/]+"})`;
        });
        return {
          id: operationId as string,
          method: method.toUpperCase(),
          pattern: new RegExp(`^${pattern.replace("...", "\\.\\.\\.")}$`),
          query: (parameters as Loose[]).map(follow).filter((each) => each.in === "query"),
          body: jsonOf(requestBody),
          reply: (status: number) => jsonOf(responses[status]),
        };
      }),
  );
}

export const ERROR_SCHEMA = { $ref: "#/components/schemas/basic-error" };
