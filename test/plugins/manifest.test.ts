// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the manifest's own syntax for a setting.
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { starterManifest } from "../../cli/commands/plugin-init-starters.ts";
import { compareManifests, diffLines } from "../../core/plugins/difference.ts";
import { MAX_MANIFEST_BYTES } from "../../core/plugins/limits.ts";
import { parseManifest, serializeManifest, skillsOf } from "../../core/plugins/manifest.ts";
import { readPointer } from "../../core/plugins/pointer.ts";
import { fillSettings, resolveSettings } from "../../core/plugins/settings.ts";

/** A starter with some fields set, each named by its path with dots. */
function text(category, changes = {}) {
  const manifest = JSON.parse(starterManifest("demo", "Demo", category));
  for (const [path, value] of Object.entries(changes)) {
    const keys = path.split(".");
    keys.slice(0, -1).reduce((item, key) => item[key], manifest)[keys.at(-1)] = value;
  }
  return JSON.stringify(manifest, null, 2);
}
const parsed = (category, changes) => parseManifest(text(category, changes));

function refusal(file, options) {
  try {
    parseManifest(file, options);
    return "accepted";
  } catch (error) {
    expect(error).toMatchObject({ name: "Refusal", status: 400 });
    return error.message;
  }
}

const server = (more) => ({
  servers: [{ id: "crm", name: "CRM", url: "https://crm.example/mcp", ...more }],
  capabilities: ["mcp:crm"],
});
const secrets = [{ key: "token", label: "Token" }];
const skill = (name, markdown = "Do it.") => ({ name, markdown });
const user = JSON.parse(text("user"));

describe("a manifest", () => {
  test.each([
    ["agent", { schemaVersion: "1" }, "schemaVersion:"],
    ["agent", { id: "Demo" }, "id:"],
    ["agent", { name: "  " }, "name:"],
    ["agent", { version: "1.02.0" }, "version:"],
    ["agent", { description: undefined }, "description: Required"],
    ["agent", { description: "a\0" }, "description: Holds a NUL"],
    ["agent", { hooks: [] }, 'Unrecognized key: "hooks"'],
    ["agent", { "skills.0.extra": 1 }, 'skills.0: Unrecognized key: "extra"'],
    ["agent", { "skills.0.markdown": "x".repeat(256_001) }, "skills.0.markdown: Too big"],
    ["agent", { "skills.0.markdown": "---\nname: a\n" }, "skills.0.markdown, line 1:"],
    ["agent", { skills: Array(1001).fill(null) }, "skills: Too big"],
    ["agent", { skills: [skill("A"), skill(" A")] }, 'skills.1.name: "A" is used twice'],
    ["agent", { skills: [skill("Disk checks"), skill("disk-checks")] }, "skills.1: Its name"],
    ["agent", { "settings.0.default": true }, "settings.0.default: Expected text"],
    ["agent", { "settings.0.default": "x".repeat(2001) }, "settings.0.default: Too big"],
    ["agent", { secrets: [{ key: "audience", label: "A" }] }, "secrets.0.key:"],
    [
      "agent",
      { instructions: "${settings.Audience}" },
      "instructions: ${settings.Audience} is not",
    ],
    [
      "agent",
      { instructions: "${settings.token}", secrets },
      "instructions: ${settings.token} names",
    ],
    [
      "agent",
      { "skills.0.markdown": "${settings.audience}".repeat(10_001) },
      "skills.0.markdown: The",
    ],
    ["agent", { capabilities: ["execute:offline"] }, "capabilities.0: Nothing"],
    ["agent", { ...server(), capabilities: [] }, 'capabilities: Must include "mcp:crm"'],
    ["agent", { ...server(), capabilities: ["mcp:crm", "mcp:crm"] }, "capabilities.1:"],
    ["agent", server({ secret: "audience" }), "servers.0.secret:"],
    ["agent", server({ url: "https://me:pw@crm.example" }), "servers.0.url:"],
    ["agent", server({ url: "HTTP://crm.example" }), "servers.0.url: Use HTTPS"],
    ["agent", server({ url: "crm.example" }), "servers.0.url:"],
    ["agent", { category: "channel" }, "channel: Required"],
    ["user", { category: "agent" }, "category:"],
    ["user", { execution: undefined }, "execution:"],
    ["user", { "execution.source": "é".repeat(2 ** 20 + 1) }, "execution.source: Over"],
    ["user", { operations: [] }, "operations:"],
    ["user", { "operations.1": user.operations[0] }, "operations.1.id:"],
    ["user", { "pages.1": user.pages[0] }, "pages.1.id:"],
    ["user", { capabilities: [] }, 'capabilities: Must include "execute:offline"'],
    ["user", { "operations.0.surfaces": [] }, "operations.0.surfaces:"],
    ["user", { "operations.0.surfaces": ["action", "action"] }, "operations.0.surfaces.1:"],
    ["user", { "operations.0.surfaces": ["tool"] }, "pages.0.actions.0:"],
    ["user", { "operations.0.inputSchema.type": "array" }, "operations.0.inputSchema.type:"],
    [
      "user",
      { "operations.0.inputSchema.properties.default": { $ref: "https://a.example" } },
      "operations.0.inputSchema.properties.default.$ref:",
    ],
    ["channel", { category: "user" }, "category:"],
    ["channel", { capabilities: ["channel:ingress"] }, "capabilities: Must include"],
    ["channel", { "secrets.1.required": false }, "channel.outgoing.secret:"],
    ["channel", { "channel.signing.signatureHeader": "x-timestamp" }, "channel.signing.signature"],
    ["channel", { "channel.signing.timestampHeader": "date" }, "channel.signing.timestampHeader:"],
    ["channel", { "channel.incoming.decision": undefined }, "channel.incoming: Give both"],
    ...["text", "/a//b", "/a~2", "/a/__proto__", "/a".repeat(9)].map((pointer) => [
      "channel",
      { "channel.incoming.text": pointer },
      "channel.incoming.text:",
    ]),
    ["channel", { "channel.outgoing.url": "https://a.example/?" }, "channel.outgoing.url:"],
    ["channel", { "channel.outgoing.url": "http://a.example" }, "channel.outgoing.url: Use HTTPS"],
    ["channel", { "channel.outgoing.fields.text": "room" }, "channel.outgoing.fields:"],
    ["channel", { "channel.outgoing.fields.text": "constructor" }, "channel.outgoing.fields.text:"],
  ])("is refused by field, case %$", (category, changes, start) => {
    expect(refusal(text(category, changes)).slice(0, start.length)).toBe(start);
  });

  test("may have a field named $ref, local references and examples that look like remote ones", () => {
    const properties = { $ref: { $ref: "#/$defs/a" }, b: { const: { $ref: "https://a.example" } } };
    expect(refusal(text("user", { "operations.0.inputSchema.properties": properties }))).toBe(
      "accepted",
    );
  });

  test("may use HTTP on loopback, or wherever the caller says", () => {
    const [local, inside] = ["127.0.0.1:9", "crm.internal"].map((host) =>
      text("agent", server({ url: `http://${host}/mcp` })),
    );
    expect(refusal(local)).toBe("accepted");
    expect(refusal(local, { mayUseHttp: () => false })).toBe("servers.0.url: Use HTTPS.");
    expect(refusal(inside, { mayUseHttp: () => true })).toBe("accepted");
  });

  test.each([
    ["", "line 1: This is not valid JSON"],
    ['{\r\n"a": 1,\r\n}', "line 3: This is not valid JSON"],
    ['{\n"a": [1,\n\n],\n"b": 2}', "line 4: This is not valid JSON"],
    ['{\n"a": 1\n\n', "line 2: This is not valid JSON"],
    [Buffer.from('{\n"name": "caf\xe9 au lait"}', "latin1"), "line 2, is not UTF-8"],
    [new Uint8Array(MAX_MANIFEST_BYTES + 1), "over the limit of 64 MB"],
  ])("that cannot be read is refused with the cause, case %$", (file, part) => {
    expect(refusal(file)).toContain(part);
  });

  test("gives the same canonical text whatever its key order, BOM and line endings", () => {
    for (const category of ["agent", "user", "channel"]) {
      const manifest = parsed(category);
      const reversed = Object.fromEntries(Object.entries(manifest).reverse());
      const saved = `\ufeff${JSON.stringify(reversed, null, 1).replaceAll("\n", "\r\n")}`;
      expect(parseManifest(Buffer.from(saved))).toEqual(manifest);
      expect(serializeManifest(reversed)).toBe(serializeManifest(manifest));
      expect(serializeManifest(reversed)).toMatch(/^{\n {2}"schemaVersion": 1,\n {2}"apiVersion"/);
    }
  });

  test("with any value in any field is accepted or refused, and never crashes the reader", async () => {
    const paths = (value, prefix = "") =>
      Object.entries(typeof value === "object" ? value : {}).flatMap(([key, item]) => [
        prefix + key,
        ...paths(item, `${prefix}${key}.`),
      ]);
    const places = ["agent", "user", "channel"].flatMap((category) =>
      paths(JSON.parse(text(category))).map((path) => [category, path]),
    );
    await fc.assert(
      fc.property(fc.constantFrom(...places), fc.jsonValue(), ([category, path], value) => {
        refusal(text(category, { [path]: value }));
      }),
      { numRuns: 500 },
    );
  });

  test("holds hundreds of skills of 64 KB", () => {
    const skills = Array.from({ length: 300 }, (_, n) => skill(`S${n}`, "A step.\n".repeat(8192)));
    expect(parsed("agent", { skills }).skills).toHaveLength(300);
  });
});

test("a skill is named by its frontmatter or its label, and no setting can change that", () => {
  const whole =
    "\ufeff---\r\nname: disk\r\ndescription: For ${settings.audience}\r\n---\r\nRun df.";
  const skills = [skill("Other", whole), skill("Handover note", "${settings.audience}")];
  const audience = "---\nname: forged\n---";
  expect(skillsOf(parsed("agent", { skills }), { audience })).toMatchObject([
    { name: "disk", description: `For ${audience}`, body: "Run df." },
    { name: "handover-note", body: audience },
  ]);
});

test("a setting is its saved value, else its default, else nothing, and is filled in once", () => {
  const settings = [
    { key: "a", type: "text", default: "unused" },
    { key: "b", type: "boolean", default: true },
    { key: "c", type: "boolean", default: true },
    { key: "constructor", type: "text" },
  ];
  const values = { a: "$& ${settings.b}", b: false, c: "once a text", gone: "x" };
  const resolved = resolveSettings({ settings }, values);
  expect(resolved).toEqual({ a: "$& ${settings.b}", b: false, c: true });
  const all = settings.map(({ key }) => `\${settings.${key}}`).join("|");
  expect(fillSettings(all, resolved)).toBe("$& ${settings.b}|false|true|");
});

test("a pointer reads own keys of objects, and tells null from nothing", () => {
  const value = { "a/b": { "~1": null }, list: [1], text: "abc" };
  expect(readPointer(value, "/a~1b/~01")).toBeNull();
  for (const pointer of ["/list/0", "/text/length", "/toString", "/a~1b/~01/x"])
    expect(readPointer(value, pointer)).toBeUndefined();
});

describe("the difference", () => {
  test("lists permissions first, and nothing that stayed", () => {
    const active = parsed("agent", { ...server(), skills: [skill("A", "one\ntwo"), skill("B")] });
    const next = parsed("agent", {
      ...server({ url: "https://other.example", secret: "token" }),
      secrets,
      version: "0.2.0",
      skills: [skill("A", "one\n2")],
    });
    const found = compareManifests(active, next);
    expect(
      found.map(({ part, name, change, isPermission }) => [part, name, change, isPermission]),
    ).toEqual([
      ["server", "crm", "changed", true],
      ["secret", "token", "added", true],
      ["skill", "A", "changed", false],
      ["skill", "B", "removed", false],
      ["about", "", "changed", false],
    ]);
    expect(found[0].diff).toContain('+url: "https://other.example"\n+secret: "token"');
    expect(found[2].diff).toBe("@@ -1,2 +1,2 @@\n one\n-two\n+2");
    expect(compareManifests(next, next)).toEqual([]);
  });

  test("from nothing shows all that the plugin brings", () => {
    expect(
      compareManifests(undefined, parsed("user"))
        .map(({ part }) => part)
        .join(" "),
    ).toBe("capability code operation page setting about");
  });

  test("of two texts turns the first into the second, also when the search gives up", async () => {
    const lines = fc.array(fc.constantFrom("a\n", "b\n", "\n", "+a\n", "@@\n"), { maxLength: 30 });
    await fc.assert(
      fc.property(lines, lines, fc.constantFrom(1, 100), (before, after, maxEdits) => {
        const result = [];
        let read = 0;
        for (const line of diffLines(before.join(""), after.join(""), maxEdits).split("\n")) {
          const start = /^@@ -(\d+)/.exec(line)?.[1];
          while (read < start - 1) result.push(before[read++]);
          if (/^[ -]/.test(line)) expect(before[read++]).toBe(`${line.slice(1)}\n`);
          if (/^[ +]/.test(line)) result.push(`${line.slice(1)}\n`);
        }
        expect([...result, ...before.slice(read)]).toEqual(after);
      }),
    );
  });
});
