import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { judgeHealth } from "../../cli/commands/doctor.ts";
import { judgePgvector, judgePostgres } from "../../cli/serve/doctor/database.ts";
import { holdPort } from "../../cli/serve/ports.ts";
import { hasSearchAttributes } from "../../temporal/connection.ts";
import { startWorkspace } from "../slack/workspace.ts";
import { cliFor, createCli } from "../support/cli.ts";
import { startGitHub } from "../support/github.ts";
import { addPerson } from "../support/people.ts";
import { startRailway } from "../support/railway.ts";
import { createDatabase, freePort, MODEL_KEY, query, SECRET } from "../support/rove.ts";
import { connectTemporal } from "../support/temporal.ts";
import { startCollector } from "./collector.ts";

const github = await startGitHub();
const { rove, slack } = await startWorkspace("http", github.env);
github.createRepo("acme/plugins", { files: { "README.md": "Plugins" } });
await rove.api.call("setPluginSource", { body: { repo: "acme/plugins", approved: true } });

const SERVER = {
  PORT: new URL(rove.url).port,
  ROVE_DATA_DIR: rove.dataDir,
  ROVE_SECRET: SECRET,
  DATABASE_URL: rove.databaseUrl,
  TEMPORAL_ADDRESS: inject("services").temporalAddress,
};

async function examine(variables: Record<string, string>) {
  const { code, stdout, stderr } = await createCli(variables).run("doctor", "--json");
  expect(stderr).toBe("");
  const secrets = [
    SECRET,
    MODEL_KEY,
    rove.token,
    slack.botToken,
    new URL(rove.databaseUrl).password,
    "wrong-password",
  ];
  expect(secrets.filter((secret) => stdout.includes(secret))).toEqual([]);
  const { items } = JSON.parse(stdout);
  const having = (wanted: string) =>
    Object.fromEntries(
      items.filter(({ status }) => status === wanted).map(({ name, message }) => [name, message]),
    );
  return { code, ok: having("ok"), warnings: having("warning"), faults: having("failed") };
}

const saying = (pattern: RegExp) => expect.stringMatching(pattern);

test("on a sound server it tests everything, and writes nothing", async () => {
  const written = () =>
    rove.sql("select xmin::text from audit_head union all select xmin::text from installation");
  const before = await written();
  const { code, ok, faults } = await examine({ ...SERVER, ROVE_TOKEN: rove.token });
  expect({ code, faults }).toEqual({ code: 0, faults: {} });
  expect(Object.keys(ok)).toEqual([
    ...[
      "Settings",
      "Data folder",
      "Port",
      "Postgres",
      "pgvector",
      "Migrations",
      "Secret",
      "Backups",
      "Temporal",
      "Sandbox",
    ],
    ...[
      "Server",
      "Sign-in",
      "Workers",
      "Schedules",
      "Stuck work",
      "Model scripted",
      "Slack",
      "GitHub acme/plugins",
    ],
    ...["Deliveries", "Retention", "Tools", "Audit log"],
  ]);
  expect(await written()).toEqual(before);
});

test("before the first start it finds no fault, and makes no folder or table", async () => {
  const empty = { PORT: String(await freePort()), ROVE_DATA_DIR: join(rove.dataDir, "new") };
  const DATABASE_URL = await createDatabase();
  for (const settings of [empty, { ...SERVER, ...empty, DATABASE_URL }])
    expect(await examine(settings)).toMatchObject({
      code: 0,
      warnings: { Port: saying(/not running/) },
    });
  expect(existsSync(empty.ROVE_DATA_DIR)).toBe(false);
  expect(await query(DATABASE_URL, "select from pg_tables where schemaname = 'public'")).toEqual(
    [],
  );
});

test("it names each fault of the machine, and how to fix it", async () => {
  const file = join(rove.dataDir, "a-file");
  writeFileSync(file, "");
  const { port, release } = await holdPort(0);
  onTestFinished(release);
  const PORT = String(port);
  const wrong = await examine({
    ...SERVER,
    PORT,
    ROVE_DATA_DIR: file,
    ROVE_SECRET: "x".repeat(32),
    TEMPORAL_NAMESPACE: "absent",
  });
  expect(wrong.code).toBe(1);
  expect(wrong.faults).toEqual({
    "Data folder": saying(/set ROVE_DATA_DIR/),
    Port: saying(/does not answer like Rove.*set PORT/),
    Secret: saying(/not this database's; set ROVE_SECRET/),
    Temporal: saying(/no namespace "absent"/),
  });

  const stopped = { PORT: String(await freePort()), ROVE_DATA_DIR: join(rove.dataDir, "new") };
  const DATABASE_URL = Object.assign(new URL(rove.databaseUrl), {
    password: "wrong-password",
  }).href;
  expect(
    (await examine({ ...stopped, DATABASE_URL, ROVE_SECRET: SECRET, PATH: rove.dataDir })).faults,
  ).toEqual({
    Postgres: saying(/password authentication failed.*check DATABASE_URL/),
    Temporal: saying(/not on PATH/),
  });
  expect((await examine({ ...stopped, PORT: "http" })).faults).toEqual({
    Settings: saying(/^PORT must be/),
  });
});

test("in a worker's container it tests that worker, and gives the remedy for a container", async () => {
  const worker = await rove.startReplica({ ROVE_ROLE: "worker" });
  const { ok, warnings, faults } = await examine({
    ...{ ...SERVER, PORT: new URL(worker.url).port, ROVE_DATA_DIR: join(rove.dataDir, "new") },
    ...{ ROVE_ROLE: "worker", ROVE_URL: `http://localhost:${await freePort()}` },
    ...{ ROVE_TOKEN: rove.token, container: "oci", PATH: rove.dataDir },
  });
  await worker.stop();
  expect(faults).toEqual({});
  expect(ok.Server).toBe(`${worker.url} is ready.`);
  expect(warnings).toMatchObject({
    Installation: saying(/rove doctor --remote/),
    Sandbox: saying(/deploy\/sandbox\.yml/),
  });
});

test("it tries the collector, Temporal's UI and Railway's token, and makes no machine", async () => {
  const [collector, railway] = [await startCollector("collector-key"), await startRailway()];
  const sound = {
    ...{ ...SERVER, ...railway.env, PATH: rove.dataDir },
    TEMPORAL_UI_URL: inject("services").temporalUiUrl,
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20collector-key",
  };
  const { ok } = await examine(sound);
  expect(Object.keys(ok)).toEqual(expect.arrayContaining(["Sandbox", "Temporal UI", "Traces"]));
  const { faults } = await examine({
    ...sound,
    RAILWAY_TOKEN: "wrong-password",
    TEMPORAL_UI_URL: `http://127.0.0.1:${await freePort()}`,
    OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20wrong-password",
  });
  expect(faults).toEqual({
    Sandbox: saying(/RAILWAY_TOKEN is a project token/),
    "Temporal UI": saying(/does not answer; check TEMPORAL_UI_URL/),
    Traces: saying(/status 400; check OTEL_EXPORTER_OTLP_HEADERS/),
  });
  expect(railway.machines).toEqual([]);
});

test("a Temporal that refuses the key or is overloaded is not said to lack the namespace", async () => {
  for (const call of ["describeNamespace", "countWorkflowExecutions"]) {
    const failing = (code: number) => {
      const workflowService = {
        describeNamespace: async () => {},
        [call]: () => Promise.reject({ code }),
      };
      return hasSearchAttributes({ workflowService }, "acme");
    };
    await expect(failing(7)).rejects.toThrow("TEMPORAL_API_KEY");
    await expect(failing(14)).rejects.toThrow("down or overloaded");
  }
});

test("a replica that is stopping, or has no worker, is said to", () => {
  const health = { ok: false, postgres: true, temporal: true, worker: true, stuckTurns: 0 };
  expect(judgeHealth("Rove", health).message).toMatch(/^Rove is stopping/);
  expect(judgeHealth("Rove", { ...health, worker: false }).message).toMatch(/--role worker/);
});

test("an old, read-only or borrowed database is a fault, and an old pgvector a warning", () => {
  const facts = { major: 15, isReadOnly: false, mayCreate: true, pgvector: "0.10.0", applied: [] };
  const changes = [{}, { major: 14 }, { isReadOnly: true }, { mayCreate: false }];
  expect(changes.map((change) => judgePostgres({ ...facts, ...change }).status)).toEqual([
    "ok",
    "failed",
    "failed",
    "failed",
  ]);
  expect(
    ["0.10.0", "0.7.0", "0.6.2", null].map(
      (pgvector) => judgePgvector({ ...facts, pgvector }).status,
    ),
  ).toEqual(["ok", "ok", "warning", "warning"]);
});

test("from a laptop it tests the connection and the sign-in", async () => {
  const member = await addPerson(rove, "member");
  const { code, stdout } = await cliFor({ url: rove.url, token: member.token }).run("doctor");
  expect(code).toBe(0);
  expect(stdout).toMatch(/^✓ Server +http\S+ is ready\.\n✓ Sign-in +You are .*\n\nNo faults\.\n$/);
  expect(await examine({ ROVE_URL: rove.url, ROVE_TOKEN: "rove_wrong" })).toMatchObject({
    code: 1,
    faults: { "Sign-in": saying(/replace it/) },
  });
  expect(await examine({ ROVE_URL: `http://127.0.0.1:${await freePort()}` })).toMatchObject({
    code: 1,
    faults: { Server: saying(/nothing is listening/) },
  });
});

test("an admin learns of each fault of the installation", async () => {
  const [{ id }] = await rove.sql("select id from installation");
  await (await connectTemporal()).schedule.getHandle(`rove-${id}-reconcile`).pause();
  await rove.api.call("setPluginSource", { body: { repo: "acme/gone", approved: true } });
  await rove.api.call("setFreeze", { body: { frozen: true } });
  rove.model.script({ error: { status: 401, body: { message: `No such key: ${MODEL_KEY}` } } });
  slack.fail("auth.test", { error: "token_revoked" });
  const { id: conversationId } = await rove.api.call("createConversation", { body: {} });
  await rove.sql(`
    insert into turns (conversation_id, author_id, channel, status, moved_at)
      select id, owner_id, 'api', 'running', now() - interval '1 hour' from conversations where id = '${conversationId}';
    insert into mcp_servers (id, name, revision, sealed_target, status, message, check_at)
      values (gen_random_uuid(), 'wiki', gen_random_uuid(), '', 'down', 'It does not answer.', 'infinity');
    update audit_head set signature = ''`);

  const { code, faults, warnings } = await examine({ ROVE_URL: rove.url, ROVE_TOKEN: rove.token });
  expect(code).toBe(1);
  expect(faults).toEqual({
    Schedules: saying(/reconcile schedule is paused/),
    "Stuck work": saying(/^1 turn workflow\./),
    "Model scripted": saying(/rove auth set scripted/),
    "MCP wiki": saying(/^It does not answer\. Mend it/),
    Slack: saying(/^Slack answered token_revoked/),
    "GitHub acme/gone": saying(/cannot find acme\/gone/),
    "Audit log": saying(/does not end where its head says/),
  });
  expect(warnings).toEqual({ Tools: saying(/rove unfreeze/) });
});
