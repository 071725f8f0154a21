import { spawnSync } from "node:child_process";
import { mkdtemp, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Output } from "../../core/api/client.ts";
import type { SavedSkill } from "../../core/api/skills.ts";
import { Refusal } from "../../core/errors.ts";
import { MAX_FILE_BYTES, MAX_UPLOAD_BYTES, TEMPLATE } from "../../core/skills/skill.ts";
import { checkUpload, type Part, packUpload } from "../../core/skills/upload.ts";
import { plural } from "../../core/text.ts";
import { connect } from "../connect.ts";
import { CommandError, isExpected } from "../errors.ts";
import { listFiles, readStart, readText } from "../files.ts";
import type { Json } from "../options.ts";
import { requireAdmin } from "../profiles.ts";
import { Form } from "../terminal/form.ts";
import { done, stderr, stdout } from "../terminal/screen.ts";
import { patiently } from "../terminal/spinner.ts";
import { nameOf, stateOf } from "./skills.ts";

type Uploaded = Output<"uploadSkills">;
type Save = (markdown: string) => Promise<SavedSkill & { masked: string[] }>;

function report({ items, leftOut, masked }: Uploaded): void {
  for (const skill of items) {
    const files = skill.fileCount > 0 ? `, with ${plural(skill.fileCount, "reference file")}` : "";
    const state = stateOf(skill) === "on" ? "" : ` It is still ${stateOf(skill)}.`;
    const verb = skill.replaced ? "Replaced" : "Added";
    done(`${verb} ${skill.name}${files}.${state}`);
  }
  for (const { path, reason } of leftOut) stdout.line(["yellow", `Left out ${path}. ${reason}`]);
  for (const path of masked)
    stdout.line(["yellow", `${path} held one of Rove's own secrets, which was masked.`]);
}

async function readParts(paths: string[], leftOut: Uploaded["leftOut"]): Promise<Part[]> {
  const parts: Part[] = [];
  let bytes = 0;
  async function take(kind: Part["kind"], path: string, file: string): Promise<void> {
    const content = new Blob([
      file === "-"
        ? await readText(file, MAX_FILE_BYTES)
        : await readStart(file, MAX_UPLOAD_BYTES + 1),
    ]);
    bytes += content.size;
    checkUpload(parts.push({ kind, path, content }), bytes);
  }

  for (const [index, given] of paths.entries()) {
    const whole = resolve(given);
    const name = basename(whole);
    if (given === "-") await take("file", "SKILL.md", given);
    else if ((await stat(whole).catch(() => undefined))?.isDirectory()) {
      // Two folders of one name must not merge.
      const isTaken = parts.some(({ path }) => path.startsWith(`${name}/`));
      const top = isTaken ? `${index + 1}/${name}` : name;
      const files = await listFiles(given, (path, reason) =>
        leftOut.push({ path: `${top}/${path}`, reason }),
      );
      if (files.length === 0)
        throw new CommandError(
          `${given}: This folder holds no files, besides hidden ones and links that lead out of it.`,
        );
      for (const path of files) await take("folder", `${top}/${path}`, join(given, path));
    } else {
      // Its folder may be all that names a SKILL.md.
      const folder = /^skill\.md$/i.test(name) && basename(dirname(whole));
      await take("file", folder ? `${folder}/${name}` : name, given);
    }
  }
  return parts;
}

export async function add(paths: string[], { json }: Json): Promise<void> {
  const server = await connect();
  await requireAdmin(server, "add skills");
  const skipped: Uploaded["leftOut"] = [];
  const file = await packUpload(await readParts(paths, skipped));
  const uploaded = await patiently("Uploading", (signal) =>
    server.call("uploadSkills", { file, signal }),
  );
  uploaded.leftOut.push(...skipped);
  if (json) stdout.json(uploaded);
  else report(uploaded);
}

export async function write(given: string | undefined): Promise<void> {
  const name = given === undefined ? undefined : nameOf(given);
  const server = await connect();
  await requireAdmin(server, "write skills");
  await compose(TEMPLATE.replace("name: ", `name: ${name ?? ""}`), (markdown) =>
    server.call("addSkill", { query: { name, replace: "false" }, file: new Blob([markdown]) }),
  );
}

export async function edit(given: string): Promise<void> {
  const server = await connect();
  const params = { name: nameOf(given) };
  const { markdown: current, revision, plugin } = await server.call("getSkill", { params });
  if (plugin)
    throw new CommandError(
      `Only a release of the plugin ${plugin.name} can change ${params.name}.`,
    );
  await compose(current, (markdown) =>
    server.call("editSkill", { params, body: { markdown, revision } }),
  );
}

/** Takes the text from stdin, or at a terminal from an editor. What was typed outlives any failure. */
async function compose(start: string, save: Save): Promise<void> {
  async function saveFrom(file: string): Promise<void> {
    const markdown = await readText(file, MAX_FILE_BYTES);
    if (markdown === start) return stdout.line("Nothing was changed.");
    const { masked, ...skill } = await save(markdown);
    report({ items: [skill], leftOut: [], masked });
  }

  if (!process.stdin.isTTY) return saveFrom("-");
  const folder = await mkdtemp(join(tmpdir(), "rove-skill-"));
  const file = join(folder, "SKILL.md");
  await writeFile(file, start);
  for (;;) {
    try {
      runEditor(file);
      await saveFrom(file);
      return await rm(folder, { recursive: true });
    } catch (error) {
      if (!isExpected(error)) throw error;
      stderr.line(["red", error.message]);
      using form = error instanceof Refusal && error.status !== 409 ? Form.open() : undefined;
      if (!(await form?.confirm("Edit it again?")))
        throw new CommandError(`Your text is kept in ${file}`);
    }
  }
}

function runEditor(file: string): void {
  const editor = process.env.VISUAL || process.env.EDITOR || "vi";
  // As Git does: the variable may hold arguments, and the path stays one word.
  const { status } = spawnSync("sh", ["-c", `${editor} "$1"`, "sh", file], { stdio: "inherit" });
  if (status !== 0)
    throw new CommandError(
      `${editor} failed, so nothing was saved. Set EDITOR, or pipe the text in.`,
    );
}
