import { mkdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { type Category, Slug } from "../../core/plugins/fields.ts";
import { MANIFEST_FILE } from "../../core/plugins/manifest.ts";
import { DEFAULT_WORKFLOW_PATH } from "../../core/proposals.ts";
import { CommandError } from "../errors.ts";
import { done, stdout } from "../terminal/screen.ts";
import { starterManifest, starterReadme } from "./plugin-init-starters.ts";
import { RELEASE_WORKFLOW } from "./plugin-init-workflow.ts";

function idFor(folder: string): string {
  const name = basename(resolve(folder)).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return Slug.safeParse(name.match(/[a-z\d]+/g)?.join("-")).data ?? "my-plugin";
}

/** False if something is there already. */
async function create(file: string, text: string): Promise<boolean> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text, { flag: "wx" });
    return true;
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === "EEXIST" && syscall === "open") return false;
    const isBlocked = code === "EEXIST" || code === "ENOTDIR";
    const cause = isBlocked ? "a file is where its folder should be" : code;
    throw new CommandError(`${file}: It cannot be written (${cause}).`);
  }
}

export async function init(folder: string, category: Category): Promise<void> {
  const id = idFor(folder);
  const name = id.charAt(0).toUpperCase() + id.slice(1).replaceAll("-", " ");
  const files = {
    [MANIFEST_FILE]: starterManifest(id, name, category),
    "README.md": starterReadme(name),
    [DEFAULT_WORKFLOW_PATH]: RELEASE_WORKFLOW,
  };
  for (const [path, text] of Object.entries(files)) {
    const file = join(folder, path);
    if (await create(file, text)) done(`Wrote ${file}`);
    else stdout.line(["yellow", "- "], `Kept ${file}, which was there already`);
  }
  stdout.line(
    `Edit ${MANIFEST_FILE}, try it with \`rove plugin check\`, and push it to GitHub to release it.`,
  );
}
