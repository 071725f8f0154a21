import { createRequire } from "node:module";

/** Rendered rows that stay below the output, and are taken back before more of it is written. */
export type Frame = { rows: string[]; cursor: { row: number; column: number } };

const WRAP_OFF = "\u001b[?7l";
const WRAP_ON = "\u001b[?7h";

const require = createRequire(import.meta.url);

/** Loaded on first use, because every command imports this file and most never need it. */
function stringWidth(text: string): number {
  return (require("string-width") as typeof import("string-width")).default(text);
}

const up = (rows: number): string => (rows > 0 ? `\u001b[${rows}A` : "");
const right = (columns: number): string => (columns > 0 ? `\u001b[${columns}C` : "");

/** Keeps the cursor's row and what is below it, since a row that scrolled away cannot be erased. */
export function cropped({ rows, cursor }: Frame, height: number): Frame {
  const top = Math.max(0, Math.min(cursor.row, rows.length - height));
  return { rows: rows.slice(top, top + height), cursor: { ...cursor, row: cursor.row - top } };
}

/** `openLine` is the output's unfinished last line, if it has one. */
export function drawing({ rows, cursor }: Frame, openLine: string): string {
  const back = `${up(rows.length - 1 - cursor.row)}\r${right(cursor.column)}`;
  return `${openLine && "\n"}${WRAP_OFF}${rows.join("\n")}${WRAP_ON}${back}`;
}

/** A terminal that has become narrower than `drawnAt` has wrapped the rows anew. */
export function erasing(
  { rows, cursor }: Frame,
  openLine: string,
  drawnAt: number,
  columns: number,
): string {
  const heightOf = (row: string): number =>
    columns < drawnAt ? Math.ceil(Math.min(stringWidth(row), drawnAt) / columns) || 1 : 1;
  const above = rows.slice(0, cursor.row).reduce((sum, row) => sum + heightOf(row), 0);
  const within = Math.min(
    Math.floor(cursor.column / columns),
    heightOf(rows[cursor.row] ?? "") - 1,
  );
  const back = openLine && up(1) + right(((stringWidth(openLine) - 1) % columns) + 1);
  // Clearing the first row by itself keeps tmux from saving a whole screen to its history.
  return `${up(above + within)}\r\u001b[K\u001b[C\u001b[J\r${back}`;
}
