import { printable } from "../../core/text.ts";
import { clipped, folded, widthOf } from "./lines.ts";
import { coloured } from "./markdown-code.ts";
import { inline } from "./markdown-inline.ts";
import { cellsOf, isDivider, tableLines } from "./markdown-table.ts";
import type { Line, Span } from "./screen.ts";

const FENCE = /^( *)(`{3,}(?![^`]*`)|~{3,})\s*(\S*)/;
const QUOTE = /^ {0,3}(?:> ?){1,8}/;
const HEADING = /^ {0,3}(#{1,6})\s+(.*)$/s;
const RULE = /^ {0,3}([-*_])( *\1){2,} *$/;
const ITEM = /^( *)([-*+]|\d{1,9}[.)]) +(?:\[([ xX])\] +)?(.*)$/s;
/** No more than this of an unfinished line or table could be on the screen. */
const PREVIEW = { characters: 4000, rows: 60 };

type State = {
  fence?: { mark: string; indent: number; language: string; isQuoted: boolean };
  /** Lines that are a table, or with just one, may turn out to be its head. */
  table: string[];
  /** Blank lines are printed only between others, and one for many. */
  gap: "start" | "due" | "none";
};

/**
 * Renders Markdown as it arrives. A terminal cannot change what has scrolled away, so each line is
 * settled when it ends, and a table when it does; until then they can be previewed.
 */
export class Markdown {
  readonly #origin: string | undefined;
  #state: State = { table: [], gap: "start" };
  #unfinished = "";
  #columns = 80;

  /** `origin` completes links that are only a path. */
  constructor(origin?: string) {
    this.#origin = origin;
  }

  /** Gives the rows that this piece settles. */
  add(piece: string, columns: number): Line[] {
    this.#columns = columns;
    const [first = "", ...rest] = piece.split("\n");
    const lines = [this.#unfinished + first, ...rest];
    this.#unfinished = lines.pop() ?? "";
    return lines.flatMap((line) => this.#line(line));
  }

  /** Gives all the rows that are left. */
  end(columns: number): Line[] {
    const lines = this.#unfinished ? this.add("\n", columns) : [];
    this.#columns = columns;
    return [...lines, ...this.#endTable(), ...this.#endFence()];
  }

  /** What `end` would give now, with marks that are still open taken as closed. */
  preview(columns: number): Line[] {
    const { table, fence } = this.#state;
    const copy = new Markdown(this.#origin);
    copy.#state = {
      ...this.#state,
      table: [...table.slice(0, 2), ...table.slice(2).slice(-PREVIEW.rows)],
    };
    const text = this.#unfinished.slice(-PREVIEW.characters);
    copy.#unfinished = fence ? text : closed(text);
    return copy.end(columns);
  }

  #line(raw: string): Line[] {
    const line = printable(raw.replace(/\r$/, ""));
    const { fence, table } = this.#state;
    if (fence && (!fence.isQuoted || QUOTE.test(line))) return this.#code(line, fence);
    if (fence) return [...this.#endFence(), ...this.#line(raw)];
    const [header] = table;
    const isRow = line.includes("|") && !FENCE.test(line) && !QUOTE.test(line);
    if (header !== undefined && isRow && (table.length > 1 || isDivider(line, header))) {
      table.push(line);
      return [];
    }
    const before = this.#endTable();
    if (!isRow) return [...before, ...this.#block(line)];
    this.#state.table = [line];
    return before;
  }

  #block(line: string): Line[] {
    if (!line.trim()) {
      if (this.#state.gap === "none") this.#state.gap = "due";
      return [];
    }
    const quote = QUOTE.exec(line)?.[0] ?? "";
    const text = line.slice(quote.length).replace(/^\t+/, (tabs) => "    ".repeat(tabs.length));
    const bars: Span = ["dim", "▎ ".repeat(quote.split(">").length - 1)];
    const [, indent = "", mark, language = ""] = FENCE.exec(text) ?? [];
    if (mark) {
      const isQuoted = quote !== "";
      this.#state.fence = {
        mark,
        indent: indent.length,
        language: language.toLowerCase(),
        isQuoted,
      };
      return this.#spaced([clipped([["dim", `╭─ ${language}`.trim()]], this.#columns)]);
    }
    const rows = this.#prose(text, Math.max(2, this.#columns - widthOf(bars)));
    return this.#spaced(rows.map((row) => [bars, ...row]));
  }

  #prose(text: string, columns: number): Line[] {
    if (text.length < 200 && RULE.test(text)) return [[["dim", "─".repeat(Math.min(columns, 40))]]];
    const [, level, title] = HEADING.exec(text) ?? [];
    if (level && title) {
      const line = inline(title, this.#origin, level.length < 3 ? ["bold", "magenta"] : ["bold"]);
      return folded(line, columns, true);
    }
    const [, spaces = /^ */.exec(text)?.[0] ?? "", marker, box, rest = text.trim()] =
      ITEM.exec(text) ?? [];
    const bullet = marker && (/\d/.test(marker) ? marker : spaces ? "◦" : "•");
    const tick = box && (box === " " ? "☐" : "☑");
    const indent = spaces.slice(0, Math.floor(columns / 3));
    const lead = indent + (bullet ? `${tick ?? bullet} ` : "");
    return folded(inline(rest, this.#origin), Math.max(2, columns - lead.length), true).map(
      (row, index) => [index ? " ".repeat(lead.length) : lead, ...row],
    );
  }

  /** Code gets no margin and no breaks, so that it can be copied. */
  #code(line: string, { mark, indent, language, isQuoted }: NonNullable<State["fence"]>): Line[] {
    const code = isQuoted ? line.replace(QUOTE, "") : line;
    const margin = /^ */.exec(code)?.[0].length ?? 0;
    const isEnd =
      margin < indent + 4 && code.trim().startsWith(mark) && /^(`+|~+)$/.test(code.trim());
    return isEnd ? this.#endFence() : [coloured(code.slice(Math.min(margin, indent)), language)];
  }

  #endFence(): Line[] {
    if (!this.#state.fence) return [];
    this.#state.fence = undefined;
    return [[["dim", "╰─"]]];
  }

  #endTable(): Line[] {
    const [header, divider, ...body] = this.#state.table;
    this.#state.table = [];
    if (header === undefined) return [];
    if (divider === undefined) return this.#block(header);
    const rows = [header, ...body].map((row, index) =>
      cellsOf(row).map((cell) => inline(cell, this.#origin, index ? [] : ["bold"])),
    );
    return this.#spaced(tableLines(rows, cellsOf(divider), this.#columns));
  }

  #spaced(lines: Line[]): Line[] {
    const isDue = this.#state.gap === "due";
    this.#state.gap = "none";
    return isDue ? [[], ...lines] : lines;
  }
}

/** Closes the code or bold text that an unfinished line is in, so that its marks do not flash by. */
function closed(text: string): string {
  const start = text.replace(/[*`]{1,3}$/, "").trimEnd();
  const isOpen = (mark: string): boolean => start.split(mark).length % 2 === 0;
  return FENCE.test(start) ? start : start + (isOpen("`") ? "`" : "") + (isOpen("**") ? "**" : "");
}
