import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  addressesOf,
  applyChange,
  isGranted,
  partFor,
  settingsOf,
  UNCONFIGURED,
} from "../../core/plugins/configuration.ts";
import { Fields } from "../../core/plugins/fields.ts";
import { manifestOf } from "../support/plugins.ts";

const urls = fc.subarray(["https://a.example/", "https://b.example/", "https://c.example/"]);
const versionWith = (addresses, type = "text") =>
  Fields.parse(
    manifestOf("p", "1.0.0", {
      servers: addresses.map((url, index) => ({
        id: `s${index}`,
        name: "S",
        url,
        secret: "token",
      })),
      capabilities: addresses.map((_url, index) => `mcp:s${index}`),
      secrets: [{ key: "token", label: "Token" }],
      settings: [{ key: "constructor", label: "Mode", type }],
    }),
  );

test("after any history, a version has a secret or grant exactly if one was given for its addresses", async () => {
  const property = fc.property(fc.array(urls, { maxLength: 6 }), urls, (history, addresses) => {
    let configuration = UNCONFIGURED;
    const values = new Map();
    const versions = history.map((each) => versionWith(each));
    for (const [index, manifest] of versions.entries()) {
      const secrets = { token: { source: "stored", value: String(index) } };
      const applied = applyChange(manifest, configuration, {
        values: {},
        secrets,
        grants: manifest.capabilities,
      });
      configuration = applied.configuration;
      for (const entry of Object.entries(applied.stored)) values.set(...entry);
    }
    const next = versionWith(addresses);
    const newest = versions.findLastIndex((each) =>
      addresses.every((url) => addressesOf(each, "token").includes(url)),
    );
    expect(values.get(partFor(next, configuration).secrets[0]?.name) ?? "-1").toBe(String(newest));
    for (const [index, url] of addresses.entries())
      expect(isGranted(next, configuration, `mcp:s${index}`)).toBe(
        history.some((each) => each[index] === url),
      );
  });
  await fc.assert(property, { seed: 7, numRuns: 200 });
});

test("a setting that changes its type keeps a value for each version, and values are replaced", () => {
  const [text, flag] = [versionWith([]), versionWith([], "boolean")];
  const set = (manifest, before, values) =>
    applyChange(manifest, before, { values, secrets: {}, grants: [] }).configuration;
  const both = set(flag, set(text, UNCONFIGURED, { constructor: "fast" }), { constructor: true });
  expect([settingsOf(text, both), settingsOf(flag, both)].map(Object.values)).toEqual([
    ["fast"],
    [true],
  ]);
  expect(set(text, both, {}).values).toEqual([{ key: "constructor", value: true }]);
});
