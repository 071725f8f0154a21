import { isClutter } from "../../../core/folders.ts";
import { isSkillFile } from "../../../core/skills/parse.ts";
import type { Layout } from "./layout.ts";
import type { Source } from "./source.ts";

export const SCRIPT = "It is a script, and Rove runs nothing that it imports.";

/** By the name of a manifest's key, or of a file or folder at the plugin's root. */
const COMPONENTS = new Map([
  ["hooks", "Hooks run code, and Rove runs nothing that it imports."],
  ["commands", "Rove imports no commands."],
  ["agents", "Rove imports no agents."],
  ["scripts", SCRIPT],
  ["bin", SCRIPT],
  ["lsp", "Language servers are programs, and Rove runs nothing that it imports."],
  ["outputstyles", "Rove imports no output styles."],
  ["mcp", "This format does not take its MCP servers from here."],
]);

const CODE = /\.(py|[cm]?[jt]s|[jt]sx|rb|pl|php|go|rs|java|cs|c|cpp|swift|lua)$/i;
const NOT_TEXT =
  /\.(png|jpe?g|gif|webp|ico|pdf|zip|gz|tgz|jar|wasm|ttf|otf|woff2?|mp[34]|mov|wav|docx|xlsx|pptx)$/i;
const ABOUT_THE_REPOSITORY =
  /^(readme|changelog|contributing|code_of_conduct|security)(\.[\w.-]+)?$/i;

/** Takes a key, or a path from the plugin's root. */
export function whyComponent(path: string): string | undefined {
  const [top = ""] = path.toLowerCase().split("/", 1);
  return COMPONENTS.get(top.replace(/^\.|\.json$|servers$|-/g, ""));
}

/** What a file's name alone says against it as a reference. Code that is there to be read is one. */
export function whyNotText(path: string): string | undefined {
  const isToRead = /(^|\/)(references?|examples?|templates?|assets)\//i.test(path);
  const isScript = /(^|\/)(scripts|bin)\/|\.(sh|bash|zsh|ps1|bat|cmd)$/i.test(path);
  if (isScript || (CODE.test(path) && !isToRead)) return SCRIPT;
  return NOT_TEXT.test(path) ? "It is not text." : undefined;
}

export function listUnknownKeys(
  source: Source,
  path: string,
  keys: string[],
  known: string[],
): void {
  const unknown = keys.filter((key) => !known.includes(key));
  if (unknown.length > 0)
    source.leaveOut(`${path}: ${unknown.join(", ")}`, "Such frontmatter has no effect in Rove.");
}

/** Lists whatever no part of the import looked at, but for the repository's own housekeeping. */
export function listLeftovers(source: Source, { base }: Layout): void {
  const rest = source.entries.filter(
    ({ path }) => path.startsWith(base) && !source.isAccountedFor(path),
  );
  const others: string[] = [];
  for (const { path, kind } of rest) {
    const relative = path.slice(base.length);
    const why = whyComponent(relative);
    if (why) source.leaveOut(path, why);
    else if (isSkillFile(path))
      source.leaveOut(path, "This format does not look for a skill here.");
    else if (isClutter(relative)) continue;
    else if (kind !== "file") source.leaveOut(path, `It is a ${kind}, which Rove does not follow.`);
    else if (!ABOUT_THE_REPOSITORY.test(relative)) others.push(relative);
  }
  const used = new Set(
    source.entries.flatMap(({ path }) =>
      source.isAccountedFor(path) ? topOf(path.slice(base.length)) : [],
    ),
  );
  // A folder of which nothing was used is named once.
  for (const path of new Set(others.map((each) => (used.has(topOf(each)) ? each : topOf(each)))))
    source.leaveOut(base + path, "It is part of no imported skill, rule or MCP server.");
}

function topOf(path: string): string {
  return path.replace(/\/.*/s, "/");
}
