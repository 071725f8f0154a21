import stringWidth from "string-width";

const ESC = "\u001b";
const PIECES = new RegExp(`${ESC}\\[([?\\d;]*)([A-Za-z])|${ESC}[[?\\d;]*$|[^]`, "gu");

/** What a person would see of `raw`, scrollback included. It knows only the sequences that Rove sends. */
export function screenOf(raw: string, height = 24) {
  const rows: string[][] = [[]];
  let [row, column, lowest] = [0, 0, 0];
  for (const [piece, argument, command] of raw.matchAll(PIECES)) {
    const count = Number(argument) || 1;
    // The cursor cannot go back into the scrollback.
    if (command === "A") row = Math.max(0, row - count, lowest - height + 1);
    else if (command === "C") column += count;
    else if (command === "K" || command === "J") {
      rows[row] = rows[row].slice(0, column);
      if (command === "J") rows.length = row + 1;
    } else if (piece === "\r") column = 0;
    else if (piece === "\n") {
      rows[++row] ??= [];
      column = 0;
      lowest = Math.max(lowest, row);
    } else if (!piece.startsWith(ESC)) {
      const width = piece < "\u0300" ? 1 : stringWidth(piece);
      if (width === 0 && column > 0) rows[row][column - 1] += piece;
      for (let cell = 0; cell < width; cell++) rows[row][column++] = cell ? "" : piece;
    }
  }
  return rows.map((cells) => Array.from(cells, (cell) => cell ?? " ").join("")).join("\n");
}
