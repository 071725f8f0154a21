import * as fc from "fast-check";
import { expect, test } from "vitest";
import { applyEdits, fieldsOf, spellOut, unspell } from "../../web/approvals/edits.ts";

const awkward = fc.constantFrom(
  "\r",
  "\n",
  " ",
  "\u200B",
  "\u202E",
  "\uD800",
  "⟨",
  "⟨U+000D⟩",
  "\u{E0041}",
);
const text = fc.string({ unit: fc.oneof(awkward, fc.string({ unit: "binary", maxLength: 2 })) });

test("text comes back from a form exactly, and the form holds nothing that a browser would rewrite", async () => {
  await fc.assert(
    fc.property(text, (original) => {
      expect(spellOut(original)).not.toMatch(/(?![\n\t])\p{C}/u);
      expect(unspell(spellOut(original))).toBe(original);
    }),
  );
  expect(unspell("⟨U+110000⟩")).toBe("⟨U+110000⟩");
});

test("editing one argument changes no other", async () => {
  await fc.assert(
    fc.property(fc.dictionary(text, fc.jsonValue()), text, (others, typed) => {
      const input = { ...others, target: "before" };
      const fields = fieldsOf("notes/add", input);
      const texts = fields.map((each) => (each.name === "target" ? spellOut(typed) : each.text));
      expect(applyEdits(input, fields, texts)).toEqual({ ...others, target: typed });
    }),
  );
});

test("a command's options can be set and cleared, and its stated reason is kept", () => {
  const input = { command: "ls", access: "host", reason: "To look" };
  const fields = fieldsOf("run_command", input);
  expect(fields.map(({ name }) => name)).toEqual(["command", "access", "timeoutSeconds"]);
  expect(applyEdits(input, fields, ["ls", "", "5"])).toEqual({
    command: "ls",
    timeoutSeconds: 5,
    reason: "To look",
  });
});

test("a guarded change is edited part by part, and no field holds JSON", () => {
  const part = { tool: "run_command", input: { command: "true" } };
  const times = { periodSeconds: 600, intervalSeconds: 30 };
  const input = { change: part, check: part, undo: part, ...times, reason: "To be safe" };
  const fields = fieldsOf("guarded_change", input);
  expect(fields.filter(({ text }) => text.includes("{"))).toEqual([]);
  const typed = { "Check: Access": "network", "Seconds between checks": "5" };
  const texts = fields.map(({ label, text }) => typed[label] ?? text);
  expect(applyEdits(input, fields, texts)).toEqual({
    ...input,
    check: { tool: "run_command", input: { command: "true", access: "network" } },
    intervalSeconds: 5,
  });
});
