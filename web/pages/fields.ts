/** From an operation's JSON Schema to a form's fields, and from what was typed back to arguments. */
import { isJsonObject, type Json, type JsonObject, parseJson } from "../../core/json.ts";

type Scalar = "text" | "number" | "integer";

export type Control =
  | { kind: Scalar | "checkbox" | "json" }
  | { kind: "choice"; options: Json[] }
  | { kind: "list"; of: Scalar }
  | { kind: "group"; fields: SchemaField[] };

export type SchemaField = Control & {
  /** The argument's name. Any text is legal, so the control goes by `name` instead. */
  key: string;
  name: string;
  label: string;
  hint: string | undefined;
  required: boolean;
  initial: Json | undefined;
};

const SCALARS: Record<string, Scalar> = { string: "text", number: "number", integer: "integer" };

/** As in "Per pallet" for `perPallet`. */
function labelOf(key: string): string {
  const words = key
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .replace(/[_-]+/g, " ")
    .toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

function scalarOf(schema: Json | undefined): Scalar | undefined {
  return isJsonObject(schema) && Object.hasOwn(SCALARS, String(schema.type))
    ? SCALARS[String(schema.type)]
    : undefined;
}

function controlOf(schema: JsonObject, name: string, required: boolean): Control {
  if (Array.isArray(schema.enum)) return { kind: "choice", options: schema.enum };
  // An optional one needs a third state, for "not given".
  if (schema.type === "boolean")
    return required ? { kind: "checkbox" } : { kind: "choice", options: [true, false] };
  const [kind, of] = [scalarOf(schema), scalarOf(schema.items)];
  if (kind) return { kind };
  if (schema.type === "array" && of) return { kind: "list", of };
  const fields = schema.type === "object" ? fieldsOf(schema, name) : [];
  return fields.length > 0 ? { kind: "group", fields } : { kind: "json" };
}

export function fieldsOf(
  { properties, required: needed }: JsonObject,
  parent = "f",
): SchemaField[] {
  return Object.entries(isJsonObject(properties) ? properties : {}).map(([key, given], index) => {
    const schema = isJsonObject(given) ? given : {};
    const name = `${parent}_${index}`;
    const required = Array.isArray(needed) && needed.includes(key);
    return {
      ...controlOf(schema, name, required),
      ...{ key, name, required, initial: schema.default },
      label: typeof schema.title === "string" && schema.title ? schema.title : labelOf(key),
      hint: typeof schema.description === "string" ? schema.description : undefined,
    };
  });
}

/** What was typed, by each control's `name`. */
type Typed = Record<string, string | undefined>;
type Complain = (name: string, message: string) => undefined;

function readScalar(
  kind: Scalar,
  text: string,
  fail: (message: string) => undefined,
): Json | undefined {
  if (kind === "text") return text;
  const isNumber =
    /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text.trim()) && Number.isFinite(Number(text));
  if (kind === "number") return isNumber ? Number(text) : fail("Enter a number, such as 1.5");
  return isNumber && Number.isSafeInteger(Number(text))
    ? Number(text)
    : fail("Enter a whole number");
}

function isBlank(field: SchemaField, typed: Typed): boolean {
  return field.kind === "group"
    ? field.fields.every((each) => isBlank(each, typed))
    : !typed[field.name]?.trim();
}

function readField(field: SchemaField, typed: Typed, complain: Complain): Json | undefined {
  const text = typed[field.name] ?? "";
  const fail = (message: string): undefined => complain(field.name, message);
  if (field.kind === "checkbox") return text !== "";
  if (isBlank(field, typed)) {
    if (!field.required) return undefined;
    if (field.kind !== "group" && field.kind !== "list") return fail("Fill this in");
  }
  switch (field.kind) {
    case "group":
      return readFields(field.fields, typed, complain);
    case "choice":
      return field.options[Number(text)];
    case "list": {
      const lines = text.split(/\r?\n/).filter((line) => line.trim());
      return lines.map((line) => readScalar(field.of, line.trim(), fail) ?? null);
    }
    case "json": {
      const value = parseJson(text);
      return value === undefined ? fail('Enter JSON, such as {"size": 2}') : value;
    }
    default:
      return readScalar(field.kind, text, fail);
  }
}

/** What is left blank is left out. The server checks the result against the whole schema. */
export function readFields(fields: SchemaField[], typed: Typed, complain: Complain): JsonObject {
  return Object.fromEntries(
    fields.flatMap((field) => {
      const value = readField(field, typed, complain);
      return value === undefined ? [] : [[field.key, value]];
    }),
  );
}
