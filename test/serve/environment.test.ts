import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { readSettings } from "../../cli/serve/environment.ts";
import { parseSettings } from "../../core/settings.ts";

const folder = mkdtempSync(join(tmpdir(), "rove-env-"));
const file = join(folder, ".env");
afterAll(() => rmSync(folder, { recursive: true }));

function read(content: string | Buffer, environment = {}) {
  writeFileSync(file, content);
  return readSettings(file, environment);
}

test("a settings file gives the same result however it was saved", async () => {
  const values = { PORT: "4000", OPENAI_MODEL: "", ROVE_DATA_DIR: "/srv/my rove/café" };
  const style = fc.record({
    bom: fc.constantFrom("", "\uFEFF"),
    newline: fc.constantFrom("\n", "\r\n", "\r"),
    before: fc.constantFrom("", "  ", "\t", "export "),
    equals: fc.constantFrom("=", " = "),
    quote: fc.constantFrom("", '"', "'"),
    after: fc.constantFrom("", " ", "\t", " # why"),
    between: fc.constantFrom([], [""], ["  "], ["# PORT=1"], ["  # PORT=1"]),
  });
  const property = fc.asyncProperty(style, async (s) => {
    const lines = Object.entries(values).flatMap(([name, value]) => [
      `${s.before}${name}${s.equals}${s.quote}${value}${s.quote}${s.after}`,
      ...s.between,
    ]);
    expect(await read(s.bom + lines.join(s.newline))).toEqual(parseSettings(values));
  });
  await fc.assert(property, { seed: 2, numRuns: 300 });
});

test("the environment beats the file, whose values stay out of the environment", async () => {
  const settings = await read("PORT=4000\nOPENAI_MODEL=from-file\n", { PORT: "5000" });
  expect(settings).toMatchObject({ PORT: 5000, OPENAI_MODEL: "from-file" });
  expect(process.env.OPENAI_MODEL).not.toBe("from-file");
});

test("a file that would be misread is refused with the cause", async () => {
  await expect(read(Buffer.from("\uFEFFPORT=4000\n", "utf16le"))).rejects.toThrow(
    `The settings file ${file} must be saved as UTF-8.`,
  );
  await expect(read("PORT=4000\nDATABASE_URL: postgres://db/rove\n")).rejects.toThrow(
    `Line 2 of ${file} must have the form NAME=value.`,
  );
});

test("the example file holds the defaults", async () => {
  const example = join(import.meta.dirname, "../../.env.example");
  expect(await readSettings(example, {})).toEqual(parseSettings({}));
});
