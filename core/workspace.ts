import { z } from "zod";
import { isJsonObject } from "./json.ts";

/** One page of a file, and all that is read of a folder's instructions. */
export const PAGE_BYTES = 50 * 1024;

/** How much of a page a model is given at once, if it is given this much of another result. */
export function pageLengthFor(excerptLength: number): number {
  return Math.floor(excerptLength * 2.2);
}

/** A terminal that has not been heard from for this long has gone. One that is still at work says so every second. */
export const SILENCE_MS = 5000;

/** A terminal gives up a request after this long. */
export const WORK_MS = 10_000;

/** Names one real path on one machine, and tells nothing of either. */
export const WorkspaceKey = z.string().regex(/^[0-9a-f]{64}$/, "Expected a workspace's key");

const Path = z.string().max(4096);

/** What the model is told of the workspace. It is the conversation's content, and is erased with it. */
export const Folder = z.object({
  path: Path.min(1),
  instructions: z.object({ file: z.string().max(20), text: z.string().max(PAGE_BYTES) }).optional(),
});
export type Folder = z.infer<typeof Folder>;

const RELATIVE = "Relative to the workspace, with / between names";
const Offset = z.number().int().min(0).optional();

export const ListInput = z.strictObject({
  path: Path.optional().describe(`${RELATIVE}. By default the workspace itself`),
  offset: Offset.describe("Skip this many entries"),
});

export const ReadInput = z.strictObject({
  path: Path.describe(RELATIVE),
  offset: Offset.describe("Start at this byte, as an earlier page says"),
});

const Search = z.strictObject({
  query: z
    .string()
    .regex(/^[^\r\n]{1,500}$/, "Expected 1 to 500 characters on one line")
    .describe("The text to find, in any letter case. Not a pattern"),
  path: Path.optional().describe(`Search only this folder or file. ${RELATIVE}`),
});

/** Models know this tool from elsewhere, where the query goes by these names. */
export const SearchInput = z.preprocess((given) => {
  if (!isJsonObject(given) || "query" in given) return given;
  const { ["pattern" in given ? "pattern" : "text"]: query, ...rest } = given;
  return { query, ...rest };
}, Search);

export const PrepareInput = z.strictObject({
  path: Path.optional().describe(
    'The workspace\'s root: ".", which is the default, or its full path',
  ),
});

/** All that a server can ask of a terminal. */
export const WorkspaceRequest = z.discriminatedUnion("tool", [
  ListInput.extend({ tool: z.literal("list_directory") }),
  ReadInput.extend({
    tool: z.literal("read_file"),
    bytes: z.number().int().min(100).max(PAGE_BYTES),
  }),
  Search.extend({ tool: z.literal("search_files") }),
  PrepareInput.extend({ tool: z.literal("prepare_project") }),
]);
export type WorkspaceRequest = z.infer<typeof WorkspaceRequest>;

/** How much of its surroundings goes with a piece that was cut from a longer text. */
export const MARGIN_LENGTH = 1024;

/** `before` and `after` are never shown. They let the server mask a secret that the cut has split. */
export const Piece = z.object({
  before: z.string().max(MARGIN_LENGTH).optional(),
  text: z.string().max(2 * PAGE_BYTES),
  after: z.string().max(MARGIN_LENGTH).optional(),
});
export type Piece = z.infer<typeof Piece>;

/** What a terminal can tell of a project by itself. */
export const ProjectFacts = z.object({
  name: Path.min(1),
  machine: z.string().max(255),
  path: Path.min(1),
  /** The remote's address, without credentials. */
  remote: Path.nullable(),
  commit: z
    .string()
    .regex(/^[0-9a-f]{40,64}$/)
    .nullable(),
});
export type ProjectFacts = z.infer<typeof ProjectFacts>;

export const WorkspaceAnswer = z.object({
  status: z.enum(["succeeded", "failed"]),
  /** The output, in order. */
  pieces: z.array(Piece).max(1000),
  project: ProjectFacts.optional(),
});
export type WorkspaceAnswer = z.infer<typeof WorkspaceAnswer>;

/** A piece's text as it reads once the text around it has been masked too. */
export function maskPiece(
  { before = "", text, after = "" }: Piece,
  mask: (text: string) => string,
): string {
  const [whole, start, end] = [mask(before + text + after), mask(before), mask(after)];
  let [from, back] = [0, 0];
  while (from < start.length && whole[from] === start[from]) from++;
  while (back < end.length && whole.at(-1 - back) === end.at(-1 - back)) back++;
  return whole.slice(from, whole.length - back).toWellFormed();
}
