import { Writable } from "node:stream";
import * as fc from "fast-check";
import stringWidth from "string-width";
import { describe, expect, test } from "vitest";
import { Composer } from "../../cli/terminal/composer.ts";
import { Editor } from "../../cli/terminal/editor.ts";
import { Screen } from "../../cli/terminal/screen.ts";
import { screenOf } from "../support/terminal.ts";

/** `<ctrl+a>` is a key, and anything else is typed. */
function strokes(keys) {
  return keys.match(/<[a-z+]+>|./gsu).map((each) => {
    if (!/^<./.test(each)) return { text: each, key: {} };
    const parts = each.slice(1, -1).split("+");
    return {
      text: "",
      key: { name: parts.at(-1), ctrl: parts.includes("ctrl"), meta: parts.includes("alt") },
    };
  });
}

function press(target, keys, columns = 20) {
  for (const stroke of strokes(keys)) target.press(stroke, columns);
  return target;
}

describe("the editor", () => {
  test.each([
    ["ac<left>b", "abc"],
    ["one two<ctrl+w>three", "one three"],
    ["a/b c<alt+b><alt+b><ctrl+k><ctrl+a><ctrl+y>", "b ca/"],
    ["one<home><delete>O<end>!", "One!"],
    ["ae\u0301<backspace>", "a"],
    ["a👩‍👩‍👧b<left><backspace>", "ab"],
    ["keep this<ctrl+u>\u001f", "keep this"],
    ["a<ctrl+g><alt+x><tab>\u0007", "a"],
  ])("%s gives %s", (keys, text) => {
    expect(press(new Editor(), keys).text).toBe(text);
  });

  test("Up and Down move among rows, then through the history, and the draft survives", () => {
    const editor = Object.assign(new Editor(), { history: ["newer\nlines", "older"] });
    expect(press(editor, "a draft that takes two rows<up>").view(20)).toMatchObject({
      row: 0,
      column: 8,
    });
    expect(press(editor, "<up><up><up>").text).toBe("older");
    expect(press(editor, "<down><down><down>").text).toBe("a draft that takes two rows");
  });

  test("a long paste is one label, which is sent as the paste and deleted whole", () => {
    const editor = new Editor();
    editor.press({ text: "line\r\n".repeat(20) }, 80);
    expect(editor.text).toBe("[paste 1: 20 lines]");
    expect(editor.expand(editor.text)).toBe("line\n".repeat(20));
    expect(press(editor, "<backspace>").text).toBe("");
  });

  test("whatever is pressed, the rows fit, hold the text, and have the cursor in them", async () => {
    const key = fc.constantFrom(
      ..."ab 漢😀",
      "word",
      "<left>",
      "<up>",
      "<down>",
      "<backspace>",
      "<home>",
      "<enter>",
      "<alt+f>",
    );
    await fc.assert(
      fc.property(
        fc.array(key, { minLength: 1, maxLength: 80, size: "max" }),
        fc.integer({ min: 8, max: 30 }),
        (keys, columns) => {
          const { editor } = press(new Composer(), keys.join(""), columns);
          const { rows, row, column } = editor.view(columns);
          expect(rows.join("")).toBe(editor.text.replaceAll("\n", ""));
          expect(rows.filter((each) => stringWidth(each) > columns)).toEqual([]);
          expect(column).toBeLessThanOrEqual(Math.min(stringWidth(rows[row]), columns - 1));
        },
      ),
    );
  });
});

describe("the composer", () => {
  test("Enter sends, and three other ways break the line", () => {
    expect(press(new Composer(), "a<enter>b<alt+return>c\\<return>d<return>").entered).toEqual([
      "a\nb\nc\nd",
    ]);
  });

  test("the menu completes with Tab or Enter, and Esc closes it before it means anything else", () => {
    const composer = new Composer();
    const all = ["/new", "/file "].map((text) => ({ text, label: text }));
    composer.complete = (typed) => all.filter(({ text }) => typed && text.startsWith(typed));
    press(composer, "/n<return>/<down><return>a<return>/n<tab> x<return>/");
    expect(composer.entered).toEqual(["/new", "/file a", "/new x"]);
    const [esc] = strokes("<escape>");
    expect([composer.press(esc, 80), composer.press(esc, 80)]).toEqual([true, false]);
  });
});

test("however output and a changing footer take turns, only the output is left", async () => {
  const step = fc.oneof(
    fc.constantFrom("a", "漢\n", "b\nc", "\n"),
    fc.record({ height: fc.nat(40), at: fc.nat() }),
  );
  await fc.assert(
    fc.property(fc.array(step, { maxLength: 25 }), (steps) => {
      let raw = "";
      const stream = new Writable({
        write(chunk, _encoding, done) {
          raw += chunk;
          done();
        },
      });
      const screen = new Screen(Object.assign(stream, { isTTY: true, columns: 80, rows: 24 }));
      Object.defineProperty(screen, "isLive", { value: true });
      for (const each of steps) {
        if (typeof each === "string") screen.write(each);
        else {
          const lines = Array.from({ length: each.height + 1 }, () => ["footer"]);
          screen.setFooter(() => ({ lines, cursor: { row: each.at % lines.length, column: 3 } }));
        }
      }
      screen.setFooter(undefined);
      expect(screenOf(raw).trimEnd()).toBe(
        steps
          .filter((each) => typeof each === "string")
          .join("")
          .trimEnd(),
      );
    }),
  );
});
