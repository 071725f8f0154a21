import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createMasker, MASK, mask } from "../../core/masking.ts";

// A small alphabet makes near misses, overlaps and secrets inside secrets common.
const unit = fc.constantFrom("a", "b", ".", "😀");
const secretsAndText = fc
  .array(fc.string({ unit, minLength: 6, maxLength: 9 }), { minLength: 1, maxLength: 3 })
  .chain((secrets) =>
    fc.record({
      secrets: fc.constant(secrets),
      text: fc
        .array(fc.oneof(fc.string({ unit }), fc.constantFrom(...secrets)))
        .map((parts) => parts.join("")),
      cuts: fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 1 }),
    }),
  );

function* pieces(text: string, cuts: number[]) {
  for (let at = 0, turn = 0; at < text.length; turn++) {
    const end = at + cuts[turn % cuts.length];
    yield text.slice(at, end);
    at = end;
  }
}

test("a stream is masked just as the whole text is, wherever it is cut", async () => {
  await fc.assert(
    fc.property(secretsAndText, ({ secrets, text, cuts }) => {
      const masker = createMasker(secrets);
      const out = [...[...pieces(text, cuts)].map(masker.push), masker.end()];
      expect(out.join("")).toBe(mask(text, secrets));
      for (const piece of out) expect(piece.isWellFormed()).toBe(true);
      for (const secret of secrets) expect(out.join("")).not.toContain(secret);
    }),
    { numRuns: 2000 },
  );
});

test("pauses let no secret through, and leave other text as it was", async () => {
  await fc.assert(
    fc.property(secretsAndText, ({ secrets, text, cuts }) => {
      const masker = createMasker(secrets);
      const out =
        [...pieces(text, cuts)].map((piece) => masker.push(piece) + masker.pause()).join("") +
        masker.end();
      const whole = mask(text, secrets).split(MASK);
      expect(out.split(MASK)).toHaveLength(whole.length);
      for (const [index, part] of out.split(MASK).entries()) {
        expect(part.startsWith(whole[index])).toBe(true);
        expect(part.length - whole[index].length).toBeLessThanOrEqual(
          index === whole.length - 1 ? 0 : 3,
        );
      }
    }),
    { numRuns: 2000 },
  );
});

test("a word that ends as a secret begins is shown whole in a pause", () => {
  const masker = createMasker(["a-long-secret"]);
  expect([masker.push("alpha"), masker.pause(), masker.push(" a-long"), masker.pause()]).toEqual([
    "alph",
    "a",
    " ",
    "",
  ]);
});

test("a secret is also known inside a URL or JSON, and a placeholder is left alone", () => {
  const ordinary = "systemctl status ollama; psql -U postgres";
  expect(mask(ordinary, ["ollama", "postgres"])).toBe(ordinary);
  expect(mask('p%40ss%22word p@ss\\"word none', ['p@ss"word', "none", ""])).toBe(
    `${MASK} ${MASK} none`,
  );
});
