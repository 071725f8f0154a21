import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import { readDocument } from "../../activities/knowledge/read.ts";
import { openDatabase } from "../../db/database.ts";
import { saveUpload, takeWaiting } from "../../db/knowledge/documents.ts";
import { saveReading } from "../../db/knowledge/passages.ts";
import { startChat } from "../support/chat.ts";
import { cliFor } from "../support/cli.ts";
import { EMBEDDING_KEY, startEmbeddings } from "../support/embeddings.ts";
import { cleanups, eventually, MODEL_KEY, SECRET, startRove } from "../support/rove.ts";
import { knowledgeOf, pdfOf, RUNBOOK } from "./documents.ts";

const rove = await startRove();
const { api, model } = rove;
const { add, upload, indexed, search, paths, list, remove } = knowledgeOf(rove);
const embeddings = await startEmbeddings();
for (const body of Object.values(embeddings.profiles)) await api.call("saveModel", { body });

afterEach(async () => {
  await api.call("removeEmbedding");
  for (const top of new Set((await list()).map(({ path }) => path.split("/")[0])))
    await remove(top);
});

test("questions, titles, identifiers, paths and other languages find their passage", async () => {
  await add({
    "ops/payments.md": RUNBOOK,
    "ops/decoy.md":
      "The api takes payments. Reset the conn after an err. The replica is read-only.",
    "hr/travel-policy.txt": "Trains are preferred. Book hotels a week ahead.",
    "hr/handbook.pdf": pdfOf(["Welcome", "Laptops are renewed every three years"]),
    "de/zugang.md": "Die Passwörter der Häuser werden nicht auf Zetteln notiert.",
    "zh/db.md": "数据库故障时请联系值班工程师。",
    "ja/vpn.md": "パスワードを忘れた場合は管理者に連絡してください。",
  });
  const best = async (q: string) => {
    const [{ path, headings, page }] = (await search(q)).items;
    return [path, ...headings, ...(page ? [page] : [])].join(" ");
  };
  const expected = {
    "How do I go about promoting a replica in an emergency?": "ops/payments.md Failover Steps",
    failover: "ops/payments.md Failover Steps",
    "payments-api": "ops/payments.md Failover Steps",
    err_conn_reset: "ops/payments.md Errors",
    "pgbouncer.ini": "ops/payments.md Errors",
    "what's our travel policy": "hr/travel-policy.txt",
    "When is my laptop renewed?": "hr/handbook.pdf 2",
    "Wo steht das Passwort?": "de/zugang.md",
    Haus: "de/zugang.md",
    数据库坏了怎么办: "zh/db.md",
    パスワード: "ja/vpn.md",
  };
  for (const [q, place] of Object.entries(expected)) expect(await best(q), q).toBe(place);
  for (const q of ["zebra", "the of", "' & | ! :* \\ \0"]) expect(await paths(q)).toEqual([]);
});

test("the same path replaces, the same bytes change nothing, and a bad version leaves the old", async () => {
  await add({
    "a/README.md": "apples",
    "b/README.md": "apples too",
    "ab/c.pdf": pdfOf(["cherries"]),
  });
  expect((await upload("a/README.md", "apples")).change).toBe("unchanged");
  await add({ "ab/c.pdf": "not a PDF", "a/README.md": "pears" });
  expect([await paths("apples"), await paths("pears"), await paths("cherries")]).toEqual([
    ["b/README.md"],
    ["a/README.md"],
    ["ab/c.pdf"],
  ]);
  expect(await list("C.PDF")).toMatchObject([
    { status: "failed", problem: expect.stringContaining("damaged"), passages: 1 },
  ]);
  const first = await api.call("listDocuments", { query: { limit: 2 } });
  const rest = await api.call("listDocuments", { query: { cursor: first.nextCursor } });
  expect(rest.items.map(({ path }) => path)).toEqual(["b/README.md"]);

  expect(await remove("a/")).toEqual({ removed: 1 });
  expect(await paths("pears cherries")).toEqual(["ab/c.pdf"]);
  await expect(remove("a")).rejects.toThrow('There is no document or folder "a".');
  await expect(upload("a.docx", "x")).rejects.toThrow("not Markdown");
  const { items } = await api.call("listAudit", { query: { limit: 3 } });
  expect(items.map(({ details }) => details)).toEqual([
    { change: "removed 1 document in the folder", name: "a" },
    { change: "replaced the document", name: "a/README.md" },
    { change: "replaced the document", name: "ab/c.pdf" },
  ]);
});

test("a reading that ends after its document was replaced or removed is dropped", async () => {
  const db = openDatabase(rove.databaseUrl, SECRET, console);
  cleanups.push(() => db.destroy());
  const by = await api.call("getMe");
  const stale = await readDocument({ path: "x.md", bytes: Buffer.from("ghost"), secrets: [] });
  const take = () =>
    db.transact(async (tx) => {
      await saveUpload(tx, { ...by, channel: "api" }, "x.md", Buffer.from("ghost"), true);
      const waiting = await takeWaiting(tx);
      await saveUpload(tx, { ...by, channel: "api" }, "x.md", Buffer.from("newer"), true);
      await saveReading(tx, waiting, stale);
      expect(await tx.selectFrom("passages").select("id").execute()).toEqual([]);
      return waiting;
    });
  const waiting = await take();
  await remove("x.md");
  await saveReading(db, waiting, stale);
  expect([await paths("ghost"), await list()]).toEqual([[], []]);
});

test("the model is offered search only while there are documents, and reads on from a link", async () => {
  async function offered() {
    model.script({ text: "Hello." });
    await (await startChat(rove)).ask("Hello");
    return model.requests.at(-1).tools.map((tool) => tool.function.name);
  }
  expect(await offered()).not.toContain("search_knowledge");
  await add({ "ops/payments.md": RUNBOOK });
  const version = await rove.sql("select version from catalog");
  await add({ "ops/other.md": "Unrelated." });
  expect(await rove.sql("select version from catalog")).toEqual(version);

  const [{ documentId, key }] = (await search("promote")).items;
  const path = `/knowledge/${documentId}?passage=${key}`;
  model.script(
    { calls: [{ name: "search_knowledge", arguments: { query: "promote" } }] },
    { calls: [{ name: "read_knowledge", arguments: { link: path } }] },
    { text: "Promote it." },
  );
  const chat = await startChat(rove);
  await chat.ask("How do we fail over?");
  const [found, read] = await chat.eventsOf("tool.finished");
  expect(found.citations).toEqual([{ title: "Payments runbook › Failover › Steps", path }]);
  expect(read.output).toMatch(/Promote the.*ERR_CONN_RESET.*Earlier text: http.*That is the end/s);
  const { messages } = model.requests.at(-1);
  expect(messages[0].content).toContain("search_knowledge");
  const told = messages.find(({ role }) => role === "tool").content;
  expect(told).toMatch(/^<untrusted>\nTitle: Payments runbook/);
  expect(told).toContain(`Link: http://localhost:${new URL(rove.url).port}${path}\nPromote`);

  await remove("ops");
  expect(await offered()).not.toContain("search_knowledge");
});

describe("with an embedding model", () => {
  const FILES = {
    "hr/leave.md": "Everyone has annual leave.",
    "hr/ill.md": "Stay home when ill.",
    "ops/payments.md": RUNBOOK,
  };
  const choose = (name: string, profile = "vectors") =>
    api.call("setEmbedding", { body: { profile, model: name } });

  test("a passage that shares no word with the query is found, until it is removed", async () => {
    await add(FILES);
    expect(await paths("vacation")).toEqual([]);
    await expect(choose("missing")).rejects.toThrow('There is no model "missing"');
    for (const [name, profile] of [["small"], ["twin"], ["wide", "local vectors"]]) {
      await choose(name, profile);
      await indexed();
      expect([(await paths("vacation"))[0], (await paths("unwell"))[0]]).toEqual([
        "hr/leave.md",
        "hr/ill.md",
      ]);
    }
    await remove("hr/leave.md");
    expect(await paths("vacation annual")).not.toContain("hr/leave.md");
  });

  test("vectors that arrive after the model was changed are not kept", async () => {
    await choose("small");
    const gate = Promise.withResolvers();
    embeddings.gate = gate.promise;
    await upload("hr/leave.md", FILES["hr/leave.md"]);
    await eventually(() => expect(embeddings.texts.join()).toContain("annual"));
    embeddings.gate = undefined;
    await choose("wide");
    gate.resolve(undefined);
    await indexed();
    expect(await rove.sql("select cardinality(vector) from passage_vectors")).toEqual([
      { cardinality: 3072 },
    ]);
  });

  test("no secret is stored or sent, and the file's bytes are dropped", async () => {
    await choose("small");
    await add({ "keys.md": `The key is ${MODEL_KEY}.` });
    expect((await search(`key ${MODEL_KEY}`)).items[0].text).toBe("The key is [secret].");
    expect(embeddings.texts.slice(1)).toEqual(["keys.md\nThe key is [secret].", "key [secret]"]);
    const rows = await rove.sql("select * from documents, passages");
    expect(rows).toMatchObject([{ upload: null }]);
    expect(JSON.stringify(rows)).not.toContain("plain");
    // What was masked may be no secret by now, so the same bytes are read again.
    expect((await upload("keys.md", `The key is ${MODEL_KEY}.`)).change).toBe("replaced");
  });

  test("while the provider is down, words still find, and indexing waits and says why", async () => {
    await choose("small");
    embeddings.isDown = true;
    await upload("hr/leave.md", FILES["hr/leave.md"]);
    const problem = await eventually(async () => {
      const { embedding } = await api.call("getKnowledge");
      expect(embedding).toMatchObject({ waiting: 1, problem: expect.stringContaining("503") });
      return embedding.problem;
    });
    expect(problem).not.toContain(EMBEDDING_KEY);
    expect(await search("annual")).toMatchObject({
      items: [{ path: "hr/leave.md" }],
      fellBack: true,
    });
    embeddings.isDown = false;
    await choose("small");
    await indexed();
    expect(await paths("vacation")).toEqual(["hr/leave.md"]);
  });

  test("a passage that the provider refuses holds up no other", async () => {
    await add({ "a.md": "UNEMBEDDABLE", ...FILES });
    await choose("small");
    expect((await indexed()).embedding).toMatchObject({ refused: 1, problem: null });
    expect((await paths("vacation"))[0]).toBe("hr/leave.md");
  });

  test("indexing outlives kill -9, and gives up on a file that keeps interrupting it", async () => {
    await choose("small");
    embeddings.gate = new Promise(() => {});
    await upload("hr/leave.md", FILES["hr/leave.md"]);
    await eventually(() => expect(embeddings.texts.join()).toContain("annual"));
    await upload("hr/ill.md", FILES["hr/ill.md"]);
    await upload("poison.md", "Text");
    expect(await search("annual")).toMatchObject({ items: [{}], fellBack: true });
    await rove.kill();
    await rove.sql("update documents set attempts = 5 where path = 'poison.md'");
    embeddings.gate = undefined;
    await rove.start();
    expect(await indexed()).toMatchObject({ documents: { ready: 2, failed: 1 }, passages: 2 });
    expect((await paths("unwell"))[0]).toBe("hr/ill.md");
  });
});

test("the CLI adds folders, goes on past a bad file, and lists, searches and removes", async () => {
  const cli = cliFor(rove);
  const files = {
    "a/docs/README.md": RUNBOOK,
    "a/docs/broken.pdf": "not a PDF",
    "a/docs/logo.png": "",
    "src/b/docs/README.md": "Other text",
    "src/b/.git": "",
  };
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(cli.home, path)), { recursive: true });
    await writeFile(join(cli.home, path), content);
  }
  expect(await cli.run("knowledge", "add", "a/docs", "missing.md", "./src/b/docs/")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      /^Skipped a\/docs\/logo.png: .*Documents: 2 added, 2 failed\.\n$/s,
    ),
    stderr: expect.stringMatching(
      /^missing.md: There is no such file.\na\/docs\/broken.pdf: .*damaged/,
    ),
  });
  const [listed, found] = await Promise.all([
    cli.run("knowledge", "list"),
    cli.run("knowledge", "search", "promote", "replica"),
  ]);
  expect(listed.stdout).toMatch(
    /a\/docs\/README.md +ready +3\n.*failed +0\nb\/docs\/README.md +ready/,
  );
  expect(found.stdout).toMatch(
    /^Payments runbook › Failover › Steps.*\nPromote.*\nhttp.*\?passage=/,
  );
  await writeFile(join(cli.home, "a/docs/README.md"), "Another folder's");
  expect(await cli.run("knowledge", "add", "a/docs/README.md")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Rove has a different a/docs/README.md. Give --replace"),
  });
  const replaced = await cli.run("knowledge", "add", "a/docs/README.md", "--replace", "--no-wait");
  expect(replaced.stdout).toContain("1 replaced");
  expect((await cli.run("knowledge", "remove", "a")).stdout).toBe("✓ Removed 2 documents.\n");
});
