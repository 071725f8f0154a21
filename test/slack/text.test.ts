import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { renderMarkdown } from "../../activities/channels/slack/markdown.ts";
import { messageText, plainText } from "../../activities/channels/slack/message-text.ts";
import { escapeText, literal } from "../../activities/channels/slack/rich-text.ts";
import { textOf } from "../support/slack-messages.ts";
import { nodesOf, pingsOf, refusalOf } from "../support/slack-rules.ts";

/** Renders, and holds every message to Slack's rules and to the room left for a footer. */
function render(markdown: string) {
  const messages = renderMarkdown(markdown);
  for (const message of messages) {
    const json = JSON.stringify(message.blocks);
    expect(refusalOf("chat.update", message)).toBeUndefined();
    expect(pingsOf(message)).toEqual([]);
    expect(message.text.length).toBeLessThanOrEqual(3500);
    expect(message.text).not.toMatch(/[<>]|\p{Surrogate}/u);
    expect(json.length).toBeLessThan(10_000);
    expect(json).not.toMatch(/<[!@#]/);
  }
  return messages;
}

const elements = (markdown: string) =>
  render(markdown).flatMap((each) => each.blocks.flatMap((block) => block.elements));
const plain = (markdown: string) =>
  render(markdown)
    .map((each) => each.text)
    .join("\n");
const links = (markdown: string) =>
  nodesOf(elements(markdown)).filter((node) => node.type === "link");
const text = (words: string, style?: object) => ({
  type: "text",
  text: words,
  ...(style && { style }),
});
const section = (words: string) => ({ type: "rich_text_section", elements: [text(words)] });
const solid = (words: string) => words.replace(/\s/g, "");
const repeated = (pieces: string[], most: number) =>
  fc
    .array(
      fc.tuple(
        fc.constantFrom(...pieces),
        fc.oneof(fc.constant(1), fc.constant(1), fc.integer({ min: 1, max: most })),
      ),
      { maxLength: 25, size: "max" },
    )
    .map((runs) => runs.map(([piece, count]) => piece.repeat(count)).join(""));

describe("Markdown for Slack", () => {
  test("styles are kept, code is unchanged, and mentions are only text", () => {
    expect(elements("**down _now_** ~~up~~ `a**b &amp;` <!channel> <@U1>")[0]?.elements).toEqual([
      text("down ", { bold: true }),
      text("now", { bold: true, italic: true }),
      text(" "),
      text("up", { strike: true }),
      text(" "),
      text("a**b &amp;", { code: true }),
      text(" <"),
      text("!channel> <"),
      text("@U1>"),
    ]);
  });

  test.each([
    ["", ""],
    [" \n\n", ""],
    ["```\n```", ""],
    ["\uFEFF# Disk\r\n\r\nFull\r\nagain", "Disk\n\nFull\nagain"],
    [
      "a &lt; b &amp;amp; &copy; &#x1F600; &#38;lt; \\&amp; &nope;",
      "a &lt; b &amp;amp; © 😀 &amp;lt; &amp;amp; &amp;nope;",
    ],
    ["<b>x</b> Vec<T>", "&lt;b&gt;x&lt;/b&gt; Vec&lt;T&gt;"],
    ["from ~5 to~ 9 in snake_case_name", "from ~5 to~ 9 in snake_case_name"],
    ["- [x] done\n- [ ] open", "• ☑ done\n• ☐ open"],
    ["- [x] done\n\n- [ ] open", "• ☑ done\n• ☐ open"],
    ["0. zero\n1. one", "0. zero\n\n1. one"],
    ["[the **log**](https://a.example/x)", "the log (https://a.example/x)"],
    ["[run](javascript:alert(1)) [file](src/a.ts)", "run (javascript:alert(1)) file (src/a.ts)"],
  ])("%j reads as %j", (markdown, expected) => {
    expect(plain(markdown)).toBe(expected);
  });

  test("a table lines up, wide characters too", () => {
    expect(elements("| Host | Free |\n|---|--:|\n| 東京 | **3** |\n| web-10 | 120 |")).toEqual([
      {
        type: "rich_text_preformatted",
        elements: [text("Host    Free\n------  ----\n東京       3\nweb-10   120")],
      },
    ]);
  });

  test("lists nest, and numbering carries on past what interrupts it", () => {
    const list = { type: "rich_text_list", indent: 0, style: "ordered" };
    expect(elements("3. a\n   - b\n   - c\n4. d\n   ```\n   ls\n   ```\n5. e\n\n> q")).toEqual([
      { ...list, offset: 2, elements: [section("a")] },
      { ...list, style: "bullet", indent: 1, elements: [section("b"), section("c")] },
      { ...list, offset: 3, elements: [section("d")] },
      { type: "rich_text_preformatted", elements: [text("ls")] },
      { ...list, offset: 4, elements: [section("e")] },
      { type: "rich_text_quote", elements: [text("q")] },
    ]);
  });

  test("images become links, and only web and mail addresses are linked", () => {
    const markdown = `![s](http://a.example/p?a=1&amp;b) ![][r] <img src="http://c.example/"> ops@a.example
<slack://open> [x](data:text/html,1)\n\n[r]: https://b.example/i.png`;
    expect(links(markdown)).toEqual([
      { type: "link", text: "s", url: "http://a.example/p?a=1&b" },
      { type: "link", text: "https://b.example/i.png", url: "https://b.example/i.png" },
      { type: "link", text: "ops@a.example", url: "mailto:ops@a.example" },
    ]);
  });

  test("a long reply is split between paragraphs, then words, then characters", () => {
    const paragraph = "word ".repeat(400).trim();
    expect(render(`${paragraph}\n\n${paragraph}`).map(textOf)).toEqual([paragraph, paragraph]);
    for (const each of render("words ".repeat(2000))) expect(each.text).toMatch(/^(words ?)+$/);
    for (const each of render("👩‍👩‍👧".repeat(1000))) expect(each.text).toMatch(/^(👩‍👩‍👧)+$/u);
  });

  test("50,000 characters of code stay code, line for line", () => {
    const code = Array.from({ length: 2500 }, (_, line) => `  # **${line}** && a <b>`).join("\n");
    const parts = elements(`\`\`\`sh\n${code}\n\`\`\`\n**end**`);
    expect(parts.pop()?.elements).toEqual([text("end", { bold: true })]);
    expect(new Set(parts.map((part) => part.type))).toEqual(new Set(["rich_text_preformatted"]));
    expect(parts.map((part) => textOf({ blocks: [part] })).join("\n")).toBe(code);
  });

  test("a long list keeps its numbers, and a long table stays a table", () => {
    const items = Array.from({ length: 1500 }, (_, index) => `${index + 1}. item ${index + 1}`);
    expect(plain(items.join("\n"))).toBe(items.join("\n"));
    for (const list of elements(items.join("\n")))
      expect(list.elements[0]).toEqual(section(`item ${Number(nodesOf(list)[0]?.offset) + 1}`));
    expect(plain(`a|b\n-|-\n${items.map((_, row) => `row ${row}|cell\n`).join("")}`)).not.toContain(
      "|",
    );
  });

  test.each([">", "- ", "*a ", "[", "[a](", "`a``", "<a ", "_*", "a@", " ", "a|", "> a\nb\n"])(
    "a flood of %j loses no words",
    (piece) => {
      const flood = piece.repeat(30_000 / piece.length);
      const result = plain(`first\n\n${flood} middle\n\n**last**`);
      expect(result).toMatch(/^first.*middle\s+last$/s);
      expect(result.match(/\ba\b/g)?.length).toBe(flood.match(/\ba\b/g)?.length);
    },
  );

  test("any Markdown keeps to the rules, and its words arrive in order", async () => {
    const pieces = [
      ...[
        "Ж",
        "Ж ",
        "\n",
        "\n\n",
        "**",
        "_",
        "`",
        "\n```\n",
        "\n- ",
        "\n1. ",
        "\n> ",
        "\n# ",
        "  ",
        "&",
        '"',
      ],
      ...[
        "<!here>",
        "<@U1>",
        "<",
        "!",
        "😀",
        "\u0301",
        "\u0001",
        "\ud800",
        " [Ж<@U1>](https://a.example/?a&b) ",
      ],
    ];
    await fc.assert(
      fc.property(repeated(pieces, 700), (written) => {
        let count = 0;
        // What follows an opening fence is a language's name, so each word is set on a line of its own.
        const markdown = written
          .replace(/(?<=```[^\n]*)Ж/g, "")
          .replace(/Ж/g, () => String.fromCodePoint(0x4e00 + count++));
        const words = (all: string) => all.replace(/[^\u4e00-\u9fff]/g, "");
        const messages = render(markdown);
        expect(words(messages.map(textOf).join(""))).toBe(words(markdown));
        expect(words(messages.map((each) => each.text).join(""))).toBe(words(markdown));
      }),
      { numRuns: 60 },
    );
  });

  test("any code comes through whole", async () => {
    await fc.assert(
      fc.property(
        repeated(["a", " ", "\n", "&amp;", "<!", "**", "\\", "😀", "> "], 3000),
        (code) => {
          const parts = elements(`\`\`\`\n${code}\n\`\`\``);
          expect(parts.filter((part) => part.type !== "rich_text_preformatted")).toEqual([]);
          expect(solid(textOf({ blocks: parts }))).toBe(solid(code));
        },
      ),
      { numRuns: 30 },
    );
  });

  test("literal and escaped text read back exactly", async () => {
    await fc.assert(
      fc.property(repeated(["<", "!", "@", "#", ">", "&", "amp;", "lt;", "a"], 2), (words) => {
        const pieces = literal(words).map((each) => each.text);
        expect(pieces.join("")).toBe(words);
        expect(pieces.filter((piece) => !piece || /<[!@#]/.test(piece))).toEqual([]);
        expect(plainText(escapeText(words))).toBe(words);
      }),
    );
  });
});

describe("text from Slack", () => {
  test.each([
    ["<@U1> ask <@U2> or <@U3|kim>", "@R&amp;D ask @U2 or @kim"],
    ["<#C1|ops> <#C2|> <!here> <!subteam^S1|@oncall>", "#ops #C2 @here @oncall"],
    [
      "ping <http://db.example|db.example> &amp;&amp; echo &amp;lt;",
      "ping db.example && echo &lt;",
    ],
    [
      "<https://a.example/?a=1&amp;b=2> <https://a.example|docs>",
      "https://a.example/?a=1&b=2 docs (https://a.example)",
    ],
    ["<mailto:a@b.example|a@b.example> &lt;@U1&gt;", "a@b.example <@U1>"],
    ["<!date^0^{date}|New Year> <!date^60^{time}>", "New Year 1970-01-01T00:01:00.000Z"],
  ])("%s was written as %s", (markup, written) => {
    expect(plainText(markup, { U1: "R&amp;D" })).toBe(written);
  });

  test("an alert that is all attachment is read once", () => {
    const alert = {
      fallback: "[FIRING:1] DiskFull | https://alerts.example/1",
      title: "[FIRING:1] DiskFull",
      title_link: "https://alerts.example/1",
      text: "Used &gt; 95%",
      fields: [{ title: "Host", value: "db-1" }],
      footer: "Grafana",
    };
    expect(
      messageText({ bot_id: "B1", text: "", attachments: [alert, { fallback: "Graph" }] }),
    ).toBe(
      "[FIRING:1] DiskFull (https://alerts.example/1)\nUsed > 95%\nHost: db-1\nGrafana\nGraph",
    );
  });

  test("blocks are read, at the top or in an attachment, and text only if it adds something", () => {
    const mrkdwn = (words: string) => ({ type: "mrkdwn", text: words });
    const blocks = [
      { type: "header", text: { type: "plain_text", text: "API down" } },
      { type: "section", fields: [mrkdwn("*Urgency:* high")] },
      { type: "context", elements: [{ type: "image", alt_text: "graph" }, mrkdwn("<@U1>")] },
      {
        type: "actions",
        elements: [{ type: "button", text: mrkdwn("Runbook"), url: "https://r.example" }],
      },
      {
        type: "table",
        rows: [
          [
            { type: "raw_text", text: "5xx" },
            { type: "raw_text", text: "<9>" },
          ],
        ],
      },
    ];
    const read = "API down\n*Urgency:* high\ngraph\n@U1\nRunbook (https://r.example)\n5xx | <9>";
    expect(messageText({ text: "*API down*", blocks })).toBe(read);
    expect(
      messageText({
        text: "Incident 7",
        attachments: [{ blocks, fallback: "[no preview available]" }],
      }),
    ).toBe(`Incident 7\n${read}`);
    expect(messageText({ text: "Incident 7", blocks })).toBe(`Incident 7\n${read}`);
  });

  test("a person's message and Rove's own are read once, with the names of files", () => {
    const blocks = [{ type: "rich_text", elements: [section("see this")] }];
    expect(messageText({ text: "see *this*", blocks, files: [{ name: "a.log" }] })).toBe(
      "see *this*\n[File: a.log]",
    );
    expect(messageText({ bot_id: "B1", ...render("2. a <@U1>\n\n```\nls\n```")[0] })).toBe(
      "2. a <@U1>\n```\nls\n```",
    );
  });

  test("a message of any shape gives text", async () => {
    const type = fc.constantFrom("date", "table", "link", "rich_text_list", "section", "text");
    const value = fc.jsonValue({ maxDepth: 2 });
    const block = fc.record({
      type,
      text: value,
      elements: value,
      rows: value,
      indent: value,
      offset: value,
      timestamp: value,
    });
    await fc.assert(
      fc.property(fc.array(block), value, (blocks, attachments) => {
        expect(messageText({ blocks, attachments, files: [{ name: "end" }] })).toMatch(
          /\[File: end\]$/,
        );
      }),
    );
    expect(messageText(null)).toBe("");
  });
});
