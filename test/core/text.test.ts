import * as fc from "fast-check";
import { expect, test } from "vitest";
import { showInput } from "../../core/approvals.ts";
import { createBoundedText, KEPT_LENGTH } from "../../core/bounded-text.ts";
import { head, printable, revealed, storable, tail } from "../../core/text.ts";

const anyText = fc.string({
  unit: fc.oneof(
    fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code)),
    fc.constantFrom("\0", "\r", "\n", "\u001b", "\u009b", "\u202e", "😀", " "),
  ),
});

test("any text becomes storable, and the six characters \\u0000 are left alone", async () => {
  await fc.assert(
    fc.property(anyText, (text) => storable(text).isWellFormed() && !storable(text).includes("\0")),
  );
  expect(storable("a\0b \\u0000")).toBe("a␀b \\u0000");
});

test("no cut falls inside a character", async () => {
  await fc.assert(
    fc.property(fc.string({ unit: "grapheme" }), fc.nat(12), (text, length) => {
      for (const part of [head(text, length), tail(text, length)]) {
        expect(part.isWellFormed()).toBe(true);
        expect(Math.min(length, text.length) - part.length).toBeOneOf([0, 1]);
      }
    }),
  );
});

test("nothing shown to people can steer a terminal or reorder text", async () => {
  await fc.assert(
    fc.property(anyText, (text) => {
      const shown = (printable(text) + revealed(text)).replace(/[\n\t]/g, "");
      expect(shown).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    }),
    { numRuns: 1000 },
  );
});

test.each([
  ["touch m #\r\u001b[2Kuptime", "touch m #⟨U+000D⟩⟨U+001B⟩[2Kuptime"],
  ["echo \u202egpj.sh", "echo ⟨U+202E⟩gpj.sh"],
  ["rm\u200b -rf\u00a0x\u{e0041}", "rm⟨U+200B⟩ -rf⟨U+00A0⟩x⟨U+E0041⟩"],
  [`uptime${"\n".repeat(200)}touch m`, "uptime⟨200 line breaks⟩\ntouch m"],
  [`uptime${" ".repeat(500)}; touch m`, "uptime⟨500 spaces⟩; touch m"],
  ["echo ⟨U+000D⟩", "echo ⟨U+27E8⟩U+000D⟨U+27E9⟩"],
  ["if x; then\n\n    echo 'é 日本 ```'\nfi", "if x; then\n\n    echo 'é 日本 ```'\nfi"],
])("an approver sees what a command really holds: %j", (command, shown) => {
  expect(showInput({ command, access: "host" })).toEqual({
    command: shown,
    fields: [["access", "host"]],
  });
});

test("bounded text is whole when it fits, and otherwise its two ends and an exact count", async () => {
  const piece = fc
    .tuple(fc.constantFrom("x", "😀", "é\n"), fc.nat(6000))
    .map(([text, count]) => text.repeat(count));
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      const bounded = createBoundedText();
      for (const each of pieces) bounded.add(each);
      const whole = pieces.join("");
      const [start, count = "0", end = ""] = bounded
        .text()
        .split(/\n\[… ([\d,]+) characters? left out …\]\n/);
      expect(bounded.text().isWellFormed()).toBe(true);
      expect(whole.startsWith(start) && whole.endsWith(end)).toBe(true);
      expect(start.length + Number(count.replaceAll(",", "")) + end.length).toBe(whole.length);
      expect(start.length + end.length).toBeLessThanOrEqual(2 * KEPT_LENGTH);
      if (whole.length < 2 * KEPT_LENGTH) expect(start).toBe(whole);
    }),
  );
});
