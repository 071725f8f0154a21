import { hash } from "node:crypto";
import { z } from "zod";
import { describeIssues } from "../../core/errors.ts";
import { canonicalJson, isJsonObject, JsonObject, mapStrings } from "../../core/json.ts";
import type { ListedTool } from "../../core/mcp.ts";
import { excerpt, head, plural } from "../../core/text.ts";
import { whyUnusable } from "../schemas/index.ts";
import { Failure, MAX_MESSAGE_BYTES } from "./failure.ts";
import type { Session } from "./session.ts";

const MAX_TOOLS = 5000;
const MAX_PAGES = 1000;
const MAX_TOOL_LENGTH = 200_000;
const MAX_DESCRIPTION_LENGTH = 8000;

/** A tool as the server gave it. Its digest is null if it is not even a JSON object of sane depth. */
export type Definition = { given: unknown; digest: string | null };

const Page = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

const Shape = z.object({
  name: z.string().regex(/^\P{C}{1,128}$/u, "Expected 1 to 128 visible characters"),
  description: z.string().nullish(),
  inputSchema: JsonObject.refine(
    ({ type = "object" }) => type === "object",
    "Expected a schema for an object",
  ).nullish(),
  outputSchema: JsonObject.optional().catch(undefined),
  annotations: z.object({ readOnlyHint: z.boolean() }).optional().catch(undefined),
  execution: z.object({ taskSupport: z.string() }).optional().catch(undefined),
});

/** The rest, such as `_meta` and icons, may differ in every listing. */
const DEFINING = ["title", ...Object.keys(Shape.shape)];

function toDefinition(given: unknown): Definition {
  const { data } = JsonObject.safeParse(given);
  if (!data) return { given, digest: null };
  const defining = Object.entries(data).filter(([key]) => DEFINING.includes(key));
  return { given, digest: hash("sha256", canonicalJson(Object.fromEntries(defining))) };
}

/** The SDK's own `listTools` reads one page, and gives up on all of it for one bad tool. */
export async function listDefinitions(
  session: Session,
  signal: AbortSignal,
): Promise<Definition[]> {
  // If this listing fails, no call may rely on an earlier one.
  session.listed = undefined;
  const definitions: Definition[] = [];
  let length = 0;
  let cursor: string | null | undefined;
  for (let pages = 0; pages === 0 || cursor; pages++) {
    const result = await session
      .request("tools/list", cursor ? { cursor } : {}, { signal })
      .catch((error: unknown) => {
        if (error instanceof Failure && error.kind === "answered" && !session.offersTools())
          return {};
        throw error;
      });
    const { data } = Page.safeParse(result);
    if (!data && !session.offersTools()) break;
    if (!data) throw new Failure("answered", "Its list of tools is not a list.");
    if (definitions.length + data.tools.length > MAX_TOOLS)
      throw new Failure("answered", `It lists more than ${plural(MAX_TOOLS, "tool")}.`);
    for (const definition of data.tools.map(toDefinition)) {
      definitions.push(
        definition.digest
          ? definition
          : { given: { name: nameOf(definition.given) }, digest: null },
      );
      length += JSON.stringify(definitions.at(-1)).length;
    }
    if (length > MAX_MESSAGE_BYTES)
      throw new Failure("answered", "Its list of tools is over the limit of 16 MB.");
    if (data.nextCursor && (data.nextCursor === cursor || pages === MAX_PAGES))
      throw new Failure("answered", "Its list of tools has no last page.");
    cursor = data.nextCursor;
  }
  const firsts = new Map(
    definitions.toReversed().map(({ given, digest }) => [nameOf(given), digest]),
  );
  session.listed = new Set([...firsts.values()].filter((digest) => digest !== null));
  return definitions;
}

function nameOf(given: unknown): string {
  return isJsonObject(given) && typeof given.name === "string" ? given.name : "";
}

function unusable(
  { given, digest }: Definition,
  problem: string,
  mask: (text: string) => string,
): ListedTool {
  return {
    name: excerpt(mask(nameOf(given)), 128) || "(no name)",
    description: "",
    readOnlyHint: false,
    problem: excerpt(mask(problem), 500),
    digest: digest ?? "",
    inputSchema: {},
  };
}

/** Gives the tool, or why it cannot be used. */
async function readTool(
  { given, digest }: Definition,
  mask: (text: string) => string,
): Promise<ListedTool | string> {
  if (!digest) return "Its definition is not an object, or is nested too deeply.";
  if (JSON.stringify(given).length > MAX_TOOL_LENGTH)
    return `Its definition is over the limit of ${plural(MAX_TOOL_LENGTH, "character")}.`;
  const { data, error } = Shape.safeParse(given);
  if (!data) return `Its definition is malformed. ${describeIssues(error)}`;
  if (mask(data.name) !== data.name) return "Its name holds a secret.";
  if (data.execution?.taskSupport === "required")
    return "It runs only as an MCP task, which Rove does not support.";
  const inputSchema = mapStrings(data.inputSchema ?? { type: "object" }, mask);
  const problem = await whyUnusable(inputSchema);
  if (problem) return problem;
  return {
    name: data.name,
    description: head(mask(data.description ?? ""), MAX_DESCRIPTION_LENGTH),
    readOnlyHint: data.annotations?.readOnlyHint ?? false,
    problem: null,
    digest,
    inputSchema,
    outputSchema: data.outputSchema && mapStrings(data.outputSchema, mask),
  };
}

/** Judges each tool by itself. One that is among the `known` is not judged again. */
export async function readTools(
  definitions: Definition[],
  known: ListedTool[],
  mask: (text: string) => string,
  signal: AbortSignal,
): Promise<ListedTool[]> {
  // Of two that share a digest, the first is the one that was judged.
  const byDigest = new Map<string | null, ListedTool>(
    known.toReversed().map((tool) => [tool.digest, tool]),
  );
  const names = new Set<string>();
  const tools: ListedTool[] = [];
  for (const definition of definitions) {
    signal.throwIfAborted();
    const name = nameOf(definition.given);
    const tool =
      name && names.has(name)
        ? "An earlier tool has the same name."
        : (byDigest.get(definition.digest) ?? (await readTool(definition, mask)));
    names.add(name);
    tools.push(typeof tool === "string" ? unusable(definition, tool, mask) : tool);
  }
  return tools;
}
