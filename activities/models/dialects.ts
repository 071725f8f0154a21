/** What single providers need beyond `portableSchema`. Done for all, it would cost the others meaning. */
import type { ToolSpec } from "../../core/calls.ts";
import { isJsonObject, type Json, type JsonObject } from "../../core/json.ts";

function objectsIn(value: Json | undefined): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}

function fieldsOf({ properties }: JsonObject): [string, Json][] {
  return Object.entries(isJsonObject(properties) ? properties : {});
}

function sentences(...parts: (Json | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}

const ANTHROPIC_KEY = /^[\w.-]{1,64}$/;

/** One field named like `$top` or `filter[id]` would fail the whole request. The model can still send it. */
export function forAnthropic({ name, description, inputSchema }: ToolSpec): ToolSpec {
  const { legal = [], other } = Object.groupBy(fieldsOf(inputSchema), ([name]) =>
    ANTHROPIC_KEY.test(name) ? "legal" : "other",
  );
  if (!other) return { name, description, inputSchema };
  const required = [inputSchema.required ?? []].flat().map(String);
  const told = {
    properties: Object.fromEntries(other),
    required: required.filter((name) => !ANTHROPIC_KEY.test(name)),
  };
  return {
    name,
    description: `${description}\nIt also takes these arguments, under exactly these names: ${JSON.stringify(told)}`,
    inputSchema: {
      ...inputSchema,
      properties: Object.fromEntries(legal),
      required: required.filter((name) => ANTHROPIC_KEY.test(name)),
    },
  };
}

/** Some of Ollama's templates read a field's first type, and fail if it has none. */
function withTypes(schema: Json): JsonObject {
  if (!isJsonObject(schema)) return withTypes({});
  const branches = objectsIn(schema.anyOf).map(withTypes);
  const types = [...new Set(branches.flatMap(({ type = [] }) => type))];
  const fields = fieldsOf(schema).map(([name, each]) => [name, withTypes(each)]);
  const description = schema.description ?? branches.find((each) => each.description)?.description;
  return {
    type: types.length > 0 ? types : ["string", "number", "boolean", "object", "array", "null"],
    ...schema,
    ...(description && { description }),
    ...(fields.length > 0 && { properties: Object.fromEntries(fields) }),
  };
}

/** Ollama drops the description of the arguments as a whole. */
export function forOllama({ name, description, inputSchema }: ToolSpec): ToolSpec {
  const { description: note, ...schema } = inputSchema;
  return { name, description: sentences(description, note), inputSchema: withTypes(schema) };
}

const SCALARS = [{ type: "string" }, { type: "number" }, { type: "boolean" }];
const ANYTHING = [...SCALARS, { type: "object" }, { type: "array", items: { anyOf: SCALARS } }];
const GEMINI_KEYWORDS = ["type", "description", "enum", "required", "minimum", "maximum"];

/**
 * Gemini's own schemas: every value has one type other than null, `anyOf` stands alone, and there
 * are no other keywords. They can say less than JSON Schema, so only a provider that insists gets them.
 */
export function forGemini(schema: Json): JsonObject {
  if (!isJsonObject(schema)) return forGemini({});
  if (!schema.type || schema.type === "null") {
    const typed = objectsIn(schema.anyOf).filter(({ type }) => type && type !== "null");
    const [first = {}, ...others] =
      typed.length > 0 ? typed.map(forGemini) : (ANYTHING as JsonObject[]);
    const description = sentences(schema.description, first.description);
    const described = { ...first, ...(description && { description }) };
    return others.length > 0 ? { anyOf: [described, ...others] } : described;
  }
  const fields = fieldsOf(schema).map(([name, each]) => [name, forGemini(each)]);
  return {
    ...Object.fromEntries(Object.entries(schema).filter(([key]) => GEMINI_KEYWORDS.includes(key))),
    ...(fields.length > 0 && { properties: Object.fromEntries(fields) }),
    ...(schema.type === "array" && { items: forGemini(schema.items ?? {}) }),
  };
}
