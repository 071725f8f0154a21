import type { DocumentFilter } from "../../core/api/knowledge.ts";
import { type Document, describeProgress, labelOf, linkOf } from "../../core/knowledge.ts";
import { excerpt, plural } from "../../core/text.ts";
import { confirm } from "../confirm.ts";
import { connect, type Server } from "../connect.ts";
import { readPages } from "../lists.ts";
import type { Json, Yes } from "../options.ts";
import { done, stdout } from "../terminal/screen.ts";
import { type Row, table } from "../terminal/table.ts";
import { paragraph } from "../terminal/wrap.ts";

export type ListOptions = { failed?: boolean; json?: boolean };

const EXCERPT_LENGTH = 400;
const STYLES = { waiting: "dim", ready: [], failed: "red" } satisfies Record<string, Row[0]>;

export function fetchDocuments(
  server: Server,
  filter: Pick<DocumentFilter, "filter" | "status">,
): Promise<Document[]> {
  return readPages((page) => server.call("listDocuments", { query: { ...filter, ...page } }));
}

export async function listDocuments(
  filter: string | undefined,
  { failed, json }: ListOptions,
): Promise<void> {
  const server = await connect();
  const documents = await fetchDocuments(server, { filter, status: failed ? "failed" : undefined });
  if (json) return stdout.json({ items: documents });
  if (documents.length === 0) {
    const advice = "There are no documents. Add some with `rove knowledge add FOLDER`.";
    return stdout.line(["dim", filter || failed ? "No document matches." : advice]);
  }
  const rows = documents.map(
    ({ path, status, passages }): Row => [STYLES[status], [path, status, String(passages)]],
  );
  table(stdout, [["dim", ["Path", "Status", "Passages"]], ...rows], 2);
  for (const { path, problem } of documents)
    if (problem) paragraph(stdout, "yellow", `${path}: ${problem}`);
  const status = await server.call("getKnowledge");
  const progress = describeProgress(status);
  if (progress) stdout.line(["dim", `${progress.label}.`]);
  if (status.embedding?.problem) paragraph(stdout, "yellow", status.embedding.problem);
}

export async function search(q: string, { json }: Json): Promise<void> {
  const server = await connect();
  const found = await server.call("searchKnowledge", { query: { q } });
  if (json) return stdout.json(found);
  if (found.items.length === 0) stdout.line(["dim", "No passage matches."]);
  for (const [index, hit] of found.items.entries()) {
    if (index > 0) stdout.line();
    stdout.line(["bold", labelOf(hit)], ["dim", `  ${hit.path}`]);
    paragraph(stdout, [], excerpt(hit.text, EXCERPT_LENGTH));
    stdout.line(["cyan", server.origin + linkOf(hit)]);
  }
  if (found.fellBack)
    stdout.line(["yellow", "The embedding model did not answer, so only words were matched."]);
}

export async function remove(path: string, options: Yes): Promise<void> {
  const server = await connect();
  await confirm(options, `Remove ${path}, or if it is a folder, every document in it?`);
  const { removed } = await server.call("removeDocuments", { query: { path } });
  done(`Removed ${plural(removed, "document")}.`);
}
