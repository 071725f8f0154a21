/** What can be learned of the deployment files with no Docker engine and no Railway account. */
import { spawnSync } from "node:child_process";
import { globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { createRailwayContext } from "railway/iac";
import { expect, test } from "vitest";
import { parse } from "yaml";
import describeProject from "../../.railway/railway.ts";
import { readSettings } from "../../cli/serve/environment.ts";
import { parseSettings } from "../../core/settings.ts";
import { temporalCommand } from "../../temporal/embedded.ts";
import { cleanups } from "../support/rove.ts";

const cwd = join(import.meta.dirname, "../..");
const run = execa({ cwd, env: { PORT: "", ROVE_URL: "" } });
const lacks = (program: string) => spawnSync(program, ["--version"]).status !== 0;

async function composed(...more: string[]) {
  const files = ["docker-compose.yml", ...more].flatMap((file) => ["--file", file]);
  return JSON.parse((await run`docker-compose ${files} config --format json`).stdout).services;
}

test.skipIf(lacks("docker-compose"))(
  "Compose publishes only Rove's port, and lifts no protection unless asked",
  async () => {
    const services = await composed();
    const published = Object.entries(services).flatMap(([name, { ports = [] }]) =>
      ports.map((port) => `${name} ${port.host_ip}:${port.published}`),
    );
    expect(published).toEqual(["api 127.0.0.1:3000"]);
    expect(JSON.stringify(services)).not.toMatch(/unconfined|"privileged"|cap_add/);

    for (const { restart, logging } of Object.values(services))
      if (restart) expect(logging).toEqual({ driver: "local" });

    const secrets = { DATABASE_URL: "postgres://rove@postgres/rove", ROVE_SECRET: "s".repeat(32) };
    for (const role of ["api", "worker"]) {
      const settings = parseSettings({ ...secrets, ...services[role].environment });
      expect(settings).toMatchObject({ ROVE_ROLE: role, PORT: 3000 });
      expect(services[role].stop_grace_period).toBe("45s");
      expect(settings.ROVE_LINGER_SECONDS + settings.ROVE_DRAIN_SECONDS).toBeLessThan(45);
    }

    const { api, worker } = await composed("deploy/sandbox.yml");
    expect(api.security_opt).toEqual(["no-new-privileges:true"]);
    expect(worker.security_opt).toEqual(
      expect.arrayContaining([...api.security_opt, "seccomp=unconfined"]),
    );
  },
);

test.skipIf(process.getuid() !== 0)(
  "secrets are generated once, each for its owner alone",
  async () => {
    const folder = mkdtempSync(join(tmpdir(), "rove-secrets-"));
    cleanups.push(async () => rmSync(folder, { recursive: true }));
    for (const name of ["postgres", "temporal", "rove"]) mkdirSync(join(folder, name));
    const generate = async () => {
      await run`sh deploy/generate-secrets.sh ${folder}`;
      const files = globSync("*/*", { cwd: folder });
      return Object.fromEntries(
        files.map((file) => [file, readFileSync(join(folder, file), "utf8")]),
      );
    };

    const secrets = await generate();
    expect(await generate()).toEqual(secrets);
    expect(new Set(Object.values(secrets).filter((each) => /^[\da-f]{64}$/.test(each))).size).toBe(
      4,
    );
    expect(secrets["temporal/password"]).toBe(secrets["postgres/temporal"]);
    expect(await readSettings(join(folder, "rove/settings.env"), {})).toMatchObject({
      DATABASE_URL: `postgres://rove:${secrets["postgres/rove"]}@postgres/rove`,
      ROVE_SECRET: secrets["rove/secret"],
    });
    for (const file of Object.keys(secrets)) {
      const { mode, uid } = statSync(join(folder, file));
      expect([file, mode & 0o777, uid]).toEqual([
        file,
        0o600,
        file.startsWith("postgres/") ? 999 : 1000,
      ]);
    }
  },
);

test("the production Temporal is tuned as the embedded one is", () => {
  const values = parse(readFileSync(join(cwd, "temporal/server/dynamic.yaml"), "utf8"));
  const embedded = temporalCommand({ port: 1, uiPort: 2, namespace: "default" }, "").filter(
    (_, index, words) => words[index - 1] === "--dynamic-config-value",
  );
  expect(Object.entries(values).map(([key, [{ value }]]) => `${key}=${value}`)).toEqual(embedded);
});

test("Railway's project gives each role settings that Rove accepts, and time to drain", async () => {
  const { resources } = await describeProject(createRailwayContext());
  const referenced = {
    DATABASE_URL: "postgres://postgres@postgres.railway.internal/railway",
    ROVE_URL: "https://rove.example.com",
    ROVE_SECRET: "s".repeat(32),
    ROVE_SANDBOX_TOKEN: "token",
  };
  for (const role of ["api", "worker"]) {
    const { variables, deploy } = resources.find(({ name }) => name === role);
    const given = Object.entries(variables).map(([key, { value, name, output }]) => [
      key,
      value ?? referenced[name ?? output],
    ]);
    const settings = parseSettings({ ...Object.fromEntries(given), RAILWAY_ENVIRONMENT_ID: "id" });
    expect(settings).toMatchObject({ ROVE_ROLE: role, RAILWAY_TOKEN: "token", ROVE_PROXY_HOPS: 1 });
    expect(deploy.healthcheckPath).toBe("/ready");
    expect(deploy.drainingSeconds).toBeGreaterThan(
      settings.ROVE_LINGER_SECONDS + settings.ROVE_DRAIN_SECONDS,
    );
  }
});

test.for([
  ["actionlint", [".github/workflows/ci.yml", ".github/workflows/release.yml"]],
  ["shellcheck", globSync(["deploy/*.sh", "temporal/server/*.sh", ".ci/run"], { cwd })],
])("%s finds nothing", async ([linter, files], { skip }) => {
  skip(lacks(linter));
  const { exitCode, stdout } = await run({ reject: false })`${linter} ${files}`;
  expect({ exitCode, stdout }).toEqual({ exitCode: 0, stdout: "" });
});
