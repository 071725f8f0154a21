import { isJsonObject, type Json, type JsonObject, mapStrings } from "../../core/json.ts";
import { excerpt, storable } from "../../core/text.ts";
import { type Alternative, createExpander, listOf } from "../schemas/alternatives.ts";
import { modernize } from "../schemas/modernize.ts";

/** What all providers keep of JSON Schema. With neither `type` nor `anyOf`, it takes any value. */
type Portable = {
  type?: string;
  description?: string;
  enum?: string[];
  properties?: Record<string, Portable>;
  required?: string[];
  items?: Portable;
  anyOf?: Portable[];
};

/** A value of one type, and the sentences for its description. */
type Form = { schema: Portable; notes: string[] };

type Detail = { maxDepth: number; maxNoteLength: number };

const MAX_LENGTH = 24_000;
/** Roughly in characters handled. References can make a small schema stand for a vast one. */
const MAX_EFFORT = 150_000;

/** Tried in turn, until the result is small enough. */
const DETAILS: Detail[] = [
  { maxDepth: 8, maxNoteLength: 4000 },
  { maxDepth: 5, maxNoteLength: 600 },
  { maxDepth: 3, maxNoteLength: 300 },
  { maxDepth: 1, maxNoteLength: 200 },
  { maxDepth: 1, maxNoteLength: 40 },
];

const TYPES = ["string", "integer", "number", "boolean", "array", "object", "null"];

/** Some provider refuses or silently drops each of these, so the model reads them in the description. */
const TOLD_IN_WORDS = (
  "default format pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum " +
  "multipleOf minItems maxItems uniqueItems contains minProperties maxProperties propertyNames " +
  "patternProperties dependentRequired dependentSchemas dependencies not if then else " +
  "contentEncoding contentMediaType deprecated examples"
).split(" ");

function typeOf(value: Json): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

function valuesOf(parts: JsonObject[]): Json[] | undefined {
  const part = parts.findLast((each) => each.const !== undefined || Array.isArray(each.enum));
  return part && (part.const === undefined ? listOf(part.enum) : [part.const]);
}

/** `undefined` among them stands for any other value. */
function typesOf(parts: JsonObject[]): (string | undefined)[] {
  const lists = [...parts.map(({ type }) => type), valuesOf(parts)?.map(typeOf)]
    .filter((types) => types !== undefined)
    .map((types) => [types].flat());
  if (lists.length === 0) {
    if (parts.some((part) => part.properties)) return ["object", undefined];
    return parts.some((part) => part.items) ? ["array", undefined] : [undefined];
  }
  const types = TYPES.filter((type) =>
    lists.every((list) => list.includes(type) || (type === "integer" && list.includes("number"))),
  );
  return types.filter((type) => type !== "integer" || !types.includes("number"));
}

function distinct<T>(values: T[]): T[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}

function requiredBy(parts: JsonObject[]): string[] {
  return [...new Set(parts.flatMap(({ required }) => listOf(required).map(String)))];
}

function fieldsOf(parts: JsonObject[]): Map<string, Json[]> {
  const fields = new Map<string, Json[]>();
  for (const { properties } of parts) {
    for (const [name, schema] of Object.entries(isJsonObject(properties) ? properties : {}))
      fields.set(name, [...(fields.get(name) ?? []), schema]);
  }
  for (const name of requiredBy(parts)) fields.set(name, fields.get(name) ?? []);
  return fields;
}

/** A tuple becomes a list of any of its members. */
function itemsOf({
  prefixItems,
  items = true,
  additionalItems = true,
  maxItems,
}: JsonObject): Json {
  const members = [...listOf(prefixItems), ...listOf(items)];
  const rest = Array.isArray(items) ? additionalItems : items;
  if (members.length === 0) return rest;
  return { anyOf: Number(maxItems) <= members.length ? members : [...members, rest] };
}

/** As in `{kind="file", path, mode?}`. */
function outline({ properties = {}, required = [] }: Portable): string {
  const fields = Object.entries(properties).map(([name, { enum: values }]) => {
    const fixed = values?.length === 1 ? `=${JSON.stringify(values[0])}` : "";
    return `${name}${required.includes(name) ? "" : "?"}${fixed}`;
  });
  return `{${fields.join(", ")}}`;
}

function convert(root: JsonObject, { maxDepth, maxNoteLength }: Detail): Portable {
  let effort = 0;
  function spend(more: number): void {
    effort += more;
    if (effort > MAX_EFFORT) throw new RangeError("Too much detail");
  }
  const expand = createExpander(root, spend);

  function described(schema: Portable, notes: string[]): Portable {
    const description = excerpt([...new Set(notes)].join(" "), maxNoteLength);
    return description ? { ...schema, description } : schema;
  }

  function tell(label: string, value: unknown): string {
    const text = JSON.stringify(value);
    spend(text.length / 10);
    return `(${label}: ${excerpt(text, maxNoteLength)})`;
  }

  function notesOf({ parts, trail }: Alternative, depth: number): string[] {
    const inner = (schema: Json): Json =>
      depth < maxDepth ? (read(schema, trail, depth + 1) ?? false) : schema;
    return parts.flatMap((part) => {
      const { description, title, additionalProperties: others, prefixItems, items } = part;
      const members = [...listOf(prefixItems), ...listOf(items)];
      const words = description ?? (part.const === undefined ? undefined : title);
      return [
        ...(words && typeof words === "string" ? [words.slice(0, maxNoteLength * 2)] : []),
        ...TOLD_IN_WORDS.filter((key) => key in part).map((key) => tell(key, part[key])),
        ...(members.length > 0 ? [tell("items in order", members.map(inner))] : []),
        ...(others && others !== true ? [tell("any other field", inner(others))] : []),
      ];
    });
  }

  function formOf(type: string | undefined, { parts, trail }: Alternative, depth: number): Form {
    const values = valuesOf(parts)?.filter(
      (value) => typeOf(value) === type?.replace("integer", "number"),
    );
    if (values && type !== "null") {
      const note = tell("one of", values);
      // Gemini takes only texts as choices, and no empty one.
      const isEnum =
        type === "string" &&
        !values.includes("") &&
        JSON.stringify(values).length <= maxNoteLength * 2;
      if (isEnum) return { schema: { type, enum: [...new Set(values.map(String))] }, notes: [] };
      return { schema: { type, ...(type === "array" && { items: {} }) }, notes: [note] };
    }
    if (type === "array") {
      const items = depth < maxDepth ? read({ allOf: parts.map(itemsOf) }, trail, depth + 1) : {};
      return { schema: { type, items: items ?? {} }, notes: [] };
    }
    const fields = type === "object" ? [...fieldsOf(parts)] : [];
    if (fields.length === 0) return { schema: type ? { type } : {}, notes: [] };
    if (depth >= maxDepth)
      return {
        schema: { type },
        notes: [
          tell(
            "fields",
            fields.map(([name]) => name),
          ),
        ],
      };
    const properties = Object.fromEntries(
      fields.flatMap(([name, allOf]) => {
        const schema = read(allOf.length === 1 ? (allOf[0] ?? true) : { allOf }, trail, depth + 1);
        return schema ? [[name, schema]] : [];
      }),
    );
    const required = requiredBy(parts).filter((name) => Object.hasOwn(properties, name));
    return { schema: { type, properties, ...(required.length > 0 && { required }) }, notes: [] };
  }

  function formsOf(alternative: Alternative, types: (string | undefined)[], depth: number): Form[] {
    const shared = notesOf(alternative, depth);
    spend(shared.join("").length / 2);
    return types
      .map((type) => formOf(type, alternative, depth))
      .map(({ schema, notes }) => ({ schema, notes: [...shared, ...notes] }));
  }

  /** Undefined if no value fits. */
  function read(schema: Json, trail: Json[], depth: number): Portable | undefined {
    const forms = expand(schema, trail).flatMap((each) =>
      formsOf(each, typesOf(each.parts), depth),
    );
    const common = forms[0]?.notes.filter((note) =>
      forms.every(({ notes }) => notes.includes(note)),
    );
    if (!common) return undefined;
    const branches = forms.map(({ schema, notes }) =>
      described(
        schema,
        notes.filter((note) => !common.includes(note)),
      ),
    );
    return described(unionOf(branches), common);
  }

  const alternatives = expand(root, [root]).filter(({ parts }) =>
    typesOf(parts).some((type) => !type || type === "object"),
  );
  const forms = alternatives.flatMap((each) => formsOf(each, ["object"], 0));
  const outlines = distinct(forms.map(({ schema }) => outline(schema)));
  const choice =
    outlines.length > 1 ? [`Give one of these sets of fields: ${outlines.join(" or ")}.`] : [];
  const schema = mergeObjects(
    forms.map((form) => form.schema),
    alternatives.map(isClosed),
    spend,
  );
  return described(schema, [...choice, ...forms.flatMap(({ notes }) => notes)]);
}

function isClosed({ parts }: Alternative): boolean {
  return (
    !valuesOf(parts) &&
    parts.some((part) => part.additionalProperties === false && !part.patternProperties)
  );
}

function unionOf(schemas: Portable[]): Portable {
  const [only, ...others] = distinct(schemas);
  if (others.length === 0) return only ?? {};
  const description = schemas.find((schema) => schema.anyOf)?.description;
  const anyOf = distinct(schemas.flatMap((schema) => schema.anyOf ?? [schema]));
  return { anyOf, ...(description && { description }) };
}

/** No provider takes a union at the top. A field that an open form does not name may be anything there. */
function mergeObjects(
  objects: Portable[],
  areClosed: boolean[],
  spend: (effort: number) => void,
): Portable {
  const fields = objects.map(({ properties = {} }) => new Map(Object.entries(properties)));
  const names = [...new Set(fields.flatMap((each) => [...each.keys()]))];
  spend(names.length * objects.length);
  const properties = names.map((name) => {
    const declared = fields.flatMap((each) => each.get(name) ?? []);
    const isFree = fields.some((each, index) => !each.has(name) && !areClosed[index]);
    return [name, unionOf(isFree ? [...declared, {}] : declared)];
  });
  const required = objects[0]?.required?.filter((name) =>
    objects.every((each) => each.required?.includes(name)),
  );
  return {
    type: "object",
    properties: Object.fromEntries(properties),
    ...(required?.length && { required }),
  };
}

/**
 * A foreign schema as models are given it. It accepts all that the original does, and what it leaves
 * out is told in descriptions. Arguments are still checked against the original.
 */
export function portableSchema(schema: JsonObject): JsonObject {
  for (const detail of DETAILS) {
    try {
      const portable = convert(modernize(schema), detail);
      if (JSON.stringify(portable).length <= MAX_LENGTH) return mapStrings(portable, storable);
    } catch (error) {
      if (!(error instanceof RangeError)) break;
    }
  }
  const description =
    "Its fields are too many to list here. Search for it with list_tools, or learn them from its errors.";
  return { type: "object", properties: {}, description };
}
