import * as fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { Markdown } from "../../cli/terminal/markdown.ts";
import { textOf } from "../../cli/terminal/screen.ts";

const plain = (lines) => lines.map((line) => line.map(textOf).join("").trimEnd()).join("\n");

function rendered(pieces, columns = 40) {
  const markdown = new Markdown("https://rove.example.com");
  const lines = pieces.flatMap((piece) => {
    const settled = markdown.add(piece, columns);
    markdown.preview(columns);
    return settled;
  });
  return [...lines, ...markdown.end(columns)];
}

const TABLE = "| Disk | Free |\n|:--|--:|\n| `/` | 22 GB |\n| 数据 | 1 |";

test.each([
  [
    "## A **title**\n\n\n\nWith *some* `code`, 2 * 3 &amp; snake_case_name",
    "A title\n\nWith some code, 2 * 3 & snake_case_name",
  ],
  [
    "- one two three four five six seven eight nine\n  - [x] inner\n10. ten",
    "• one two three four five six seven\n  eight nine\n  ☑ inner\n10. ten",
  ],
  ["> said\n> > twice", "▎ said\n▎ ▎ twice"],
  [
    "1. Run\r\n   ```sh\r\n   du -sh **/* | sort # a line that is wider than forty\r\n   ```",
    "1. Run\n╭─ sh\ndu -sh **/* | sort # a line that is wider than forty\n╰─",
  ],
  ["````\n```\n````", "╭─\n```\n╰─"],
  [TABLE, "Disk │  Free\n─────┼──────\n/    │ 22 GB\n数据 │     1"],
  ["a | b\nc | d", "a | b\nc | d"],
  ["[https://a.example](https://b.example)", "https://a.example (https://b.example)"],
  [
    "[Runbook](/knowledge/1) <https://a.example>",
    "Runbook\n(https://rove.example.com/knowledge/1)\nhttps://a.example",
  ],
  ["List<T> and &#27;[2J \u001b[2J", "List<T> and ⟨U+001B⟩[2J ⟨U+001B⟩[2J"],
])("%j is rendered", (text, expected) => {
  expect(plain(rendered([text]))).toBe(expected);
});

test("emphasis and code carry their styles, even before they are closed", () => {
  const markdown = new Markdown();
  markdown.add("A **bold `wor", 80);
  const [line] = markdown.preview(80);
  expect(plain([line])).toBe("A bold wor");
  expect(line.at(-1)).toEqual([["bold", "cyan"], "wor"]);
});

test("a table too wide for the terminal becomes records", () => {
  const table = "| Name | Remark |\n|-|-|\n| a rather long name | a rather long remark |";
  expect(plain(rendered([table], 20))).toBe(
    "Name: a rather\n  long name\nRemark: a rather\n  long remark",
  );
});

const parts = [
  "\n",
  "\n\n",
  "\r\n",
  " ",
  "word",
  "漢字",
  "😀",
  "**",
  "*",
  "`",
  "# ",
  "- ",
  "1. ",
  "> ",
  "|",
  "\t",
  "\u001b[2J",
  "\u202e",
  "&#7;",
  "&#10;",
  "[a](b)",
  `\n${TABLE}\n`,
];
const documentOf = (units) =>
  fc.string({ unit: fc.constantFrom(...units), maxLength: 60, size: "max" });

test("any cutting of a stream renders the same", async () => {
  await fc.assert(
    fc.property(
      documentOf([...parts, "\n```ts\n", "\n```\n"]),
      fc.array(fc.nat(300)),
      (text, cuts) => {
        const edges = [0, ...cuts.toSorted((a, b) => a - b)];
        const pieces = edges.map((start, index) => text.slice(start, edges[index + 1]));
        expect(rendered(pieces)).toEqual(rendered([text]));
      },
    ),
  );
});

test("outside code, every row fits and holds nothing that a terminal obeys", async () => {
  await fc.assert(
    fc.property(documentOf(parts), fc.integer({ min: 24, max: 100 }), (text, columns) => {
      fc.pre(!text.includes("```"));
      for (const line of rendered([text], columns)) {
        expect(plain([line])).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
        expect(stringWidth(plain([line]))).toBeLessThanOrEqual(columns);
      }
    }),
  );
});

test("a line of very many marks is shown as written", () => {
  for (const line of [`${"*".repeat(1990)}a${"*".repeat(1990)}`, `${"`".repeat(200_000)}x\``])
    expect(plain(rendered([line], 100)).replaceAll("\n", "")).toBe(line);
});
