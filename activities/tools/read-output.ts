import { z } from "zod";
import { excerptLengthFor } from "../../core/bounded-text.ts";
import { escapeRegExp, head, plural } from "../../core/text.ts";
import type { Db } from "../../db/database.ts";
import { readCallersWindow, readStoredText } from "../../db/stored-texts.ts";
import { readOnlyTool, type Tool } from "./tool.ts";

const PAGE_LENGTH = 8000;
/** Of a long line, this much is shown on each side of a match. */
const MATCH_MARGIN = 150;
/** Room for a page's notes, or for a search's last match. */
const PAGE_FRAME = 500;

const Input = z.strictObject({
  id: z.string().trim().max(40).describe("The id given where an output or attached file was cut"),
  search: z
    .string()
    .min(1)
    .max(500)
    .optional()
    .describe("List the lines that hold this text, in any letter case. Not a pattern"),
  line: z.number().int().min(1).optional().describe("Start at this line"),
  offset: z
    .number()
    .int()
    .min(0)
    .optional()
    .describe("Or start at this character, as an earlier page says"),
  length: z
    .number()
    .int()
    .min(100)
    .max(20_000)
    .optional()
    .describe(`How many characters to return; default ${PAGE_LENGTH}`),
});

function countBreaks(text: string, from: number, to: number): number {
  let count = 0;
  for (let at = text.indexOf("\n", from); at >= 0 && at < to; at = text.indexOf("\n", at + 1))
    count++;
  return count;
}

function startOfLine(text: string, line: number): number {
  let at = 0;
  for (let seen = 1; seen < line && at < text.length; seen++)
    at = text.indexOf("\n", at) + 1 || text.length;
  return at;
}

function page(text: string, from: number, length: number): string {
  if (from >= text.length)
    return `[That is past the end. There are ${plural(text.length, "character")}.]`;
  const shown = head(text.slice(from), length);
  const next = from + shown.length;
  const onward =
    next < text.length ? `Continue with offset ${next}, of ${text.length}.` : "That is the end.";
  return `[From line ${countBreaks(text, 0, from) + 1}]\n${shown}\n[${onward}]`;
}

function search(text: string, wanted: string, from: number, length: number): string {
  const pattern = Object.assign(new RegExp(escapeRegExp(wanted), "gi"), {
    lastIndex: from,
  });
  let found = "";
  let [line, counted] = [1, 0];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    if (found.length >= length)
      return `${found}[There are more. Continue with offset ${match.index}.]`;
    line += countBreaks(text, counted, match.index);
    counted = match.index;
    const before =
      text
        .slice(Math.max(0, match.index - MATCH_MARGIN), match.index)
        .split("\n")
        .at(-1) ?? "";
    const [after = ""] = text
      .slice(pattern.lastIndex, pattern.lastIndex + MATCH_MARGIN)
      .split("\n");
    found += `line ${line}, offset ${match.index - before.length}: ${before}${match[0]}${after}\n`;
    pattern.lastIndex += after.length;
  }
  return found || "[No line holds that text.]";
}

export function createReadOutput(db: Db): Tool {
  return readOnlyTool({
    name: "read_output",
    description:
      "Pages through or searches a long output or attached file of this conversation, of which you were shown only the two ends. It needs no approval.",
    summary: "Reads text that this conversation already holds.",
    input: Input,
    async run({ id, search: wanted, line = 1, offset, length: asked = PAGE_LENGTH }, call) {
      const text = await readStoredText(db, call.conversationId, id);
      if (text === undefined)
        return {
          status: "failed",
          output: `This conversation has no stored output with the id "${id}".`,
        };
      // A page that was itself cut for the window would skip text, and its offset would lie.
      const length = Math.min(
        asked,
        excerptLengthFor(await readCallersWindow(db, call.id)) - PAGE_FRAME,
      );
      const from = offset || startOfLine(text, line);
      return { output: wanted ? search(text, wanted, from, length) : page(text, from, length) };
    },
  });
}
