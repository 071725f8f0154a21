// Runs in a worker thread, started by index.ts.

import { parentPort } from "node:worker_threads";
import { type ErrorObject, MissingRefError } from "ajv";
import { segmentsOf } from "../../core/json.ts";
import { excerpt } from "../../core/text.ts";
import { compile } from "./compile.ts";
import type { Answer, Question } from "./index.ts";

const MAX_FAULTS = 8;

function describeFault({
  instancePath,
  keyword,
  params,
  message,
  propertyName,
}: ErrorObject): string {
  const path = segmentsOf(instancePath);
  const at = (fault: string, ...field: string[]): string =>
    [excerpt([...path, ...field].join("."), 100), excerpt(fault, 300)].filter(Boolean).join(": ");
  const extra = params.additionalProperty ?? params.unevaluatedProperty;
  if (extra !== undefined) return at("is not a known field", extra);
  if (propertyName !== undefined) return at(`its name ${message}`, propertyName);
  if (keyword === "required") return at("is required", params.missingProperty);
  if (keyword === "enum") return at(`must be one of ${JSON.stringify(params.allowedValues)}`);
  if (keyword === "const") return at(`must be ${JSON.stringify(params.allowedValue)}`);
  if (keyword === "type") return at(`must be ${[params.type].flat().join(" or ")}`);
  if (keyword === "false schema") return at("must be left out");
  if (keyword === "anyOf" || (keyword === "oneOf" && !params.passingSchemas))
    return at("has several allowed forms, and needs to fit only one");
  return at(message ?? "is not valid");
}

function describeFaults(errors: ErrorObject[]): string {
  const faults = [...new Set(errors.slice(0, 100).map(describeFault))];
  return faults.slice(0, MAX_FAULTS).join("; ") + (faults.length > MAX_FAULTS ? "; and more" : "");
}

function describeSchemaFault(error: unknown): string {
  if (error instanceof MissingRefError)
    return `The schema refers to ${excerpt(error.missingRef, 200)}, which is not part of it. Rove fetches no $ref.`;
  if (error instanceof RangeError) return "The schema refers to itself without end.";
  return `The schema is not valid: ${excerpt(error instanceof Error ? error.message : "", 200)}.`;
}

/** A schema on its own is tried on `{}`, which shows up references that loop or multiply. */
function answer({ schema, value = {} }: Question): Answer {
  try {
    const validate = compile(schema);
    return validate(value) ? {} : { invalid: describeFaults(validate.errors ?? []) };
  } catch (error) {
    return { unusable: describeSchemaFault(error) };
  }
}

parentPort?.on("message", (question: Question) => parentPort?.postMessage(answer(question)));
