/** Starts that do not get as far as running. */
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { holdPort } from "../../cli/serve/ports.ts";
import { eventually, freePort } from "../support/rove.ts";
import { launch, SERVE, survivors, temporaryFolder } from "./embedded-rove.ts";

async function serve(env: Record<string, string>, ...args: string[]) {
  const dataDir = await temporaryFolder();
  const all = { PORT: String(await freePort()), ROVE_DATA_DIR: dataDir, ...env };
  return { dataDir, ...launch([...SERVE, ...args], all) };
}

function refusal(sentence: string) {
  return { exitCode: 1, stdout: "", stderr: `${sentence}\n` };
}

test("a taken port gets a sentence before any database is made", async () => {
  const { port, release } = await holdPort(0);
  onTestFinished(release);
  const { ended, dataDir } = await serve({ PORT: String(port) });
  expect(await ended).toEqual(refusal(`Port ${port} is already in use; set PORT to another one.`));
  expect(existsSync(join(dataDir, "postgres"))).toBe(false);
});

test("a bad setting gets a sentence that names it", async () => {
  const { ended } = await serve({ PORT: "http" });
  expect(await ended).toEqual(refusal("PORT must be a whole number from 1 to 65535."));
});

test("a data folder that cannot be made gets a sentence", async () => {
  const file = join(await temporaryFolder(), "file");
  writeFileSync(file, "");
  const { ended } = await serve({ ROVE_DATA_DIR: file });
  expect(await ended).toEqual(
    refusal(
      `Rove cannot keep its data in ${file} (EEXIST); set ROVE_DATA_DIR to a folder that it may write to.`,
    ),
  );
});

test("--env-file is read, and must exist", async () => {
  const file = join(await temporaryFolder(), "settings");
  expect(await (await serve({}, "--env-file", file)).ended).toEqual(
    refusal(`Rove cannot read the settings file ${file} (ENOENT).`),
  );
  writeFileSync(file, '\uFEFFROVE_SECRET="short"\r\n');
  expect(await (await serve({}, "--env-file", file)).ended).toEqual(
    refusal("ROVE_SECRET must have 32 or more characters."),
  );
});

test("an outside Temporal that is down gets a sentence, and the embedded Postgres is stopped", async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const { ended, dataDir } = await serve({ TEMPORAL_ADDRESS: address });
  expect(await ended).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(address) });
  expect(existsSync(join(dataDir, "postgres/data/PG_VERSION"))).toBe(true);
  expect(existsSync(join(dataDir, "postgres/data/postmaster.pid"))).toBe(false);
  expect(existsSync(join(dataDir, "temporal"))).toBe(false);
});

test("Ctrl+C during start-up leaves nothing running", async () => {
  const { ended, descendants, signalGroup } = await serve({});
  const children = await eventually(async () => {
    const found = await descendants();
    expect(found.map(({ command }) => command).join()).toContain("start-dev");
    return found;
  });
  signalGroup("SIGINT");
  expect(await ended).toMatchObject({ exitCode: 0, stderr: "" });
  expect(await survivors(children)).toEqual([]);
});
