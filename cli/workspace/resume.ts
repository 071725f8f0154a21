import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describeFlags, MAX_JOB_DESCRIPTION_LENGTH, type Resume } from "../../core/resume.ts";
import { plural, printable } from "../../core/text.ts";
import type { Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { Retrier } from "../retry.ts";
import { dataFolder } from "./places.ts";

const POLL_MS = 250;
/** Long enough for a restart of the server, which the writing outlasts. */
const PATIENCE_MS = 120_000;
const DELETE_TIMEOUT_MS = 2000;

/** Has a résumé's project section written, and saves it. Undefined if `signal` stopped it. */
export async function generateResume(
  server: Server,
  body: { jobDescription: string; model?: string },
  signal: AbortSignal,
): Promise<{ path: string; flags: string[] } | undefined> {
  const { length } = body.jobDescription.trim();
  if (length === 0) throw new CommandError("Give the job description after /generate-resume.");
  if (length > MAX_JOB_DESCRIPTION_LENGTH) {
    const limit = plural(MAX_JOB_DESCRIPTION_LENGTH, "character");
    throw new CommandError(`The job description is over the limit of ${limit}.`);
  }
  const params = { id: crypto.randomUUID() };
  const path = join(await dataFolder(), "resumes", `${params.id}.md`);
  // First, so that no model is paid for a text that cannot be saved.
  await saving(path, mkdir(dirname(path), { recursive: true, mode: 0o700 }));

  const retrier = new Retrier(() => {}, PATIENCE_MS);
  try {
    await retrier.persist(() => server.call("startResume", { params, body }), signal);
    let resume: Resume | undefined;
    do {
      await sleep(POLL_MS);
      resume = await retrier.persist(() => server.call("getResume", { params, signal }), signal);
    } while (resume?.status === "writing");
    if (!resume) return undefined;
    if (resume.status === "failed") throw new CommandError(resume.error);

    const flags = resume.flags.map(printable);
    const warning = flags.length > 0 ? `> **Unverified.** ${describeFlags(flags)}\n\n` : "";
    const text = `${warning}${printable(resume.markdown)}\n`;
    await saving(path, writeFile(path, text, { mode: 0o600, flag: "wx", flush: true }));
    return { path, flags };
  } finally {
    // If this is lost, the server deletes it within the hour.
    await server
      .call("deleteResume", { params, signal: AbortSignal.timeout(DELETE_TIMEOUT_MS) })
      .catch(() => {});
  }
}

async function saving(path: string, work: Promise<unknown>): Promise<void> {
  await work.catch(({ code }: NodeJS.ErrnoException) => {
    throw new CommandError(`Cannot write in ${dirname(path)} (${code}).`);
  });
}
