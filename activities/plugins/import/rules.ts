import { MAX_LENGTH } from "../../../core/plugins/limits.ts";
import { readFrontmatter } from "../../../core/skills/frontmatter.ts";
import { overLimit } from "../../../core/text.ts";
import type { TreeEntry } from "../../github/git.ts";
import { type Layout, matchesGlob, near, pathsOf } from "./layout.ts";
import { listUnknownKeys } from "./leftovers.ts";
import { refuseSettings } from "./skills.ts";
import { type Source, Unusable } from "./source.ts";

const KNOWN_KEYS = ["alwaysapply", "description", "globs"];

function findRules(source: Source, layout: Layout): TreeEntry[] {
  const declared = pathsOf(source, layout, "rules");
  const candidates = source.entries.filter(
    ({ path, kind }) => kind !== "file" || /\.(md|mdc|markdown)$/i.test(path),
  );
  const found = new Set<TreeEntry>();
  for (const root of declared.length > 0 ? declared : [`${layout.base}rules`]) {
    const folder = root && `${root}/`;
    const files = near(root, candidates).filter(
      ({ path }) => path.startsWith(folder) || matchesGlob(root, path),
    );
    if (files.length === 0 && declared.length > 0)
      source.leaveOut(root, "It is named under rules, and has no rule.");
    for (const file of files) found.add(file);
  }
  return candidates.filter((file) => found.has(file));
}

/** The bodies of Cursor's rules that always apply, as one text. */
export async function importRules(source: Source, layout: Layout): Promise<string> {
  const files = layout.format === "cursor" ? findRules(source, layout) : [];
  await source.load(files);
  let instructions = "";
  for (const file of files) {
    await source.use(file, (text) => {
      const frontmatter = readFrontmatter(file.path, text);
      if (frontmatter?.fields.get("alwaysapply")?.text?.toLowerCase() !== "true")
        throw new Unusable("It is conditional. Rove imports only rules with alwaysApply: true.");
      const body = text.slice(frontmatter.end).trim();
      if (body === "") throw new Unusable("It has no text.");
      refuseSettings(body);
      const joined = instructions ? `${instructions}\n\n${body}` : body;
      if (joined.length > MAX_LENGTH.instructions)
        throw new Unusable(
          overLimit("With it, the text of the rules", MAX_LENGTH.instructions, "characters"),
        );
      instructions = joined;
      listUnknownKeys(source, file.path, [...frontmatter.fields.keys()], KNOWN_KEYS);
    });
  }
  return instructions;
}
