/** pg_dump, pg_restore and psql. The connection reaches them through the environment, which `ps` does not show. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Readable } from "node:stream";
import { execa } from "execa";
import pg from "pg";
import { StartError } from "../../core/errors.ts";
import { excerpt } from "../../core/text.ts";

export type Programs = { bin: string; major: number };

/** The oldest on PATH that is not older than `major`, as its archives suit the most servers. */
export async function findClientPrograms(major: number): Promise<Programs> {
  const found: Programs[] = [];
  for (const bin of new Set(process.env.PATH?.split(delimiter))) {
    if (!["pg_dump", "pg_restore", "psql"].every((name) => existsSync(join(bin, name)))) continue;
    const { stdout } = await execa(join(bin, "pg_dump"), ["--version"], { reject: false });
    found.push({ bin, major: Number(/\d+/.exec(stdout)?.[0]) });
  }
  const [best] = found.filter((each) => each.major >= major).sort((a, b) => a.major - b.major);
  if (best) return best;
  throw new StartError(
    `Backups need pg_dump, pg_restore and psql of Postgres ${major} or later on PATH; install its client programs.`,
  );
}

/** The same connection as Rove's driver makes of `url`, and no less checked. */
export function libpqEnvironment(url: string): Record<string, string | undefined> {
  const { host, port, user, password, database, ssl } = new pg.Client(url);
  const query = new URLSearchParams(url.split("?")[1]);
  const given = (name: string): string | undefined => query.get(name) ?? undefined;
  const isUnchecked = Reflect.get(Object(ssl), "rejectUnauthorized") === false;
  const ownMode = !ssl ? "disable" : isUnchecked ? "require" : "verify-full";
  const mode = (given("uselibpqcompat") === "true" && given("sslmode")) || ownMode;
  return {
    ...{ PGHOST: host, PGPORT: String(port), PGUSER: user, PGDATABASE: database },
    PGPASSWORD: password ?? undefined,
    PGOPTIONS: given("options"),
    PGSSLMODE: mode,
    PGSSLROOTCERT:
      given("sslrootcert") ??
      (mode === "verify-full" ? (process.env.NODE_EXTRA_CA_CERTS ?? "system") : undefined),
    PGSSLCERT: given("sslcert"),
    PGSSLKEY: given("sslkey"),
    PGCONNECT_TIMEOUT: "10",
  };
}

function optionsFor(url: string, cancelSignal: AbortSignal) {
  const { PATH, HOME } = process.env;
  const env = { PATH, HOME, ...libpqEnvironment(url) };
  return { env, cancelSignal, extendEnv: false, reject: false, buffer: { stdout: false } } as const;
}

/** Only its first complaint: the lines after it quote rows. */
function faultOf(program: string, stderr: unknown): StartError {
  const lines = String(stderr).split("\n");
  const cause = lines.find((line) => /error|fatal/i.test(line)) ?? (lines[0] || "it was ended");
  return new StartError(`${program} failed (${excerpt(cause.replace(/^.*?error: +/i, ""), 300)}).`);
}

/** One snapshot of the whole database, which holds up no other work. */
export async function* dump(
  { bin }: Programs,
  url: string,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const flags = ["--format=custom", "--no-unlogged-table-data", "--no-password"];
  const dumping = execa(join(bin, "pg_dump"), flags, optionsFor(url, signal));
  try {
    yield* dumping.stdout;
    const { failed, stderr } = await dumping;
    signal.throwIfAborted();
    if (failed) throw faultOf("pg_dump", stderr);
  } finally {
    dumping.kill();
  }
}

const PREAMBLE_BYTES = 4096;

/** A newer pg_restore opens with a setting that Postgres before 17 refuses, which is why psql stands between. */
async function* forAnyServer(script: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let preamble: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of script) {
    if (!preamble) yield chunk;
    else preamble = Buffer.concat([preamble, chunk]);
    if (!preamble || preamble.length < PREAMBLE_BYTES) continue;
    yield Buffer.from(
      preamble.toString("latin1").replace("\nSET transaction_timeout = 0;", ""),
      "latin1",
    );
    preamble = undefined;
  }
  if (preamble) yield preamble;
}

/** Loads an archive in one transaction, whatever user or tablespace it came from. */
export async function load(
  { bin }: Programs,
  url: string,
  archive: Readable,
  signal: AbortSignal,
): Promise<void> {
  const options = optionsFor(url, signal);
  const portable = [
    "--no-owner",
    "--no-privileges",
    "--no-comments",
    "--no-tablespaces",
    "--no-publications",
    "--no-subscriptions",
  ];
  const reading = execa(
    join(bin, "pg_restore"),
    ["--file=-", "--single-transaction", ...portable],
    { ...options, input: archive },
  );
  const strict = [
    "--no-psqlrc",
    "--quiet",
    "--no-password",
    "--set=ON_ERROR_STOP=1",
    "--set=VERBOSITY=terse",
  ];
  const written = await execa(join(bin, "psql"), strict, {
    ...options,
    stdin: forAnyServer(reading.stdout),
    stdout: "ignore",
  });
  if (written.failed) reading.kill();
  const read = await reading;
  signal.throwIfAborted();
  if (written.failed) throw faultOf("Loading the backup", written.stderr);
  if (read.failed) throw faultOf("pg_restore", read.stderr);
}
