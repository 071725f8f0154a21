import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { admitCall } from "../../activities/tools/admit.ts";
import { createCatalogOpener } from "../../activities/tools/catalog.ts";
import { judge } from "../../core/policy/judge.ts";
import { createRanking } from "../../core/ranking.ts";
import { markUntrusted } from "../../core/text.ts";
import { openDatabase } from "../../db/database.ts";
import { migrate } from "../../db/migrate.ts";
import { cleanups, createDatabase, query, SECRET } from "../support/rove.ts";

const url = await createDatabase();
const db = openDatabase(url, SECRET, console);
cleanups.push(() => db.destroy());
await migrate(db);

const tool = (name: string, description = "A tool") => ({
  spec: { name, description, inputSchema: { type: "object" } },
  prepare: async (input) => ({ tool: name, input, revision: "", subject: { tool: name, input } }),
});
const open = (contribution) => createCatalogOpener(db, [async () => contribution])();
const names = (specs) => specs.map(({ name }) => name);

describe("the catalog", () => {
  test("reads its sources again only after a change or a failure", async () => {
    let reads = 0;
    const opener = createCatalogOpener(db, [
      async () => (++reads === 1 ? Promise.reject(new Error("Lost")) : {}),
    ]);
    await expect(opener()).rejects.toThrow("Lost");
    expect(await opener()).toBe(await opener());
    await query(url, "update catalog set version = version + 1");
    await opener();
    expect(reads).toBe(3);
  });

  test("offers a few tools outright, and of many or large ones only those that were found", async () => {
    const many = Array.from({ length: 300 }, (_, index) => tool(`jira/t${index}`));
    const few = await open({ tools: many.slice(0, 2) });
    expect(names(few.offer([], 60_000))).toEqual(["list_tools", "jira__t0", "jira__t1"]);
    expect(names(few.offer(["jira/t1", "jira/t0"], 10))).toEqual(["list_tools", "jira__t1"]);
    const large = await open({ tools: many });
    expect(names(large.offer(["jira/t7", "gone/x"], 60_000))).toEqual(["list_tools", "jira__t7"]);
  });

  test("lets no model see or call an errand's tool", async () => {
    const catalog = await open({ errandTools: [tool("publish_proposal")] });
    expect(names(catalog.offer(["publish_proposal"], 60_000))).toEqual(["list_tools"]);
    const call = { tool: "publish_proposal", arguments: "{}", cutOff: false };
    expect(await admitCall(catalog, call, [])).toMatchObject({ outcome: { status: "failed" } });
  });
});

test("no allow rule covers what needs a person", () => {
  const policy = { presets: [], rules: [{ tool: "*", decision: "allow" }] };
  const subject = { tool: "a/b", input: {} };
  const requester = { role: "admin", channel: "web" };
  expect(judge(policy, subject, requester).decision).toBe("allow");
  expect(judge(policy, { ...subject, needsPerson: true }, requester)).toMatchObject({
    decision: "ask",
    requirements: [{ approvals: 1, approvers: ["admin", "approver"] }],
  });
});

test("a search ranks names above descriptions, whatever the spelling", () => {
  const specs = [
    tool("github/list_issues", "Issues, but no pull requests"),
    tool("github/createPullRequest"),
    tool("github/create_repository"),
  ].map(({ spec }) => spec);
  const search = createRanking(specs, (spec) => spec);
  expect(search("Creating pull requests")[0].name).toBe("github/createPullRequest");
  expect(names(search("repositories"))).toEqual(["github/create_repository"]);
  expect(search("kubernetes")).toEqual([]);
});

test("untrusted text cannot end its own mark", async () => {
  const piece = fc.constantFrom("<", "/", " ", "\n", "untrusted", "UNTRUSTED", ">", "</untrusted>");
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      expect(markUntrusted(pieces.join("")).match(/<\s*\/\s*untrusted/gi)).toHaveLength(1);
    }),
  );
});
