import * as fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import {
  markdownFileName,
  openingMarkdown,
  turnMarkdown,
} from "../../core/conversation-markdown.ts";

const at = "2027-03-04T05:06:07.000Z";
const stored = (...events) => events.map((event, seq) => ({ ...event, seq, at, turnId: "t" }));
const said = (role, text, more = {}) => ({
  type: "message.added",
  message: { role, text, ...more },
});

const PIECES = [
  ..."` `` ``` ```` ~~~ # ## > - 1. = --- === | \\ * _ [ ] ( ) & a".split(" "),
  ...["\n", "\n\n", "\r", "\r\n", "\t", " ", "    ", "## You", "[x]: http://example.com"],
];
const LOADING = ["![a](http://example.com/a.png)", "![x]", "<img src=a>", "<script>", "<!--"];
const texts = (pieces) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((each) => `${each.join("")}z`);

test("no text changes the file's structure, or has a viewer load anything", async () => {
  await fc.assert(
    fc.property(fc.oneof(texts(PIECES), texts([...PIECES, ...LOADING])), (text) => {
      const call = { callId: "c", tool: text, input: { command: text, [text]: text } };
      const tokens = marked.lexer(
        openingMarkdown({ title: text }) +
          turnMarkdown(
            stored(
              said("user", text, { attachments: [{ name: text }] }),
              { type: "tool.started", ...call, rule: text },
              { type: "tool.finished", ...call, status: "failed", output: text },
              said("assistant", text, { model: text }),
              { type: "turn.finished", reason: "failed", error: text },
            ),
          ),
      );
      const message = expect.stringMatching(/^(blockquote|code)$/);
      expect(tokens.map(({ type }) => type).filter((type) => type !== "space")).toEqual([
        ...["heading", "heading", message, "paragraph"],
        ...["heading", "code", "code", "paragraph", "paragraph", "code"],
        ...["heading", message, "paragraph"],
      ]);
      marked.walkTokens(tokens, ({ type }) => expect(["html", "image"]).not.toContain(type));
    }),
    { numRuns: 400 },
  );
});

test("calls are written in the order that they ran, each as it stands last", () => {
  const call = (callId) => ({ callId, tool: "run_command", input: { command: callId } });
  const asks = (id) => ({
    type: "approval.changed",
    approval: { ...call(id), status: "pending", votes: [] },
  });
  const markdown = turnMarkdown(
    stored(
      asks("t.1.1"),
      asks("t.1.2"),
      { type: "tool.finished", ...call("t.1.0"), status: "succeeded", output: "" },
      { type: "tool.finished", ...call("t.1.1"), status: "unknown", output: "Unknown" },
      { type: "tool.resolved", ...call("t.1.1"), status: "failed", output: "Late" },
    ),
  );
  expect(markdown.match(/\(\w+\)|t\.1\.\d|Unknown|Late/g).join(" ")).toBe(
    "(succeeded) t.1.0 (failed) t.1.1 Late (waiting) t.1.2",
  );
});

test.each([
  ['Why is "/var" full?', "why-is-var-full.md"],
  ["磁盘 größe", "磁盘-größe.md"],
  ["../..", "conversation.md"],
])("the file for %s is named %s", (title, name) => {
  expect(markdownFileName({ title })).toBe(name);
});
