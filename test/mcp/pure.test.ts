import * as fc from "fast-check";
import { expect, test } from "vitest";
import { renderResult } from "../../activities/mcp/render.ts";
import { hideKeys, secretsOf, targetFrom } from "../../db/mcp/target.ts";

test.each([
  [
    ["--api-key", "abc"],
    ["--api-key", "[secret]"],
  ],
  [
    ["--token=abc", "-e", "DB_PASSWORD=abc"],
    ["--token=[secret]", "-e", "DB_PASSWORD=[secret]"],
  ],
  [["npx -y server --token abc"], ["npx -y server --token [secret]"]],
  [
    ["Authorization: Bearer abc", "X-API-Key:abc"],
    ["Authorization: Bearer [secret]", "X-API-Key:[secret]"],
  ],
  [["postgres://app:abc@db/app"], ["postgres://app:[secret]@db/app"]],
  [["https://auth:8443/mcp?apiKey=abc&v=2"], ["https://auth:8443/mcp?apiKey=[secret]&v=2"]],
  [
    ["--no-auth", "/srv/docs", "--key-file", "/etc/a"],
    ["--no-auth", "/srv/docs", "--key-file", "/etc/a"],
  ],
])("keys in %j are hidden", (words, shown) => {
  expect(hideKeys(words).shown).toEqual(shown);
});

test("words that only look like keys are not taken for secrets, which would mask them everywhere", () => {
  expect(hideKeys(["--auth", "browser", "--no-token", "docs", `Bearer $\{TOKEN}`]).keys).toEqual(
    [],
  );
});

test("secrets stay while the program does, and never follow another", () => {
  const saved = targetFrom({ command: "a", args: ["--token", "in-args"], env: { KEY: "in-env" } });
  const shown = { command: "a", args: ["--token", "[secret]"], env: { KEY: null } };
  expect(targetFrom(shown, saved)).toEqual(saved);
  expect(targetFrom({}, saved)).toEqual(saved);
  expect(secretsOf(targetFrom({ args: ["other"] }, saved))).toEqual([]);
  expect(() => targetFrom({ command: "b" }, saved)).toThrow("Enter the key again");
  expect(() => targetFrom({ ...shown, args: [] }, saved)).toThrow("env.KEY");
});

test("each kind of content becomes text, and structured content is not given twice", () => {
  const content = [
    { type: "text", text: '{ "a": 1 }' },
    { type: "audio", mimeType: "audio/wav", data: "AAAA" },
    { type: "resource_link", name: "Log", uri: "file:///log" },
    { type: "resource", resource: { uri: "file:///a", text: "Words" } },
    { type: "resource", resource: { uri: "file:///b", blob: "AAAA" } },
  ];
  expect(renderResult({ content, structuredContent: { a: 1 } }).split("\n")).toEqual([
    '{ "a": 1 }',
    "[audio, audio/wav, 3 bytes, not shown]",
    "[link, Log, file:///log]",
    "[resource, file:///a]",
    "Words",
    "[resource, file:///b, 3 bytes, not shown]",
  ]);
  expect(renderResult({ structuredContent: [1] })).toBe("[1]");
});

test("a result's text is kept whatever else it holds", async () => {
  await fc.assert(
    fc.property(fc.array(fc.jsonValue()), fc.jsonValue(), (others, structuredContent) => {
      const content = [...others, { type: "text", text: "It ran" }];
      expect(renderResult({ content, structuredContent })).toContain("It ran");
    }),
    { seed: 5 },
  );
});
