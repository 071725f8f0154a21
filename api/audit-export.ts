import { stringify } from "csv-stringify/sync";
import type { AuditEntry } from "../core/audit.ts";

export type ExportFormat = {
  type: string;
  start: string;
  entry(entry: AuditEntry): string;
  /** The last line. It also shows that the file is complete. */
  end(head: string): string;
};

const COLUMNS = [
  "seq",
  "at",
  "kind",
  "actor",
  "email",
  "channel",
  "conversationId",
  "callId",
  "rule",
  "details",
  "content",
  "contentDigest",
  "hash",
] as const;

/** A spreadsheet runs a cell that begins like a formula, even after blanks; an apostrophe keeps it text. */
function row(cells: readonly (string | number | null | undefined)[]): string {
  const text = cells.map((cell) =>
    typeof cell === "string" && /^\s*[=+\-@＝＋－＠]|^[\t\r]/.test(cell) ? `'${cell}` : cell,
  );
  return stringify([text], { quoted_string: true, record_delimiter: "windows" });
}

export const EXPORT_FORMATS: Record<"jsonl" | "csv", ExportFormat> = {
  jsonl: {
    type: "application/jsonl; charset=utf-8",
    start: "",
    entry: (entry) => `${JSON.stringify(entry)}\n`,
    end: (head) => `${JSON.stringify({ kind: "head", head })}\n`,
  },
  csv: {
    type: "text/csv; charset=utf-8",
    // Without the byte-order mark, Excel misreads every accent.
    start: `\ufeff${row(COLUMNS)}`,
    entry({ actor, details, content, ...entry }) {
      const cells = {
        ...entry,
        actor: actor?.name,
        email: actor?.email,
        details: JSON.stringify(details),
        content: content && JSON.stringify(content),
      };
      return row(COLUMNS.map((column) => cells[column]));
    },
    end: (head) => row(COLUMNS.map((column) => ({ kind: "head", hash: head })[column as string])),
  },
};
