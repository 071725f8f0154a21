import stringWidth from "string-width";
import { printable } from "../../core/text.ts";
import type { Screen, Style } from "./screen.ts";

export type Row = [style: Style, cells: string[]];

/** Prints rows in columns. Those from `numbersFrom` on line up on the right. */
export function table(screen: Screen, rows: Row[], numbersFrom = Number.POSITIVE_INFINITY): void {
  const widthOf = (cell = ""): number => stringWidth(printable(cell));
  const widths = (rows[0]?.[1] ?? []).map((_, column) =>
    rows.reduce((widest, [, cells]) => Math.max(widest, widthOf(cells[column])), 0),
  );
  for (const [style, cells] of rows) {
    const padded = cells.map((cell, column) => {
      const padding = " ".repeat((widths[column] ?? 0) - widthOf(cell));
      return column < numbersFrom ? cell + padding : padding + cell;
    });
    screen.line([style, padded.join("  ").trimEnd()]);
  }
}
