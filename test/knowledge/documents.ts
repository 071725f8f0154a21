import { expect, vi } from "vitest";
import type { Client } from "../../core/api/client.ts";
import { describeProgress } from "../../core/knowledge.ts";

export const RUNBOOK = `# Payments runbook

Who to call when card payments fail.

## Failover

### Steps

Promote the replica, then point payments-api at it.

\`\`\`sh
# not a heading
pg_ctl promote
\`\`\`

## Errors

ERR_CONN_RESET means that the pool is exhausted. See /etc/pgbouncer/pgbouncer.ini.
`;

/** A PDF with one line of text on each page. An encrypted one has a password that nobody knows. */
export function pdfOf(pages: string[], { encrypted = false } = {}) {
  const noise = `<${"ab".repeat(32)}>`;
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, at) => `${5 + 2 * at} 0 R`).join(" ")}]>>`,
    "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    `<</Filter/Standard/V 1/R 2/P -4/O${noise}/U${noise}>>`,
    ...pages.flatMap((text, at) => {
      const content = text && `BT /F1 12 Tf 72 720 Td (${text}) Tj ET`;
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R>>>>/Contents ${6 + 2 * at} 0 R>>`,
        `<</Length ${content.length}>>\nstream\n${content}\nendstream`,
      ];
    }),
  ];
  let file = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [at, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${at + 1} 0 obj\n${object}\nendobj\n`;
  }
  const lock = encrypted ? `/Encrypt 4 0 R/ID[${noise}${noise}]` : "";
  return `${file}${table}trailer\n<</Size ${objects.length + 1}/Root 1 0 R${lock}>>\nstartxref\n${file.length}\n%%EOF\n`;
}

export function knowledgeOf({ api }: { api: Client }) {
  const upload = (path: string, content: string) =>
    api.call("uploadDocument", { query: { path }, file: new Blob([content]) });
  const indexed = (patience = { timeout: 60_000, interval: 75 }) =>
    vi.waitFor(async () => {
      const status = await api.call("getKnowledge");
      expect(describeProgress(status)).toBeUndefined();
      return status;
    }, patience);
  const search = (q: string) => api.call("searchKnowledge", { query: { q } });
  return {
    upload,
    indexed,
    search,
    async add(files: Record<string, string>) {
      for (const [path, content] of Object.entries(files)) await upload(path, content);
      return indexed();
    },
    paths: async (q: string) => (await search(q)).items.map(({ path }) => path),
    list: async (filter?: string) => (await api.call("listDocuments", { query: { filter } })).items,
    remove: (path: string) => api.call("removeDocuments", { query: { path } }),
  };
}
