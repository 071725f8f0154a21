import { Writable } from "node:stream";
import * as fc from "fast-check";
import stringWidth from "string-width";
import { describe, expect, test } from "vitest";
import { Streamed, unprinted } from "../../cli/chat/streamed.ts";
import { Card } from "../../cli/terminal/card.ts";
import { parseAnswer } from "../../cli/terminal/question.ts";
import { Screen } from "../../cli/terminal/screen.ts";
import { duration } from "../../cli/terminal/time.ts";
import { Prose } from "../../cli/terminal/wrap.ts";
import { bounded, KEPT_LENGTH } from "../../core/bounded-text.ts";
import { joinLines, printable } from "../../core/text.ts";

const awkward = fc.string({
  unit: fc.constantFrom(..."ab \n\r\t\u001b\u009b\u202e\u0007漢😀", "word", "[2K"),
  maxLength: 120,
  size: "max",
});
const cuts = fc.array(fc.nat(300));
const CONTROL = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/u;

function pieces(text, at) {
  const edges = [0, ...at.map((cut) => Math.min(cut, text.length)), text.length].sort(
    (a, b) => a - b,
  );
  return edges.slice(1).map((end, i) => ({ offset: edges[i], text: text.slice(edges[i], end) }));
}

/** What `draw` puts on a colourless terminal of that width. */
function drawn(columns, draw) {
  let text = "";
  const stream = new Writable({
    write(chunk, _encoding, done) {
      text += chunk;
      done();
    },
  });
  draw(new Screen(Object.assign(stream, { isTTY: true, columns, getColorDepth: () => 1 })));
  return text;
}

describe("a streamed text", () => {
  test("prints once and whole, wherever it is cut and however often it is sent again", () => {
    fc.assert(
      fc.property(awkward, cuts, fc.array(fc.nat(300)), (text, at, drops) => {
        const streamed = new Streamed();
        const attempts = [...drops.map((length) => text.slice(0, length)), text];
        const steps = attempts.flatMap((attempt) =>
          pieces(attempt, at).map((piece) => streamed.add(piece.offset, piece.text)),
        );
        steps.push(streamed.finish(text));
        expect(steps.some((step) => step.isRestart)).toBe(false);
        expect(steps.map((step) => printable(step.text.toWellFormed())).join("")).toBe(
          printable(text),
        );
      }),
    );
  });

  test("starts afresh when a retry says something else, or less", () => {
    const streamed = new Streamed();
    streamed.add(0, "alpha");
    expect(streamed.add(0, "al")).toEqual({ text: "", isRestart: false });
    expect(streamed.add(2, "so this")).toEqual({ text: "also this", isRestart: true });
    expect(streamed.finish("also")).toEqual({ text: "also", isRestart: true });
  });

  test("prints nothing past a gap until the whole text comes", () => {
    const streamed = new Streamed();
    streamed.add(0, "one ");
    expect(streamed.add(8, "three").text).toBe("");
    expect(streamed.finish("one two three").text).toBe("two three");
  });

  test("a result adds only what its live output left out", () => {
    expect(unprinted("a\na\n", "a\na\na\nexit 1")).toBe("a\nexit 1");
    expect(unprinted("half", "Outcome unknown")).toBe("\nOutcome unknown");
  });

  test("a long result is joined to its live output with nothing twice, and any gap marked", () => {
    const output = Array.from({ length: 9000 }, (_, line) => `${line}\n`).join("");
    const result = `${bounded(output)}Exit code 1`;
    const endOffset = output.length - KEPT_LENGTH;
    fc.assert(
      fc.property(fc.integer({ min: KEPT_LENGTH + 2, max: output.length }), (length) => {
        const live = output.slice(0, length);
        const gap = `${joinLines(live, "[… some output left out …]")}\n${output.slice(endOffset)}`;
        expect(live + unprinted(live, result)).toBe(
          `${length < endOffset ? gap : output}Exit code 1`,
        );
      }),
    );
  });
});

test("no command, argument or output leaves its gutter or steers the terminal", () => {
  fc.assert(
    fc.property(awkward, awkward, fc.integer({ min: 30, max: 100 }), (command, other, columns) => {
      const text = drawn(columns, (screen) => {
        const card = new Card(screen);
        card.open({ tool: "run_command", input: { command, [other]: other }, summary: other });
        card.output(other);
        card.output(command);
        card.closeWith("succeeded");
      });
      const rows = text.split("\n").slice(1, -2);
      expect(text).not.toMatch(CONTROL);
      expect(rows.filter((row) => !/^(┃ [$·↪ ]|[│┆]) /.test(row))).toEqual([]);
      expect(rows.filter((row) => stringWidth(row) > columns)).toEqual([]);
      expect(rows.filter((row) => row.startsWith("┃ $"))).toHaveLength(1);
    }),
  );
});

test("a wrapped row of a command is marked differently from its next line", () => {
  const input = { command: "echo 0123456789 # note\nls" };
  expect(drawn(20, (screen) => new Card(screen).open({ tool: "t", input }))).toBe(
    "┌ t\n┃ $ echo 0123456789 \n┃ ↪ # note\n┃   ls\n",
  );
});

test("prose breaks between words, wherever the stream cuts it", () => {
  const words = fc.array(fc.stringMatching(/^[a-z]{1,15}$/), { maxLength: 60, size: "max" });
  fc.assert(
    fc.property(words, cuts, (list, at) => {
      const prose = new Prose(40);
      const text = pieces(list.join(" "), at).map((piece) => prose.add(piece.text));
      const rows = (text.join("") + prose.add("", true)).split("\n");
      expect(rows.join(" ")).toBe(list.join(" "));
      expect(rows.filter((row) => row.length > 40)).toEqual([]);
    }),
  );
});

test("fenced code keeps its long lines, and a list item its indent", () => {
  const code = "```\ndu -sh /var/log /var/lib /tmp\n```\n";
  expect(new Prose(20).add(`${code}- one two three four five`, true)).toBe(
    `${code}- one two three four\n  five`,
  );
});

test("JSON output keeps its value and holds nothing that a terminal obeys", () => {
  fc.assert(
    fc.property(awkward, (value) => {
      const text = drawn(80, (screen) => screen.json({ [value]: value }));
      expect(text).not.toMatch(CONTROL);
      expect(JSON.parse(text)).toEqual({ [value]: value });
    }),
  );
});

test("only a plain yes approves", () => {
  for (const line of ["y", " YES "]) expect(parseAnswer(line)).toEqual({ decision: "approve" });
  for (const line of ["", "yy", "yesterday", "yes but only /tmp", "ok", "now"]) {
    expect(parseAnswer(line)).toBeUndefined();
  }
  expect(parseAnswer("N")).toEqual({ decision: "deny" });
  expect(parseAnswer("no, use du")).toEqual({ decision: "deny", reason: "use du" });
});

test("time left is given in its two largest units, and never overstated", () => {
  expect([-5, 59.9, 60, 3599, 3600, 86_399, 86_460, 3 * 86_400 - 1].map(duration)).toEqual([
    "0 s",
    "59 s",
    "1 min",
    "59 min",
    "1 h",
    "23 h 59 min",
    "1 day",
    "2 days 23 h",
  ]);
});
