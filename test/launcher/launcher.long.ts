/** The real launcher in a small checkout, with shell scripts in place of installers and compilers. */
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { onPath } from "../../launcher/places.js";

const ROOT = join(import.meta.dirname, "../..");
const OUTSIDE = { DATABASE_URL: "postgres://127.0.0.1/rove", TEMPORAL_ADDRESS: "127.0.0.1:1" };

function checkout() {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "rove launcher ")));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const path = (name: string) => join(folder, name);
  function write(name: string, text: string) {
    fs.mkdirSync(dirname(path(name)), { recursive: true });
    fs.writeFileSync(path(name), text, { mode: 0o755 });
  }
  /** A program that notes each call. It alone has the machine's tools on its PATH. */
  function program(name: string, body = "") {
    const note = `echo "\${0##*/} $*" >> "${path("calls")}"`;
    write(name, `#!/bin/sh\nPATH=/usr/bin:/bin\n${note}\n${body}\n`);
  }

  for (const name of ["bin", "launcher", "environment.yml", "package.json"]) {
    fs.cpSync(join(ROOT, name), path(name), { recursive: true });
  }
  write("calls", "");
  write("package-lock.json", "1");
  write("api/app.ts", "1");
  write("web/app.tsx", "1");
  write("made/temporal/bundle.js", "");
  write(
    "made/cli/main.js",
    "console.log(JSON.stringify([process.argv.slice(2), process.env.PATH]))",
  );
  program("tools/tsc", "mkdir -p dist; cp -R made/. dist");
  program("tools/vite", "mkdir -p dist/web; echo page > dist/web/index.html");
  program(
    "path/npm",
    "mkdir -p node_modules/.bin; cp tools/* node_modules/.bin; echo all > node_modules/.package-lock.json",
  );
  fs.symlinkSync(process.execPath, path("path/node"));

  function run(args: string[], env = {}) {
    return execa(process.execPath, ["--", ...args], {
      cwd: folder,
      env: { PATH: path("path"), XDG_CACHE_HOME: path("cache"), ...env },
      extendEnv: false,
      reject: false,
    });
  }
  return {
    path,
    write,
    program,
    npm: (script: string, env = {}) => run(["launcher/run.js", script], env),
    rove: (...args: string[]) => run(["bin/rove.js", ...args]),
    /** Installs a micromamba that runs `first`, then makes the set's programs. */
    conda(first = "") {
      const make = 'for name in initdb temporal bwrap; do cp /usr/bin/true "$5/bin/$name"; done';
      program("path/micromamba", `mkdir -p "$5/bin"; ${make}; ${first}`);
    },
    /** The calls since the last look. */
    calls() {
      const lines = fs.readFileSync(path("calls"), "utf8").split("\n").filter(Boolean);
      write("calls", "");
      return lines;
    },
  };
}

const names = (calls: string[]) => calls.map((call) => call.split(" ")[0]);

test("set-up does again only what has changed", async () => {
  const { npm, calls, write, path } = checkout();
  const build = async () => {
    expect((await npm("build")).exitCode).toBe(0);
    return names(calls());
  };
  expect(await build()).toEqual(["npm", "tsc", "vite"]);
  expect(await build()).toEqual([]);

  write("api/app.ts", "2");
  expect(await build()).toEqual(["tsc"]);
  write("web/app.tsx", "2");
  expect(await build()).toEqual(["vite"]);
  fs.rmSync(path("dist/cli/main.js"));
  expect(await build()).toEqual(["tsc"]);
  write("node_modules/.package-lock.json", "what an older Node's npm left");
  expect(await build()).toEqual(["npm"]);
});

test("a failed step shows its output and is tried again", async () => {
  const { npm, program, calls } = checkout();
  program("tools/tsc", "mkdir -p dist; echo 'api/app.ts: error TS1005'; exit 2");
  expect(await npm("build")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/error TS1005\nCompiling the server failed/),
  });
  calls();
  await npm("build");
  expect(names(calls())).toEqual(["tsc"]);
});

test("two launchers at once install and build once", async () => {
  const { npm, conda, calls } = checkout();
  conda();
  const both = await Promise.all([npm("start"), npm("start")]);
  expect(both.map(({ exitCode }) => exitCode)).toEqual([0, 0]);
  expect(names(calls())).toEqual(["micromamba", "npm", "tsc", "vite"]);
});

test("the pinned programs come from conda-forge alone and go first on PATH", async () => {
  const { npm, conda, calls, write, path } = checkout();
  conda();
  write(".env", "PORT=4000\n");
  const [args, PATH] = JSON.parse((await npm("start")).stdout);
  expect(args).toEqual(["serve", "--env-file", path(".env")]);
  expect(PATH.startsWith(path("cache/rove/programs-"))).toBe(true);
  expect(calls()[0]).toContain(
    "--override-channels --channel conda-forge nodejs=24 postgresql=18 pgvector temporalio-cli=1.7",
  );
});

test("an install that was cut short does not count as finished", async () => {
  const { npm, conda, calls } = checkout();
  conda("kill -9 $PPID");
  expect((await npm("start")).signal).toBe("SIGKILL");
  conda();
  expect((await npm("start")).exitCode).toBe(0);
  expect(names(calls())).toEqual(["micromamba", "micromamba", "npm", "tsc", "vite"]);
});

test("outside services, in the environment or in .env, need no programs", async () => {
  const { npm, conda, calls, program, write } = checkout();
  conda();
  program("path/bwrap");
  expect((await npm("start", OUTSIDE)).exitCode).toBe(0);
  const lines = Object.entries(OUTSIDE).map(([name, value]) => `${name}="${value}"\r\n`);
  write(".env", `\uFEFF${lines.join("")}`);
  expect((await npm("start")).exitCode).toBe(0);
  expect(names(calls())).toEqual(["npm", "tsc", "vite"]);
});

test("of the rove command, only serve fetches programs", async () => {
  const { npm, rove, conda, calls } = checkout();
  await npm("build");
  calls();
  conda();
  for (const args of [["approvals"], ["--help"], ["serve", "--help"]]) {
    expect(JSON.parse((await rove(...args)).stdout)[0]).toEqual(args);
  }
  expect(calls()).toEqual([]);
  await rove("serve");
  expect(names(calls())).toEqual(["micromamba"]);
});

test.runIf(process.platform === "linux")(
  "without a terminal, a missing program's command is printed and not run",
  async () => {
    const { npm, program, calls } = checkout();
    for (const name of ["apt-get", "initdb", "temporal"]) program(`path/${name}`);
    expect(await npm("test")).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(
        /^Rove needs bubblewrap and Chromium\. To install, run: .*apt-get install -y bubblewrap chromium$/,
      ),
    });
    expect(calls()).toEqual([]);
  },
);

test.each([
  { signal: "SIGTERM", heard: "SIGTERM" },
  { signal: "SIGKILL", heard: "disconnect" },
] as const)("$signal to npm reaches the server as $heard", async ({ signal, heard }) => {
  const { write, path, program } = checkout();
  program("path/bwrap");
  write(
    "made/cli/main.js",
    `for (const event of ["SIGTERM", "disconnect"]) process.on(event, () => process.exit(console.log(event)));
    console.log("ready");`,
  );
  const [realNpm = ""] = onPath("npm");
  const npm = execa(
    realNpm,
    ["start", "--silent", "--script-shell=/bin/sh", "--no-update-notifier"],
    {
      cwd: path("."),
      env: { ...OUTSIDE, PATH: path("path"), XDG_CACHE_HOME: path("cache") },
      reject: false,
    },
  );
  npm.stdout.once("data", () => npm.kill(signal));
  expect((await npm).stdout).toBe(`ready\n${heard}`);
});

test("an old Node runs nothing that the current folder brings, unless that is the home folder", async () => {
  const { npm, program, path, calls } = checkout();
  await npm("build");
  const home = checkout().path("home");
  const project = join(home, "project");
  fs.mkdirSync(join(project, "bin"), { recursive: true });
  program("planted");
  for (const name of ["node", "micromamba"]) fs.cpSync(path("planted"), join(project, "bin", name));
  const old = `data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.0.0"})`;
  const rove = (cwd: string) =>
    execa(process.execPath, ["--import", old, path("bin/rove.js")], {
      cwd,
      env: { PATH: `bin::${project}/bin:${path("path")}`, HOME: home },
      extendEnv: false,
    });
  calls();
  const [, inherited] = JSON.parse((await rove(project)).stdout);
  expect(calls()).toEqual([]);
  expect(inherited.split(":")[0]).toBe(path("path"));
  fs.rmSync(join(project, "bin", "micromamba"));
  await rove(home);
  expect(calls()).toContain("node --version");
});
