import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { HEAD_PATTERN } from "../../core/audit.ts";
import { cliFor } from "../support/cli.ts";
import { startMcpServer } from "../support/mcp-server.ts";
import { ADMIN, startRove } from "../support/rove.ts";

const rove = await startRove();

const POLICY = `# Règles
presets: [status]
rules:
  - { name: Deletes, tool: run_command, command: [kubectl, delete], decision: ask,
      approvals: 2, selfApproval: false, expiresIn: 4h }
  - { tool: run_command, command: curl, roles: member, channels: web, decision: deny }
  - { tool: "github/*", input: { repo: docs }, decision: allow }
`;

/** The CLI, in a folder that holds these files. */
function cliWith(files) {
  const cli = cliFor(rove);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cli.home, name), content);
  return cli;
}

const failure = (stderr) => ({ code: 1, stdout: "", stderr });

describe("rove policy", () => {
  test("check validates a file, and tries a call against a draft without saving it", async () => {
    const cli = cliWith({ "p.yaml": POLICY });
    const check = async (...args) => (await cli.run("policy", "check", ...args)).stdout;
    const draft = (...args) => check("--file", "p.yaml", ...args);
    const valid = expect.stringMatching(/^✓ p.yaml is valid: 3 rules .*\nWarning: .*github/s);
    expect(
      await Promise.all([
        check("p.yaml"),
        draft(),
        draft("kubectl delete -f p.yaml"),
        draft("curl x", "--role", "Member", "--channel", "web"),
        draft("df", "--access", "network"),
        draft("--tool", "github/read", "--input", '{"repo": "docs"}', "--json").then(JSON.parse),
        check("df p.yaml"),
      ]),
    ).toEqual([
      valid,
      valid,
      'ask\nApproval is required by the rule "Deletes".\nNeeds 2 approvals from admins or approvers, not counting the requester.\nExpires after 4 h.\n',
      expect.stringMatching(/^deny\nDenied by the rule "deny curl/),
      expect.stringMatching(/^ask\n/),
      expect.objectContaining({ decision: "allow", rule: "allow github/* (repo: docs)" }),
      'ask\nNo rule covers "df p.yaml".\nNeeds 1 approval from admins or approvers.\n',
    ]);
  });

  test("get gives back byte for byte what set was given", async () => {
    const yaml = `\ufeff${POLICY.replaceAll("\n", "\r\n")}# \u202e`;
    const cli = cliFor(rove);
    const setting = cli.start("policy", "set", "-");
    setting.child.stdin.end(yaml);
    expect((await setting.exited).stdout).toMatch(
      /^✓ Saved as version 1: 3 rules \(1 ask, 1 deny, 1 allow\) and the status preset.\nWarning: /,
    );
    const [piped, shown] = await Promise.all([
      cli.run("policy", "get"),
      cli.terminal("policy", "get").exited,
    ]);
    expect(piped.stdout).toBe(yaml);
    expect(shown.stdout).toContain("# ⟨U+202E⟩");
  });

  test("a file that is wrong or cannot be read is named, and saves nothing", async () => {
    const before = await rove.api.call("getPolicy");
    const files = {
      "two.yaml": "rules:\n  - {tool: x, decision: maybe}\n  - {decision: deny}\n",
      "latin.yaml": Buffer.from(POLICY, "latin1"),
      "wide.yaml": Buffer.from(`\ufeff${POLICY}`, "utf16le"),
      "huge.yaml": `rules: []\n#${"x".repeat(500_000)}`,
    };
    const cli = cliWith(files);
    const names = [...Object.keys(files), "none.yaml", "-"];
    expect(await Promise.all(names.map((name) => cli.run("policy", "set", name)))).toMatchObject(
      [
        "two.yaml: line 2: decision: Expected allow, ask, deny\ntwo.yaml: line 3: tool: This is missing\n",
        "latin.yaml: This is not UTF-8 text; save it as UTF-8.\n",
        "wide.yaml: This is not UTF-8 text; save it as UTF-8.\n",
        "huge.yaml: This is over the limit of 500,000 characters.\n",
        "none.yaml: There is no such file.\n",
        "stdin: line 1: The file is empty. For no rules, write rules: []\n",
      ].map(failure),
    );
    expect(await rove.api.call("getPolicy")).toEqual(before);
  });
});

describe("rove audit", () => {
  const download = async (format) =>
    Buffer.from(await (await rove.api.open("exportAudit", { query: { format } })).arrayBuffer());

  test("export passes its filters on, and writes the server's bytes", async () => {
    await rove.api.call("setFreeze", { body: { frozen: true, reason: "é \u202e \u009b" } });
    const cli = cliFor(rove);
    const filters = ["--kind", "settings.freeze", "--actor", ADMIN.email, "--from", "2020-01-01"];
    const [csv, none, typo] = await Promise.all([
      cli.run("audit", "export", "--format", "csv", ...filters),
      cli.run("audit", "export", "--to", "2020-01-01"),
      cli.run("audit", "export", "--kind", "votes"),
    ]);
    const [header, ...rows] = (await download("csv")).toString().split("\r\n");
    expect(csv.code).toBe(0);
    expect(csv.stdout.split("\r\n")).toEqual([
      header,
      rows.find((row) => row.includes("é \u202e \u009b")),
      expect.stringMatching(HEAD_PATTERN),
      "",
    ]);
    expect(JSON.parse(none.stdout).kind).toBe("head");
    expect(typo).toMatchObject(failure(expect.stringMatching(/^--kind: /)));
  });

  test("a download that breaks off, or ends early, exits with 1", async () => {
    const server = createServer(({ url }, response) =>
      response.write('{"seq":1}\n', () =>
        url.includes("csv") ? response.end() : response.destroy(),
      ),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const cli = cliFor({ url: `http://127.0.0.1:${server.address().port}`, token: "any" });
    const broken = { code: 1, stderr: expect.stringContaining("this export is incomplete") };
    expect(
      await Promise.all(
        ["jsonl", "csv"].map((name) => cli.run("audit", "export", "--format", name)),
      ),
    ).toMatchObject([broken, broken]);
  });

  test("verify notices a cut tail from any earlier export, and names an altered entry", async () => {
    const old = (await rove.api.call("verifyAudit")).head;
    const [stored] = await rove.sql("select seq, signature from audit_head");
    // An entry may quote an older head, and the real one may straddle two reads.
    await rove.api.call("setFreeze", { body: { frozen: true, reason: old } });
    const csv = (await download("csv")).toString();
    const jsonl = (await download("jsonl")).toString();
    const cli = cliWith({
      "long.jsonl": "\n".repeat(2 ** 20 - Buffer.byteLength(jsonl) + 70) + jsonl,
      "excel.csv": Buffer.from(csv.replaceAll('"', "").replaceAll(",", "\t"), "utf16le"),
      "cut.jsonl": jsonl.slice(0, 500),
    });
    const verify = (...args) => cli.run("audit", "verify", ...args);
    const { entries, head } = await rove.api.call("verifyAudit");
    const [intact, cut] = await Promise.all([
      verify("--head", old),
      verify("--against", "cut.jsonl"),
    ]);
    expect(intact.code).toBe(0);
    expect(intact.stdout).toMatch(new RegExp(`intact: ${entries} entries.*\n${head}\n$`, "s"));
    expect(cut).toMatchObject(
      failure(expect.stringMatching(/^cut.jsonl: This export is incomplete/)),
    );

    await rove.sql("alter table audit disable trigger append_only");
    await rove.sql("delete from audit where seq > $1", [stored.seq]);
    await rove.sql("update audit_head set seq = $1, signature = $2", [
      stored.seq,
      stored.signature,
    ]);
    const missing = failure(expect.stringContaining(`Entry ${Number(stored.seq) + 1} is missing`));
    expect(
      await Promise.all(["long.jsonl", "excel.csv"].map((file) => verify("--against", file))),
    ).toMatchObject([missing, missing]);

    await rove.sql("update audit set channel = 'cli' where seq in (2, 3)");
    expect(await verify()).toMatchObject(failure(expect.stringContaining("Entry 2 was altered")));
  });
});

test("an MCP server is added, disabled and removed, and never by accident", async () => {
  const cli = cliFor(rove);
  const mock = await startMcpServer();
  expect((await cli.run("mcp", "add", "desk", "--url", mock.url)).stdout).toBe(
    "✓ Added desk.\ndesk has 1 tool.\n  note  Does note\n",
  );
  await cli.run("mcp", "disable", "desk");
  expect(await cli.run("mcp", "remove", "desk")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--yes"),
  });
  expect((await cli.run("mcp", "list")).stdout).toMatch(/^desk +disabled /m);
  await cli.run("mcp", "remove", "desk", "--yes");
  expect((await rove.api.call("listMcpServers")).items).toEqual([]);
});
