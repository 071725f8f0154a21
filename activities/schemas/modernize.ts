import { isJsonObject, type Json, type JsonObject } from "../../core/json.ts";

/** Their values are data, however much they look like schemas. */
const DATA = ["const", "default", "enum", "examples", "example", "dependentRequired"];
/** Their keys are names, however much they look like keywords. */
const BY_NAME = [
  "properties",
  "patternProperties",
  "dependentSchemas",
  "dependencies",
  "$defs",
  "definitions",
];

function mapValues(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, each]) => [key, change(each, key)]));
}

function modernizeKeywords(given: JsonObject, usesPlainId: boolean): JsonObject {
  // Go writes null for a list that is empty.
  const schema = Object.fromEntries(
    Object.entries(given).filter(
      ([key, value]) => value !== null || key === "const" || key === "default",
    ),
  );
  // With this, ajv would answer with a promise, and every value would pass.
  delete schema.$async;
  if (typeof schema.id === "string" && usesPlainId) schema.$id = schema.id;
  if (!isJsonObject(schema.id)) delete schema.id;
  if (typeof schema.required === "boolean") delete schema.required;
  if (schema.type === "any") delete schema.type;
  if (schema.nullable === true && schema.type)
    schema.type = [...new Set([schema.type, "null"].flat())];
  if (!isJsonObject(schema.nullable)) delete schema.nullable;
  if (Array.isArray(schema.enum) && schema.enum.length === 0) {
    delete schema.enum;
    schema.not = {};
  }
  for (const [bound, exclusive] of [
    ["minimum", "exclusiveMinimum"],
    ["maximum", "exclusiveMaximum"],
  ] as const) {
    if (schema[exclusive] === true && schema[bound] !== undefined)
      schema[exclusive] = schema[bound];
    if (typeof schema[exclusive] === "boolean") delete schema[exclusive];
  }
  return schema;
}

/**
 * Rewrites the habits of draft-04, OpenAPI and schema generators that ajv refuses or misreads.
 * Everything stays in its place, so every `$ref` still leads where it did.
 */
export function modernize(root: JsonObject): JsonObject {
  const usesPlainId = /draft-0[34]/.test(String(root.$schema));
  const ids = new Set<Json>();

  function visitSchema(given: JsonObject): JsonObject {
    const schema = modernizeKeywords(given, usesPlainId);
    if (schema.$id !== undefined && ids.has(schema.$id)) delete schema.$id;
    if (schema.$id !== undefined) ids.add(schema.$id);
    return mapValues(schema, (value, keyword) => {
      if (DATA.includes(keyword)) return value;
      return BY_NAME.includes(keyword) && isJsonObject(value)
        ? mapValues(value, visit)
        : visit(value);
    });
  }

  function visit(value: Json): Json {
    if (Array.isArray(value)) return value.map(visit);
    return isJsonObject(value) ? visitSchema(value) : value;
  }

  return visitSchema(root);
}
