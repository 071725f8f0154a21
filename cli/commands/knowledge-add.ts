import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Upload } from "../../core/api/knowledge.ts";
import { Refusal } from "../../core/errors.ts";
import {
  DocumentPath,
  describeProgress,
  formatOf,
  MAX_DOCUMENT_BYTES,
  TOO_LARGE,
  UNKNOWN_FORMAT,
} from "../../core/knowledge.ts";
import { plural } from "../../core/text.ts";
import { connect, type Server } from "../connect.ts";
import { CommandError, Unreachable } from "../errors.ts";
import { listFiles, readStart } from "../files.ts";
import { checked } from "../options.ts";
import { Retrier } from "../retry.ts";
import { stderr, stdout } from "../terminal/screen.ts";
import { spin } from "../terminal/spinner.ts";
import { fetchDocuments } from "./knowledge.ts";

export type AddOptions = { into?: string; replace?: boolean; wait: boolean };

/** `file` is on this machine, and `path` is what Rove knows it by. */
type Source = { file: string; path: string };

const POLL_MS = 300;
const UPLOAD_TIMEOUT_MS = 120_000;
const PATIENCE_MS = 60_000;
/** How often a file or a pipe, which has no spinner, is told of the progress. */
const TELL_EVERY_MS = 10_000;

function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

/** Its last part alone is often `docs`. A repository's name keeps it apart, and is the same for everyone. */
function folderName(folder: string): string {
  const repository = repositoryOf(resolve(folder));
  if (repository) return relative(dirname(repository), folder);
  const fromHere = relative(".", folder);
  const isOutside = fromHere.split(sep)[0] === ".." || isAbsolute(fromHere);
  return isOutside ? resolve(folder) : fromHere || basename(resolve("."));
}

async function findSources(given: string, into: string | undefined): Promise<Source[]> {
  const stats = await stat(given).catch(() => undefined);
  if (!stats?.isDirectory())
    return [{ file: given, path: join(into ?? folderName(dirname(given)), basename(given)) }];
  const skip = (name: string, reason: string): void =>
    stdout.line(["dim", `Skipped ${join(given, name)}: ${reason}`]);
  const sources: Source[] = [];
  for (const name of await listFiles(given, skip)) {
    if (!formatOf(name)) skip(name, UNKNOWN_FORMAT);
    else sources.push({ file: join(given, name), path: join(into ?? folderName(given), name) });
  }
  if (sources.length > 0) return sources;
  throw new CommandError(`${given}: This folder has no Markdown, text, HTML or PDF files.`);
}

/** Outside Git, a path such as `docs/README.md` may be another folder's. */
async function upload(
  server: Server,
  { file, path }: Source,
  options: AddOptions,
): Promise<Upload> {
  const mayReplace = options.replace || options.into || repositoryOf(dirname(resolve(file)));
  const query = { path, replace: mayReplace ? "true" : "false" } as const;
  const bytes = await readStart(file, MAX_DOCUMENT_BYTES + 1);
  if (bytes.length > MAX_DOCUMENT_BYTES) throw new CommandError(`${file}: ${TOO_LARGE}`);
  const signal = AbortSignal.timeout(UPLOAD_TIMEOUT_MS);
  const done = await server
    .call("uploadDocument", { query, file: new Blob([bytes]), signal })
    .catch((error: unknown) => {
      const isThisFile = error instanceof Refusal && [400, 413, 415].includes(error.status);
      throw isThisFile ? new CommandError(`${file}: ${error.message}`) : error;
    });
  if (done.change !== "kept") return done;
  throw new CommandError(
    `${file}: Rove has a different ${path}. Give --replace to update it, or --into FOLDER to keep both.`,
  );
}

async function untilIndexed(
  server: Server,
  retrier: Retrier,
  show: (label: string) => void,
): Promise<void> {
  for (;;) {
    const status = await retrier.persist(() => server.call("getKnowledge"));
    const progress = status && describeProgress(status);
    if (!progress) return;
    if (status.documents.waiting === 0 && status.embedding?.problem) {
      const waits = "The documents can be found by their words. Embedding waits:";
      return stderr.line(["yellow", `${waits} ${status.embedding.problem}`]);
    }
    show(progress.label);
    await sleep(POLL_MS);
  }
}

export async function addDocuments(paths: string[], options: AddOptions): Promise<void> {
  const into = checked("--into", DocumentPath.optional(), options.into);
  const server = await connect();
  const retrier = new Retrier((sentence) => stderr.line(["dim", sentence]), PATIENCE_MS);
  const failures: string[] = [];
  const noteFailure = (error: unknown): undefined => {
    if (!(error instanceof CommandError) || error instanceof Unreachable) throw error;
    failures.push(error.message);
  };

  const sources = new Map<string, Source>();
  for (const given of paths) {
    for (const source of (await findSources(given, into).catch(noteFailure)) ?? []) {
      const other = sources.get(source.path);
      if (!other) sources.set(source.path, source);
      else if (resolve(other.file) !== resolve(source.file))
        failures.push(
          `${source.file}: This would replace ${other.file}; add it --into another folder.`,
        );
    }
  }

  let [label, toldAt] = ["", performance.now()];
  function show(progress: string): void {
    label = progress;
    if (stdout.isLive || performance.now() - toldAt < TELL_EVERY_MS) return;
    toldAt = performance.now();
    stdout.line(progress);
  }
  using _ = spin(stdout, () => label);

  const changes = new Map<string, Upload["change"]>();
  for (const [index, source] of [...sources.values()].entries()) {
    show(`Uploaded ${index} of ${plural(sources.size, "file")}`);
    const done = await retrier.persist(() => upload(server, source, options)).catch(noteFailure);
    if (done) changes.set(done.id, done.change);
    if (done?.change === "replaced") stdout.line(["dim", `Replacing ${source.path}`]);
  }

  if (options.wait && changes.size > 0) {
    await untilIndexed(server, retrier, show);
    for (const { id, path, status, problem } of await fetchDocuments(server, {})) {
      if (!problem || !changes.has(id)) continue;
      if (status === "failed") {
        failures.push(`${path}: ${problem}`);
        changes.delete(id);
      } else stderr.line(["yellow", `${path}: ${problem}`]);
    }
  }
  const counts = Map.groupBy(changes.values(), (change) => change);
  const parts = [...counts].map(([change, { length }]) => `${length} ${change}`).sort();
  if (failures.length > 0) parts.push(`${failures.length} failed`);
  stdout.line(`Documents: ${parts.join(", ")}.`);
  if (failures.length > 0) throw new CommandError(...failures);
}
