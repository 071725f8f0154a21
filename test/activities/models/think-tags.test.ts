import * as fc from "fast-check";
import { expect, test } from "vitest";
import { splitThinkTags } from "../../../activities/models/think-tags.ts";

function split(content: string, cuts = [content.length]) {
  const said = { text: "", reasoning: "" };
  const splitter = splitThinkTags((part, piece) => {
    said[part] += piece;
  });
  for (let at = 0, turn = 0; at < content.length; at += cuts[turn++ % cuts.length])
    splitter.write(content.slice(at, at + cuts[turn % cuts.length]));
  splitter.end();
  return said;
}

test.each([
  ["<think>a</think>\n\nb", "a", "b"],
  [" \n<think>a</thin", "a</thin", ""],
  ["<think></think>", "", ""],
  ["a</think>b", "", "a</think>b"],
  ["a<think>b</think>", "", "a<think>b</think>"],
  ["  <thin", "", "  <thin"],
  [" <thinker>", "", " <thinker>"],
])("%j has the reasoning %j and the answer %j", (content, reasoning, text) => {
  expect(split(content)).toEqual({ reasoning, text });
});

test("where the content is cut makes no difference", async () => {
  const word = fc.constantFrom("<think>", "</think>", "<", "</", "<thi", "nk>", " ", "\n", "a");
  const cuts = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 });
  const property = fc.property(
    fc.constantFrom("", "<think>"),
    fc.array(word),
    cuts,
    (opening, words, sizes) => {
      const content = opening + words.join("");
      const [, reasoning = "", text = ""] = content.match(
        /^\s*<think>(.*?)(?:<\/think>\s*(.*))?$/s,
      ) ?? ["", "", content];
      expect(split(content, sizes)).toEqual({ reasoning, text });
    },
  );
  await fc.assert(property, { numRuns: 2000 });
});
