import { hash } from "node:crypto";
import type { Action } from "../../core/calls.ts";
import {
  canonicalJson,
  isJsonObject,
  type JsonObject,
  mapStrings,
  parseJson,
} from "../../core/json.ts";
import { maskWith } from "../../core/masking.ts";
import { excerpt, storable } from "../../core/text.ts";
import type { NewCall } from "../../db/requests.ts";
import type { ModelCall } from "../models/model.ts";
import type { Catalog, Setting } from "./catalog.ts";
import { InvalidInput, type Tool } from "./tool.ts";

const UNKNOWN_TOOL = "Unknown tool. Find the right one with list_tools.";
const MAX_ARGUMENTS_LENGTH = 256_000;

export function digestOf({ tool, input, revision }: Action): string {
  return hash("sha256", canonicalJson({ tool, input, revision }));
}

/** Validates arguments, a model's or an editor's, and describes the action. Throws `InvalidInput`. */
export async function describeCall(
  catalog: Catalog,
  name: string,
  input: JsonObject,
  secrets: string[],
): Promise<{ tool: Tool; action: Action; digest: string }> {
  const tool = catalog.find(name);
  if (!tool) throw new InvalidInput(UNKNOWN_TOOL);
  // Arguments are refused and never cleaned, so that what is approved is what runs.
  const changedBy = (change: (text: string) => string): boolean =>
    JSON.stringify(mapStrings(input, change)) !== JSON.stringify(input);
  if (changedBy(storable))
    throw new InvalidInput("Invalid arguments: they hold a NUL byte or half a character.");
  if (changedBy(maskWith(secrets)))
    throw new InvalidInput("Invalid arguments: they hold one of Rove's own secrets.");
  const action = await tool.prepare(input);
  return { tool, action, digest: digestOf(action) };
}

/** The first half of the door: turns a model's call into an action for policy to judge, or into a refusal. */
export async function admitCall(
  catalog: Catalog,
  call: ModelCall,
  secrets: string[],
  setting?: Setting,
): Promise<NewCall> {
  const mask = maskWith(secrets);
  let input: JsonObject = {};
  try {
    input = parseArguments(call);
    const tool = catalog.find(call.tool);
    if (tool && !catalog.isForModels(tool, setting)) throw new InvalidInput(UNKNOWN_TOOL);
    const { action, digest } = await describeCall(catalog, call.tool, input, secrets);
    return { action, digest };
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    return {
      tool: catalog.find(call.tool)?.spec.name ?? excerpt(mask(call.tool), 128),
      input: mapStrings(input, mask),
      outcome: { status: "failed", output: excerpt(mask(`Not run. ${error.message}`), 2000) },
    };
  }
}

/** Broken JSON is never repaired: a shortened path is a different path. */
function parseArguments(call: ModelCall): JsonObject {
  if (call.cutOff)
    throw new InvalidInput(
      "The reply was cut off before this call was complete. Make the call again.",
    );
  if (call.arguments.length > MAX_ARGUMENTS_LENGTH) {
    throw new InvalidInput(
      `Invalid arguments: they pass the limit of ${MAX_ARGUMENTS_LENGTH} characters.`,
    );
  }
  const value = parseJson(call.arguments.trim() || "null");
  if (value === null) return {};
  if (!isJsonObject(value))
    throw new InvalidInput("Invalid arguments: they must be one valid JSON object.");
  return value;
}
