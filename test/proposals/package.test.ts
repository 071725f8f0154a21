import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseManifest, serializeManifest, skillsOf } from "../../core/plugins/manifest.ts";
import {
  describePull,
  firstManifest,
  holdsSkill,
  isHigher,
  nextVersion,
  titleOf,
  withSkill,
} from "../../core/proposals-package.ts";

test("versions are compared by their numbers", async () => {
  const numbers = fc.tuple(fc.nat(120), fc.nat(120), fc.nat(120));
  await fc.assert(
    fc.asyncProperty(numbers, numbers, async (a, b) => {
      const rank = (parts) => parts.reduce((sum, part) => sum * 1000 + part);
      expect(isHigher(a.join("."), b.join("."))).toBe(rank(a) > rank(b));
      expect(nextVersion(a.join("."))).toBe(`${a[0]}.${a[1]}.${a[2] + 1}`);
    }),
  );
});

test("any repository's first manifest is valid, and keeps the latest text of every skill added to it", async () => {
  const skill = fc.record({
    skillName: fc.constantFrom("disk", "dns", "on-call"),
    skillContent: fc.lorem().map((words) => `\ufeff${words}\r\n`),
  });
  await fc.assert(
    fc.asyncProperty(
      fc.stringMatching(/^[a-z0-9_.-]{1,100}$/),
      fc.array(skill),
      async (name, added) => {
        const manifest = added.reduce(
          (earlier, each) => parseManifest(serializeManifest(withSkill(earlier, each, "1.0.0"))),
          parseManifest(serializeManifest(firstManifest(`acme/${name}`))),
        );
        const latest = new Map(added.map((each) => [each.skillName, each]));
        expect(skillsOf(manifest).map((each) => each.name)).toEqual([...latest.keys()]);
        for (const each of latest.values()) expect(holdsSkill(manifest, each)).toBe(true);
      },
    ),
  );
});

test("a title stops no workflow, pings nobody, closes no issue and fits GitHub's limit", () => {
  const title = "[Skip CI] [no ci] [ops] @ops fixes #1, GH-2 and https://a/b/issues/3";
  expect(titleOf({ title }).replaceAll("\u200b", "|")).toBe(
    "[|Skip CI] [|no ci] [ops] @|ops fixes #|1, GH-|2 and https:|//a/b/issues/3",
  );
  expect(titleOf({ title: "#".repeat(200) }).length).toBeLessThanOrEqual(256);
});

test("a pull request's body draws no image, pings nobody and closes no issue", () => {
  const text = "![s](http://a/b) <img src=a> @ops fixes #1";
  const body = describePull({
    summary: text,
    bullets: [text],
    rationale: text,
    validation: text,
  } as never);
  expect(
    body.split("!\\[s\\](http:\u200b//a/b) \\<img src=a\\> @\u200bops fixes \\#\u200b1"),
  ).toHaveLength(5);
});
