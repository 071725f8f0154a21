import { folded, widthOf } from "./lines.ts";
import type { Line, Span } from "./screen.ts";

/** A table whose columns would be narrower than this is shown as one record after another. */
const MIN_COLUMN = 10;
const GAP = 3;

/** The cells of a table's row, as written. */
export function cellsOf(row: string): string[] {
  const cells = row.trim().split(/(?<!\\)\|/);
  if (cells[0] === "") cells.shift();
  if (cells.at(-1) === "") cells.pop();
  return cells.map((cell) => cell.trim().replaceAll("\\|", "|"));
}

/** Whether `row` is the line of dashes that makes `header` the head of a table. */
export function isDivider(row: string, header: string): boolean {
  const cells = cellsOf(row);
  return (
    row.includes("|") &&
    cells.length === cellsOf(header).length &&
    cells.every((cell) => /^:?-+:?$/.test(cell))
  );
}

/** `dividers` are the cells of the line of dashes, whose colons align the columns. */
export function tableLines(rows: Line[][], dividers: string[], columns: number): Line[] {
  const count = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const natural = Array.from({ length: count }, (_, index) =>
    rows.reduce((widest, row) => Math.max(widest, widthOf(...(row[index] ?? []))), 1),
  );
  // The widest columns give way first.
  let cap = columns;
  const total = (): number =>
    natural.reduce((sum, width) => sum + Math.min(width, cap) + GAP, -GAP);
  while (cap >= MIN_COLUMN && total() > columns) cap--;
  if (cap < MIN_COLUMN) return records(rows, columns);
  const widths = natural.map((width) => Math.min(width, cap));

  const [head = [], ...body] = rows.map((row) => {
    const cells = widths.map((width, index) => folded(row[index] ?? [], width));
    const height = Math.max(...cells.map((cell) => cell.length));
    return Array.from({ length: height }, (_, level) =>
      widths.flatMap((width, index): Line => {
        const part = cells[index]?.[level] ?? [];
        const spare = Math.max(0, width - widthOf(...part));
        const divider = dividers[index] ?? "";
        const left = !divider.endsWith(":") ? 0 : divider.startsWith(":") ? spare >> 1 : spare;
        const end: Line = index < count - 1 ? [" ".repeat(spare - left), ["dim", " │ "]] : [];
        return [" ".repeat(left), ...part, ...end];
      }),
    );
  });
  const rule: Span = ["dim", widths.map((width) => "─".repeat(width)).join("─┼─")];
  const isFolded = body.some((row) => row.length > 1);
  return [
    ...head,
    [rule],
    ...body.flatMap((row, index) => (isFolded && index ? [[rule], ...row] : row)),
  ];
}

function records([head = [], ...body]: Line[][], columns: number): Line[] {
  if (body.length === 0) return head.flatMap((cell) => folded(cell, columns));
  return body.flatMap((row, index) => [
    ...(index ? [[]] : []),
    ...row.flatMap((cell, column) =>
      folded([...(head[column] ?? []), ": ", ...cell], columns - 2).map((line, level) =>
        level ? ["  ", ...line] : line,
      ),
    ),
  ]);
}
