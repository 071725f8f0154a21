import { strToU8, zipSync } from "fflate";
import { expect, test } from "vitest";
import { readZip } from "../../api/zip.ts";

const A = strToU8("a".repeat(5000));
const zip = (files) => Buffer.from(zipSync(files));
const read = (archive, left = {}) =>
  readZip("x.zip", archive, { entries: 100, bytes: 1e6, ...left });

/** Changes the first entry's record in the central directory. */
function patched(archive, change) {
  change(archive.subarray(archive.indexOf("PK\x01\x02")));
  return archive;
}

test("a zip from Windows or macOS gives its files, and none of their litter", async () => {
  const archive = zip({
    "dépôt\\SKILL.md": A,
    "./dépôt/empty/": new Uint8Array(),
    "__MACOSX/dépôt/._SKILL.md": A,
    "dépôt/.DS_Store": A,
  });
  // macOS does not say that its names are UTF-8.
  const files = await read(patched(archive, (record) => record.writeUInt16LE(0, 8)));
  expect(files).toEqual([{ path: "x.zip/dépôt/SKILL.md", bytes: Buffer.from(A) }]);
});

test.each([
  ["x.zip: ../a.md leads out", zip({ "../a.md": A })],
  ["x.zip: b/../../a.md leads out", zip({ "b\\..\\..\\a.md": A })],
  ["x.zip: /a.md leads out", zip({ "/a.md": A })],
  ["x.zip: C:/a.md leads out", zip({ "C:\\a.md": A })],
  ["x.zip/a.md is a symbolic link", zip({ "a.md": [A, { os: 3, attrs: 0o120777 * 2 ** 16 }] })],
  ["x.zip/a.md is encrypted", patched(zip({ "a.md": A }), (record) => record.writeUInt16LE(1, 8))],
  ["x.zip/a.md is damaged", patched(zip({ "a.md": A }), (record) => record.writeUInt32LE(1, 16))],
  ["x.zip is damaged or incomplete", zip({ "a.md": A }).subarray(0, 60)],
])("an archive is refused by name: %s", async (message, archive) => {
  await expect(read(archive)).rejects.toThrow(message);
});

test("the limits on entries and unpacked size hold, whatever the headers claim", async () => {
  const two = zip({ a: A, b: A });
  await expect(read(two, { entries: 1 })).rejects.toThrow("x.zip is over the limit");
  await expect(read(two, { bytes: 9999 })).rejects.toThrow(
    "With x.zip/b, the unpacked size is over",
  );
  const lying = patched(zip({ a: A }), (record) => record.writeUInt32LE(10, 24));
  await expect(read(lying, { bytes: 100 })).rejects.toThrow("x.zip/a is damaged");
});
