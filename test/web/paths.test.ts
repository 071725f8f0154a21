import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ownAddress, signInPath } from "../../web/app/paths.ts";

const origin = "https://rove.test";

test.each([
  "//elsewhere.test",
  "/\\elsewhere.test",
  "/\t/elsewhere.test",
  "https://rove.test.elsewhere.test/",
  "https://rove.test@elsewhere.test/",
  "blob:https://rove.test/1",
  "javascript:alert(1)",
  "http://",
  undefined,
])("sign-in goes home in place of %j", (next) => {
  expect(ownAddress(next, origin)).toBe(`${origin}/`);
});

test("no text leads a sign-in to another origin", async () => {
  const unit = fc.constantFrom(..."/\\.:@\t\n ?#", "https:", "rove.test", "elsewhere.test");
  await fc.assert(
    fc.property(fc.string({ unit }), (next) => {
      expect(new URL(ownAddress(next, origin)).origin).toBe(origin);
    }),
    { numRuns: 1000 },
  );
});

test("a path and its query survive the trip through sign-in", () => {
  const path = "/temporal/workflows?query=a%26b&page=2";
  const next = new URL(signInPath(path), origin).searchParams.get("next");
  expect(ownAddress(next, origin)).toBe(origin + path);
});
