import { existsSync } from "node:fs";
import { cp, mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { followSetupLink, launch, readMarks } from "../serve/embedded-rove.ts";
import { startChat } from "../support/chat.ts";
import { mark, startModelServer } from "../support/model-server.ts";
import { cleanups, freePort, MODEL_KEY } from "../support/rove.ts";

const CHECKOUT = join(import.meta.dirname, "../..");
const folder = await realpath(await mkdtemp(join(tmpdir(), "rove-install-")));
cleanups.push(() => rm(folder, { recursive: true, force: true }));
const repository = join(folder, "repository");

// As in a person's shell, with nothing of the npm script that runs this test.
const SCRIPTS_OWN = /^(INIT_CWD|NODE_ENV|npm_(package|lifecycle|config_(local_|global_)?prefix))/;
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !SCRIPTS_OWN.test(name)),
);
const run = execa({ cwd: folder, env, extendEnv: false });

/** A repository of the checkout's files as they are now, committed or not. */
beforeAll(async () => {
  const listed = await run({ cwd: CHECKOUT })`git ls-files -z --cached --others --exclude-standard`;
  for (const file of listed.stdout.split("\0").filter(Boolean)) {
    if (existsSync(join(CHECKOUT, file))) await cp(join(CHECKOUT, file), join(repository, file));
  }
  await run`git init --quiet ${repository}`;
  await commit();
});

async function commit() {
  const git = run({ cwd: repository });
  await git`git add .`;
  await git`git -c user.name=Test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet --message Rove`;
}

function install(name: string, ...what: string[]) {
  return run`npm install --global --no-audit --no-fund --prefix ${join(folder, name)} ${what}`;
}

async function expectApprovedCommand(name: string) {
  const rove = join(folder, name, "bin/rove");
  expect((await run`${rove} --version`).stdout).toContain(manifest.version);
  const installed = join(folder, name, "lib/node_modules/rove");
  expect(await realpath(rove)).toBe(join(installed, "bin/rove.js"));
  expect(existsSync(join(installed, "node_modules/vitest"))).toBe(false);

  const model = await startModelServer({ apiKey: MODEL_KEY });
  cleanups.push(model.close);
  const dataDir = join(folder, `${name}-data`);
  const server = launch([rove, "serve"], {
    PORT: String(await freePort()),
    ROVE_DATA_DIR: dataDir,
    ROVE_HOST_ACCESS: "true",
    OPENAI_BASE_URL: model.baseUrl,
    OPENAI_MODEL: model.model,
    OPENAI_API_KEY: MODEL_KEY,
  });
  const link = await server.setupLink();
  const script = /src="([^"]+\.js)"/.exec(await (await fetch(link)).text())[1];
  expect((await fetch(new URL(script, link))).headers.get("content-type")).toMatch(/javascript/);

  const chat = await startChat({ api: await followSetupLink(link) });
  model.script({ calls: [mark(name)] }, "Done");
  await chat.askAndApprove();
  expect(await readMarks(dataDir, chat.id)).toEqual([name]);
  expect(await chat.answers()).toEqual(["Done"]);
  server.child.kill("SIGTERM");
  expect((await server.ended).exitCode).toBe(0);
}

test("installed from the tarball, Rove completes an approved command", async () => {
  // The launcher has just built the checkout.
  await run({ cwd: CHECKOUT })`npm pack --ignore-scripts --pack-destination ${folder}`;
  await install("tarball", join(folder, `rove-${manifest.version}.tgz`));
  await expectApprovedCommand("tarball");
});

test("installed from a git URL, Rove completes an approved command", async () => {
  await install("git", "--install-links", `git+file://${repository}`);
  await expectApprovedCommand("git");
});

test("an install from git that would leave a dead link is refused, with the remedy", async () => {
  // The refusal needs none of the packages, which npm would fetch first.
  await run({ cwd: repository })`npm pkg delete dependencies`;
  await commit();
  await expect(install("link", `git+file://${repository}`)).rejects.toThrow("add --install-links");
});
