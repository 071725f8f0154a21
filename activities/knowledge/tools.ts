import { z } from "zod";
import { excerptLengthFor } from "../../core/bounded-text.ts";
import {
  type Hit,
  type KnowledgeAdapter,
  labelOf,
  linkOf,
  MAX_QUERY_LENGTH,
} from "../../core/knowledge.ts";
import { excerpt, head } from "../../core/text.ts";
import { findDocument } from "../../db/knowledge/documents.ts";
import { findOrdinal, readPassages } from "../../db/knowledge/passages.ts";
import { readCallersWindow } from "../../db/stored-texts.ts";
import type { Basics } from "../services.ts";
import { type Result, type Run, readOnlyTool, type Tool } from "../tools/tool.ts";

const PASSAGES_AT_ONCE = 6;
/** Room for the notes after the passages. */
const FRAME = 300;
const MAX_LABEL_LENGTH = 200;

const LINK = /\/knowledge\/([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?:\?passage=(\w+))?/;

const SearchInput = z.strictObject({
  query: z
    .string()
    .trim()
    .min(1)
    .max(MAX_QUERY_LENGTH)
    .describe("A question or key words, in the language of the documents"),
});

const ReadInput = z.strictObject({
  link: z.string().max(500).regex(LINK).describe("A link from search_knowledge or read_knowledge"),
});

export const INSTRUCTIONS =
  "The company's own documents, such as runbooks and policies, can be searched with search_knowledge: search before you answer anything that they may cover. Link each passage that you rely on in Markdown, with its title and its exact link.";

export function createKnowledgeTools(
  { db, settings }: Basics,
  search: KnowledgeAdapter["search"],
): Tool[] {
  const fullLink = (hit: Hit): string => new URL(linkOf(hit), settings.ROVE_URL).href;
  const titleOf = (hit: Hit): string => excerpt(labelOf(hit), MAX_LABEL_LENGTH);

  /** As many whole passages as the caller's window takes. The first is cut if it must be. */
  async function quote(
    hits: Hit[],
    call: Run,
  ): Promise<Required<Pick<Result, "output" | "citations">>> {
    const room = excerptLengthFor(await readCallersWindow(db, call.id)) - FRAME;
    const quoted: Hit[] = [];
    let output = "";
    for (const hit of hits) {
      const block = `Title: ${titleOf(hit)}\nLink: ${fullLink(hit)}\n${hit.text}\n\n`;
      if (output && output.length + block.length > room) break;
      output += block.length > room ? `${head(block, room)}…\n\n` : block;
      quoted.push(hit);
    }
    return { output, citations: quoted.map((hit) => ({ title: titleOf(hit), path: linkOf(hit) })) };
  }

  const searchKnowledge = readOnlyTool({
    name: "search_knowledge",
    description:
      "Searches the company's documents, and answers with the best passages and their links. It needs no approval.",
    summary: "Searches the company's documents.",
    input: SearchInput,
    async run({ query }, call) {
      const { items, fellBack } = await search(query, PASSAGES_AT_ONCE);
      const { output, citations } = await quote(items, call);
      const note = fellBack ? "[Searching by meaning is down, so only words were matched.]" : "";
      return { citations, output: (output || "[No passage matches. Try other words.]\n") + note };
    },
  });

  const readKnowledge = readOnlyTool({
    name: "read_knowledge",
    description:
      "Reads a company document onward from a passage, and gives links to the text before and after. It needs no approval.",
    summary: "Reads one of the company's documents.",
    input: ReadInput,
    async run({ link }, call) {
      const [, documentId = "", key] = LINK.exec(link) ?? [];
      const document = await findDocument(db, documentId);
      const at = key ? await findOrdinal(db, documentId, key) : 0;
      if (!document || at === undefined)
        return { status: "failed", output: "That has been changed or removed. Search again." };
      const from = Math.max(0, at - PASSAGES_AT_ONCE / 2);
      const passages = await readPassages(db, documentId, [from, at + PASSAGES_AT_ONCE]);
      const { path, title } = document;
      const hits = passages.map((passage) => ({ ...passage, documentId, path, title }));
      const onward = hits.slice(at - from);
      const { output, citations } = await quote(onward.slice(0, PASSAGES_AT_ONCE), call);
      const [earlier, next] = [at > 0 && hits[0], onward[citations.length]];
      const notes = [
        earlier && `[Earlier text: ${fullLink(earlier)}]`,
        next ? `[It goes on: ${fullLink(next)}]` : "[That is the end.]",
      ];
      return { citations, output: output + notes.filter(Boolean).join("\n") };
    },
  });

  return [searchKnowledge, readKnowledge];
}
