import * as fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_PASSAGE_LENGTH, toPassages } from "../../activities/knowledge/passages.ts";
import { readDocument } from "../../activities/knowledge/read.ts";
import { fuse } from "../../activities/knowledge/search.ts";
import { DocumentPath } from "../../core/knowledge.ts";
import { createRanking } from "../../core/ranking.ts";
import { wordsOf } from "../../core/words.ts";
import { pdfOf, RUNBOOK } from "./documents.ts";

const read = (path: string, content: string | Buffer, secrets: string[] = []) =>
  readDocument({ path, bytes: new Uint8Array(Buffer.from(content)), secrets });

async function outline(path: string, content: string) {
  const { title, passages } = await read(path, content);
  return [title, ...passages.map(({ headings, page, text }) => [page ?? headings.join(">"), text])];
}

test("Markdown is cut at its headings, and a comment in code is not one", async () => {
  expect(await outline("a.md", RUNBOOK)).toEqual([
    "Payments runbook",
    ["", "Who to call when card payments fail."],
    ["Failover>Steps", expect.stringMatching(/^Promote.*# not a heading\npg_ctl promote\n```$/s)],
    ["Errors", expect.stringMatching(/^ERR_CONN_RESET/)],
  ]);
});

test("front matter gives the title, underlined headings count, and a lone heading is kept", async () => {
  const source =
    '---\ntitle: "Rules: all"\nowner: sre\n---\nOne\n===\nText\n\n---\n## No Fridays\n';
  expect(await outline("a.md", source)).toEqual([
    "Rules: all",
    ["", "owner: sre"],
    ["One", "Text\n\n---"],
    ["One>No Fridays", "No Fridays"],
  ]);
});

test("a file saved on Windows reads like a clean one", async () => {
  const source = `---\ntitle: Cards\n---\n${RUNBOOK}`;
  const saved = `\ufeff${source.replaceAll("\n", "\r\n")}`;
  expect(await read("a.MD", saved)).toEqual(await read("a.md", source));
  expect(DocumentPath.parse(".\\docs\\\\Cafe\u0301.md")).toBe("docs/Café.md");
});

test("HTML gives its text, headings and tables, and no script, style or image", async () => {
  const page = `<html><head><title>Leave &amp; pay</title><style>p{color:red}</style></head><body>
    <script>steal()</script><h2>Days <em>off</em></h2><p>Ask first.<img src="x.png"></p>
    <table><tr><th>Kind</th><th>Days</th></tr><tr><td>Annual</td><td>25</td></tr></table></body>`;
  expect(await outline("a.html", page)).toEqual([
    "Leave & pay",
    [
      "Days off",
      expect.stringMatching(/^Ask first\.\s+Kind \| Days \|\n--- \| --- \|\nAnnual \| 25 \|$/),
    ],
  ]);
});

test.each([
  ["<del>500</del><ins>200</ins>, 10<sup>6</sup>", "[struck out: 500] 200, 10^(6)"],
  ["<summary>a</summary>b<figure>c</figure><address>d</address>", "a\nb\nc\nd"],
  ["<ac:plain-text-body><![CDATA[a > b\n  <c>]]></ac:plain-text-body>", "a > b\n  <c>"],
  ["<table><tr><td><p>a</p><td><p>b</p><tr><td><p>c</p><td>d</table>", "a | b |\nc | d |"],
  ["<body>a</body> b", "a b"],
])("the HTML %s keeps its meaning", async (page, text) => {
  expect(await outline("a.html", page)).toEqual(["a.html", ["", text]]);
});

test("a heading loses its links, and thousands of unclosed tags lose no text", async () => {
  const page = '<h1>Failover<a href="#f">¶</a></h1><h2><a href="https://x.test">Steps</a></h2>Go';
  expect(await outline("a.html", page)).toEqual(["Failover", ["Steps", "Go"]]);
  const { passages } = await read("a.html", "<font>a<br><div>b".repeat(4000));
  expect(passages.map(({ text }) => text.replace(/\s/g, "")).join("")).toBe("ab".repeat(4000));
});

test("Markdown's comments are dropped outside code, and a fence may open on a list line", async () => {
  const code = "- ```sh\n  # list <!-- all -->\n  ```";
  const source = `---\n# ours\ntitle: Real\n---\n${code}\n## Next\n<!--\n## Old\n\nrm\n-->\nnew<!-- x --> \`<!-- y -->\` <!-- z`;
  expect(await outline("a.md", source)).toEqual([
    "Real",
    ["", code],
    ["Next", "new `<!-- y -->` <!-- z"],
  ]);
});

test("each passage of a long table has its header, and whole rows", async () => {
  const header = ["| Country | Days |", "|--|--|"];
  const rows = Array.from({ length: 150 }, (_, index) => `| St. Land ${index} | 25 |`);
  const { passages } = await read("a.md", [...header, ...rows].join("\n"));
  const lines = passages.map(({ text }) => text.split("\n"));
  expect(lines.map((each) => each.slice(0, 2))).toEqual([header, header, header]);
  expect(lines.flatMap((each) => each.slice(2))).toEqual(rows);
});

test("a PDF is cut at its pages, and says how many had no text", async () => {
  const pdf = pdfOf(["First page", "", "Third page"]);
  expect(await outline("a.pdf", pdf)).toEqual(["a.pdf", [1, "First page"], [3, "Third page"]]);
  expect((await read("a.pdf", pdf)).problem).toContain("1 of its 3 pages");
});

test.each([
  ["encrypted", "a.pdf", pdfOf(["Hidden"], { encrypted: true })],
  ["may be a scan", "a.pdf", pdfOf(["", ""])],
  ["damaged", "a.pdf", pdfOf(["Cut short"]).slice(0, 60)],
  ["no text", "a.md", " \n\n"],
  ["a.txt, line 2, is not UTF-8", "docs/a.txt", Buffer.from("One\nCaf\xe9", "latin1")],
  ["limit of 10,000,000 characters", "a.txt", "a ".repeat(5_000_001)],
])("a bad file's reason says: %s", async (reason, path, content) => {
  await expect(read(path, content)).rejects.toThrow(reason);
});

test("a secret is masked even where a cut would split it, and NUL is made storable", async () => {
  const source = `# open sesame\n${"x".repeat(MAX_PASSAGE_LENGTH - 6)} open sesame \0`;
  const reading = JSON.stringify(await read("a.md", source, ["open sesame"]));
  expect(reading).not.toMatch(/open|sesame|u0000/);
  expect(reading).toContain("[secret] ␀");
});

test("passages are short, whole characters, and lose nothing but blanks", async () => {
  const piece = fc.constantFrom("word ", "\n", "\n\n", "End. ", "😀".repeat(333), "漢".repeat(501));
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 60, size: "max" }), (pieces) => {
      const passages = toPassages([{ headings: [], page: null, text: pieces.join("") }]);
      const texts = passages.map(({ text }) => text);
      expect(texts.join("").replace(/\s/g, "")).toBe(pieces.join("").replace(/\s/g, ""));
      expect(texts.every((text) => text.length <= MAX_PASSAGE_LENGTH && text.isWellFormed())).toBe(
        true,
      );
      expect(new Set(passages.map(({ key }) => key)).size).toBe(passages.length);
    }),
    { seed: 5 },
  );
});

test("no word holds anything that a Postgres query would obey", async () => {
  await fc.assert(
    fc.property(fc.string({ unit: "binary" }), fc.string(), (wide, plain) => {
      expect(wordsOf(wide + plain).join("")).not.toMatch(/[\s'\\&|!():*<\0]/);
    }),
    { seed: 5 },
  );
});

test.each([
  ["process", "list_processes"],
  ["addresses", "get_address"],
  ["meeting", "list_meetings"],
  ["setting", "get_settings"],
  ["bucket", "listS3Buckets"],
  ["github", "GitHub"],
  ["ディスク", "ディスクがいっぱいのときに使う"],
])("among tools and skills, %s finds %s", (query, name) => {
  const search = createRanking([name, "other"], (each) => ({ name: each, description: "" }));
  expect(search(query)).toEqual([name]);
});

test("what both rankings list comes first", () => {
  expect(
    fuse([
      ["a", "b"],
      ["c", "b"],
    ]),
  ).toEqual(["b", "a", "c"]);
});
