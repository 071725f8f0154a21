import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { delimiter, join } from "node:path";
import { expect, inject, test } from "vitest";
import { createClient } from "../../core/api/client.ts";
import { openBackup, writeBackup } from "../../db/backup/file.ts";
import { findClientPrograms } from "../../db/backup/programs.ts";
import { followSetupLink, launch, SERVE, temporaryFolder } from "../serve/embedded-rove.ts";
import { startWorkspace } from "../slack/workspace.ts";
import { approve, startChat } from "../support/chat.ts";
import { createCli } from "../support/cli.ts";
import { command, mark } from "../support/model-server.ts";
import {
  createDatabase,
  eventually,
  freePort,
  MODEL_KEY,
  query,
  SECRET,
  signIn,
} from "../support/rove.ts";

const workspace = await startWorkspace("http");
const { rove, slack } = workspace;
const { api, model } = rove;
const folder = await temporaryFolder();
const FILE = join(folder, "rove.backup");

const run = (settings: Record<string, string>, ...args: string[]) =>
  createCli({ ROVE_SECRET: SECRET, ROVE_DATA_DIR: join(folder, "data"), ...settings }).run(...args);
const refusal = (pattern: RegExp) => ({ code: 1, stderr: expect.stringMatching(pattern) });
const tablesOf = (url: string) =>
  query(url, "select tablename from pg_tables where schemaname = 'public'");

/** A PATH whose pg_dump, pg_restore and psql are the real ones, but for `name`, which is this script. */
async function pathWith(name: string, script: (real: string) => string) {
  const { bin } = await findClientPrograms(18);
  const own = await temporaryFolder();
  for (const each of ["pg_dump", "pg_restore", "psql"].filter((each) => each !== name))
    symlinkSync(join(bin, each), join(own, each));
  writeFileSync(join(own, name), `#!/bin/sh\n${script(join(bin, name))}\n`);
  chmodSync(join(own, name), 0o755);
  return [own, process.env.PATH].join(delimiter);
}

test("what ran after a backup was taken does not run again once it is restored", async () => {
  const [done, waiting, busy, old] = await Promise.all([1, 2, 3, 4].map(() => startChat(rove)));
  await done.ask("Remember this");
  await old.ask("Soon expired");
  model.script(
    { calls: [mark("waiting")] },
    {
      calls: [
        command("echo running >> marks.txt; until [ -e go ]; do sleep 0.1; done"),
        mark("approved"),
      ],
    },
  );
  await waiting.send("Go");
  const pending = await waiting.nextApproval();
  await busy.send("Go");
  for (const approval of await busy.pending(2)) await approve(api, approval);
  await eventually(async () => expect(await rove.marks(busy.id)).toEqual(["running"]));
  const queued = await busy.send("And then this");
  const mend = slack.fail("chat.postMessage", { status: 429, retryAfter: 1 }, { times: Infinity });
  const mention = await workspace.mention("hello");
  await eventually(async () =>
    expect(await rove.sql("select from deliveries where kind = 'reply'")).toHaveLength(1),
  );
  await rove.sql(`insert into arrivals (conversation_id, guest_id, ref, text) select conversation_id, started_by, '1.1', 'Again' from threads;
    update conversations set updated_at = now() - interval '15 days' where id = '${old.id}';
    update conversations set updated_at = now() - interval '1 day' where id = '${waiting.id}'`);

  const PATH = await pathWith(
    "pg_dump",
    (real) => `echo "$@" >> '${folder}/arguments'; exec '${real}' "$@"`,
  );
  const taken = await run({ DATABASE_URL: rove.databaseUrl, PATH }, "backup", FILE);
  expect(taken).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("cannot be restored without ROVE_SECRET"),
  });
  expect(statSync(FILE).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(folder, "arguments"), "utf8")).toMatch(
    /^--version\n--format=custom( --[a-z-]+)+\n$/,
  );
  for (const secret of [SECRET, MODEL_KEY])
    expect(readFileSync(FILE, "latin1")).not.toContain(secret);
  expect(await rove.sql("select from audit where kind = 'backup.taken'")).toHaveLength(1);
  expect(await (await api.open("getMetrics")).text()).toMatch(
    /^rove_last_backup_timestamp_seconds \d{10}$/m,
  );

  mend();
  await approve(api, pending);
  writeFileSync(join(rove.dataDir, "work", busy.id, "go"), "");
  await busy.finished(queued);
  await workspace.settled();
  // Its workflows are still in Temporal when the restored Rove starts, and its rows are not.
  model.script({ calls: [mark("later")] });
  await done.send("After the backup");
  await done.nextApproval();
  const effects = async () => [
    await rove.marks(waiting.id),
    await rove.marks(busy.id),
    workspace.posts(mention).length,
    model.requests.length,
  ];
  const before = await effects();
  expect(before.slice(0, 2)).toEqual([["waiting"], ["running", "approved"]]);

  const DATABASE_URL = await createDatabase();
  const target = { DATABASE_URL, TEMPORAL_ADDRESS: inject("services").temporalAddress };
  expect(await run({ DATABASE_URL, ROVE_DATA_DIR: rove.dataDir }, "restore", FILE)).toMatchObject(
    refusal(/already running/),
  );
  expect(await run(target, "restore", FILE)).toMatchObject(
    refusal(/is running in the Temporal namespace/),
  );
  await rove.kill();
  const restored = await run(target, "restore", FILE);
  expect(restored).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Ended 3 unfinished turns, and marked 3 calls unknown."),
  });
  expect(restored.stdout).toMatch(/Dropped 1 stored message.*\n.*Gave up \d unsent post/);

  await rove.start({ DATABASE_URL });
  expect(await api.call("getFreeze")).toMatchObject({
    frozen: true,
    reason: expect.stringMatching(/^Restored/),
  });
  const unknown = (await api.call("listUnknownOutcomes")).items;
  expect(unknown.map(({ conversationId }) => conversationId).sort()).toEqual(
    [waiting.id, busy.id, busy.id].sort(),
  );
  await expect(approve(api, pending)).rejects.toMatchObject({ status: 409 });
  expect((await busy.eventsOf("turn.finished")).map(({ reason }) => reason)).toEqual([
    "failed",
    "failed",
  ]);
  expect(
    await query(
      DATABASE_URL,
      "select from conversations where id = $1 and updated_at < now() - interval '23 hours'",
      [waiting.id],
    ),
  ).toHaveLength(1);

  await api.call("setFreeze", { body: { frozen: false } });
  await eventually(async () => expect(await old.events()).toEqual([]));
  await eventually(async () =>
    expect(await (await api.open("getMetrics")).text()).toMatch(/^rove_running_turns 0$/m),
  );
  expect(await effects()).toEqual(before);

  await api.call("answerUnknownOutcome", { params: pending, body: { happened: true } });
  model.script({ calls: [mark("anew")] });
  await done.askAndApprove();
  expect(await rove.marks(done.id)).toEqual(["anew"]);
  expect(model.requests.at(-1)?.messages[1]?.content).toBe("Remember this");
  expect(await api.call("verifyAudit")).toMatchObject({ ok: true });
  expect(
    await query(DATABASE_URL, "select details from audit where kind = 'backup.restored'"),
  ).toMatchObject([{ details: { turns: 3, calls: 3 } }]);
  await rove.stop();
}, 240_000);

test("a backup that fails leaves no file, and replaces none", async () => {
  const source = { DATABASE_URL: rove.databaseUrl };
  const [names, bytes] = [readdirSync(folder), readFileSync(FILE)];
  const PATH = await pathWith(
    "pg_dump",
    (real) =>
      `[ "$1" = --version ] && exec '${real}' "$1"; echo half; echo 'pg_dump: error: lost' >&2; exit 1`,
  );
  expect(await run(source, "backup", FILE)).toMatchObject(refusal(/exists.*--force/));
  expect(await run({ ...source, PATH }, "backup", "--force", FILE)).toMatchObject(
    refusal(/pg_dump failed \(lost\)/),
  );
  expect(await run({ ...source, ROVE_SECRET: "x".repeat(32) }, "backup", `${FILE}2`)).toMatchObject(
    refusal(/could not be restored/),
  );
  expect(await run(source, "backup", join(folder, "absent", "b"))).toMatchObject(
    refusal(/cannot write.*ENOENT/),
  );
  expect(readdirSync(folder)).toEqual(names);
  expect(readFileSync(FILE).equals(bytes)).toBe(true);
});

test("a restore refuses a damaged, foreign or newer file, the wrong secret, and a database that holds data", async () => {
  const DATABASE_URL = await createDatabase();
  const other = join(folder, "other");
  const bytes = readFileSync(FILE);
  const flipped = Buffer.from(bytes);
  flipped[bytes.length - 100] ^= 1;
  for (const damaged of [bytes.subarray(0, -1), bytes.subarray(0, 50), flipped]) {
    writeFileSync(other, damaged);
    await expect(openBackup(other)).rejects.toThrow("damaged or incomplete");
  }
  expect(await run({ DATABASE_URL }, "restore", other)).toMatchObject(refusal(/damaged/));
  writeFileSync(other, "select 1;");
  await expect(openBackup(other)).rejects.toThrow("not made by `rove backup`");
  await expect(openBackup(folder)).rejects.toThrow("EISDIR");

  await using backup = await openBackup(FILE);
  const facts = { ...backup.facts, version: "9.0.0", migration: "9999-future" };
  await writeBackup(other, { facts, secret: SECRET, mayReplace: true }, backup.archive);
  expect(await run({ DATABASE_URL }, "restore", other)).toMatchObject(
    refusal(/newer Rove \(9\.0\.0\)/),
  );
  expect(await run({ DATABASE_URL, ROVE_SECRET: "x".repeat(32) }, "restore", FILE)).toMatchObject(
    refusal(/needs the secret/),
  );
  expect(await tablesOf(DATABASE_URL)).toEqual([]);

  await query(DATABASE_URL, "create table invoices ()");
  expect(await run({ DATABASE_URL }, "restore", FILE)).toMatchObject(refusal(/already holds data/));
  expect(await tablesOf(DATABASE_URL)).toEqual([{ tablename: "invoices" }]);
});

test("a restore that fails is undone, and no Rove starts on one that was killed until it is run again", async () => {
  const DATABASE_URL = await createDatabase();
  await query(DATABASE_URL, "create function theirs() returns int return 1");
  const failing = await pathWith(
    "psql",
    (real) => `'${real}' "$@"; echo 'ERROR:  disk full' >&2; exit 3`,
  );
  expect(await run({ DATABASE_URL, PATH: failing }, "restore", FILE)).toMatchObject(
    refusal(/disk full/),
  );
  expect(await tablesOf(DATABASE_URL)).toEqual([]);

  const killing = await pathWith("psql", (real) => `'${real}' "$@"; kill -9 $PPID`);
  expect((await run({ DATABASE_URL, PATH: killing }, "restore", FILE)).code).toBe(null);
  expect(await query(DATABASE_URL, "select from calls where status = 'waiting'")).toHaveLength(2);
  await expect(rove.start({ DATABASE_URL })).rejects.toThrow(
    "A restore into this database has not finished",
  );

  expect((await run({ DATABASE_URL }, "restore", FILE)).code).toBe(0);
  expect(
    await query(DATABASE_URL, "select theirs() from calls where status = 'unknown'"),
  ).toHaveLength(3);
});

test("an embedded Rove is backed up and examined running or stopped, and restored into a new folder", async () => {
  const [source, target] = [join(folder, "source"), join(folder, "target")];
  const PORT = String(await freePort());
  const rove = (ROVE_DATA_DIR: string, ...args: string[]) =>
    launch([SERVE[0], ...args], { PORT, ROVE_DATA_DIR, XDG_CONFIG_HOME: folder });
  const [live, cold] = [join(folder, "live"), join(folder, "cold")];
  const first = rove(source, "serve");
  const admin = await followSetupLink(await first.setupLink());
  await admin.call("saveModel", { body: workspace.rove.profile });
  expect(await rove(source, "backup", live).ended).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining(join(source, "secret")),
  });
  const sound = { exitCode: 0, stdout: expect.stringMatching(/✓ Secret +It is this database's/) };
  expect(await rove(source, "doctor").ended).toMatchObject(sound);
  first.child.kill("SIGTERM");
  await first.ended;
  expect((await rove(source, "backup", cold).ended).exitCode).toBe(0);
  expect(await rove(source, "doctor").ended).toMatchObject(sound);
  expect((await rove(source, "restore", cold).ended).stderr).toContain("already holds data");
  expect(existsSync(join(source, "postgres", "data", "postmaster.pid"))).toBe(false);

  expect((await rove(target, "restore", live).ended).stderr).toContain(
    `\`secret\` file to ${join(target, "secret")}`,
  );
  expect(existsSync(target)).toBe(false);
  mkdirSync(target);
  copyFileSync(join(source, "secret"), join(target, "secret"));
  expect(await rove(target, "restore", live).ended).toMatchObject({ exitCode: 0 });
  await rove(target, "serve").running();
  const origin = `http://localhost:${PORT}`;
  await expect(admin.call("getMe")).rejects.toMatchObject({ status: 401 });
  const again = createClient(origin, { cookie: await signIn(origin), origin });
  expect((await again.call("getFreeze")).frozen).toBe(true);
  expect((await (await startChat({ api: again })).ask("hello")).reason).toBe("answered");
}, 240_000);
