import { Ajv, type Options, type ValidateFunction } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import type { JsonObject } from "../../core/json.ts";
import { modernize } from "./modernize.ts";

/** Without the u flag, JavaScript would take these for plain letters. */
const FOREIGN_SYNTAX = /\\[AzZpP]|\[:\w+:\]/;

/** A pattern in another language's syntax is left for the tool itself to check. */
function readPattern(pattern: string): RegExp {
  for (const flags of FOREIGN_SYNTAX.test(pattern) ? ["u"] : ["u", ""]) {
    try {
      return new RegExp(pattern, flags);
    } catch {}
  }
  return /(?:)/;
}

const OPTIONS: Options = {
  strict: false,
  logger: false,
  validateSchema: false,
  validateFormats: false,
  allErrors: true,
  // Or a field named `constructor` would always seem to be there.
  ownProperties: true,
  // Or 19.99 would be no multiple of 0.01.
  multipleOfPrecision: 6,
  inlineRefs: false,
  code: { optimize: false, regExp: Object.assign(readPattern, { code: "readPattern" }) },
};

/** Each schema gets an instance of its own, so that no `$id` outlives it. */
export function compile(given: JsonObject): ValidateFunction {
  const dialect = String(given.$schema);
  const schema = modernize(given);
  const options = {
    ...OPTIONS,
    meta: /"\$ref":"https?:\/\/json-schema\.org/.test(JSON.stringify(schema)),
  };
  if (/draft-0\d/.test(dialect))
    return new Ajv({ ...options, ignoreKeywordsWithRef: true }).compile(schema);
  if (dialect.includes("2019-09")) return new Ajv2019(options).compile(schema);
  try {
    return new Ajv2020(options).compile(schema);
  } catch {
    // Many schemas name no dialect and write tuples in the older way.
    return new Ajv2019(options).compile(schema);
  }
}
