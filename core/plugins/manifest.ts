import type { z } from "zod";
import { describeIssues, Refusal } from "../errors.ts";
import { whyInsecure } from "../settings.ts";
import { parseSkill } from "../skills/parse.ts";
import { faultAt, lineAt, type Skill } from "../skills/skill.ts";
import { excerpt, overLimit, printable } from "../text.ts";
import { readTextFile } from "../text-file.ts";
import { Fields } from "./fields.ts";
import { MAX_MANIFEST_BYTES } from "./limits.ts";
import { findFaults } from "./rules.ts";
import { fillSettings, type SettingValues } from "./settings.ts";

export const MANIFEST_FILE = "rove-plugin.json";

/** All but what `parseManifest` adds: the file's size, plain HTTP and the skills' Markdown. */
export const Manifest = Fields.superRefine(
  (manifest, context) => {
    for (const [field, message] of findFaults(manifest))
      if (context.issues.length < 5)
        context.addIssue({ code: "custom", path: field.split("."), message });
  },
  { when: ({ issues }) => issues.length === 0 },
);
export type Manifest = z.infer<typeof Manifest>;

type Options = {
  /** Asked of each `http:` address. By default only loopback may. */
  mayUseHttp?: (url: string) => boolean;
};

function refuse(message: string): Refusal {
  return new Refusal(400, printable(excerpt(message, 2000)));
}

function syntaxFault(text: string): string {
  try {
    JSON.parse(text);
    return "";
  } catch (error) {
    return (error as SyntaxError).message;
  }
}

/** V8 gives no position for an unexpected token, so that is found as the shortest start with one. */
function faultPosition(text: string, fault: string): number {
  if (!fault.startsWith("Unexpected token"))
    return Math.min(Number(/position (\d+)/.exec(fault)?.[1] ?? Infinity), text.trimEnd().length);
  let [good, bad] = [0, text.length];
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    if (syntaxFault(text.slice(0, middle)).startsWith("Unexpected token")) bad = middle;
    else good = middle;
  }
  return good;
}

function readJson(file: Uint8Array | string): unknown {
  const bytes = typeof file === "string" ? new TextEncoder().encode(file) : file;
  if (bytes.length > MAX_MANIFEST_BYTES)
    throw refuse(overLimit(MANIFEST_FILE, MAX_MANIFEST_BYTES, "MB"));
  let text = "";
  try {
    text = readTextFile(MANIFEST_FILE, bytes);
    return JSON.parse(text);
  } catch (error) {
    const { message } = error as Error;
    if (error instanceof Refusal) throw refuse(message);
    const line = lineAt(text, faultPosition(text, message));
    const problem = message.replace(
      /( in JSON)? at position .*|(?<=^Unexpected token '.+?'), .*/s,
      "",
    );
    throw refuse(faultAt(MANIFEST_FILE, line, `This is not valid JSON. ${problem}.`).message);
  }
}

function refusePlainHttp({ servers, channel }: Manifest, { mayUseHttp }: Options): void {
  const addresses = new Map(servers.map(({ url }, index) => [`servers.${index}.url`, url]));
  if (channel) addresses.set("channel.outgoing.url", channel.outgoing.url);
  for (const [field, url] of addresses) {
    const why = whyInsecure(url, { ROVE_ALLOWED_PRIVATE_HOSTS: [] });
    if (/^http:/i.test(url) && !(mayUseHttp ? mayUseHttp(url) : !why))
      throw refuse(`${field}: ${why ?? "Use HTTPS."}`);
  }
}

/** Reads `rove-plugin.json`. A refusal names the field, or the line of broken JSON. */
export function parseManifest(file: Uint8Array | string, options: Options = {}): Manifest {
  const { data, error } = Manifest.safeParse(readJson(file), {
    error: ({ input }) => (input === undefined ? "Required" : undefined),
  });
  if (error) throw refuse(describeIssues(error));
  refusePlainHttp(data, options);
  skillsOf(data);
  return data;
}

/** The file's text, with its keys in canonical order. It checks nothing: parse the result for that. */
export function serializeManifest(manifest: Manifest): string {
  return `${JSON.stringify(Fields.safeParse(manifest).data ?? manifest, null, 2)}\n`;
}

/**
 * In the manifest's order. A skill's name is its frontmatter's, or else comes from its label.
 * Settings are filled in after parsing, so that no value can rename a skill or break its frontmatter.
 */
export function skillsOf({ skills }: Pick<Manifest, "skills">, settings?: SettingValues): Skill[] {
  const fill = (text: string): string => (settings ? fillSettings(text, settings) : text);
  const taken = new Map<string, number>();
  return skills.map(({ name: label, markdown }, index) => {
    const skill = parseSkill(markdown, `skills.${index}.markdown`, label);
    const other = taken.get(skill.name);
    if (other !== undefined)
      throw refuse(`skills.${index}: Its name, ${skill.name}, is also that of skills.${other}`);
    taken.set(skill.name, index);
    // A description that was cut short may end in half a reference.
    const description = fill(skill.description.replace(/\$\{[\w.-]*…$/, "…"));
    return { ...skill, description, header: fill(skill.header), body: fill(skill.body) };
  });
}
