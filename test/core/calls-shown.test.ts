import * as fc from "fast-check";
import { expect, test } from "vitest";
import { showArguments } from "../../core/arguments.ts";
import { describeReading } from "../../core/readings.ts";
import { chooseSources, knowledgeUrl } from "../../core/sources.ts";

test("nested arguments get a row each, and no name can pose as a path", () => {
  const input = {
    edits: [{ old: "a\nb", new: "\u202e" }],
    labels: ["bug", 1],
    none: {},
    a: { b: 1 },
    "a.b": 2,
  };
  expect(showArguments(input).fields).toEqual([
    ["edits[0].old", "a\nb"],
    ["edits[0].new", "⟨U+202E⟩"],
    ["labels", '["bug",1]'],
    ["none", "{}"],
    ["a.b", "1"],
    ['"a.b"', "2"],
  ]);
  expect(showArguments({ rows: Array(5000).fill({ a: 1 }) }).fields).toHaveLength(1);
});

test("no value is left out of the rows", async () => {
  const key = fc.constantFrom("a", "b", "a.b", "a[0]", '"a"', "", "0", "__proto__", "command");
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constant("LEAF"),
      fc.array(tie("value")),
      fc.dictionary(key, tie("value")),
    ),
  }));
  const leaves = (data) => JSON.stringify(data).split("LEAF").length;
  const property = fc.property(
    fc.dictionary(key, value),
    (input) => leaves(showArguments(input)) === leaves(input),
  );
  await fc.assert(property, { seed: 5 });
});

test("only Rove's own reading tools shrink to a line", () => {
  expect(describeReading("load_skill", { name: "deploy" }, "succeeded")).toBe(
    "Loaded the skill “deploy”",
  );
  expect(describeReading("list_tools", { query: null }, "running")).toBe("Listing the tools…");
  expect(describeReading("wiki/list_tools", {}, "succeeded")).toBeUndefined();
});

test("sources name each document once, the linked passages first, and few others", () => {
  const found = [..."abcdefg"].flatMap((title) =>
    [1, 2].map((n) => ({ title, path: `/knowledge/${title}?passage=${n}` })),
  );
  const paths = chooseSources(found, "See [g](/knowledge/g?passage=2).").map(({ path }) =>
    path.slice(11),
  );
  expect(paths).toEqual([
    "g?passage=2",
    "a?passage=1",
    "b?passage=1",
    "c?passage=1",
    "d?passage=1",
  ]);
  expect(chooseSources(found, JSON.stringify(found))).toHaveLength(7);
});

test("a reply's relative link leads only to a document's page", () => {
  const origin = "https://rove.test";
  expect(knowledgeUrl("/knowledge/1-a?passage=2", origin).href).toBe(
    `${origin}/knowledge/1-a?passage=2`,
  );
  for (const path of [
    "//other.test/knowledge/a",
    "/\\other.test/knowledge/a",
    "/knowledge/../device",
    "/api/me",
    "",
  ])
    expect(knowledgeUrl(path, origin), path).toBeUndefined();
});
