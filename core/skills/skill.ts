import { z } from "zod";
import { Refusal } from "../errors.ts";

export const MAX_SKILLS = 2000;
export const MAX_NAME_LENGTH = 80;
export const MAX_DESCRIPTION_LENGTH = 2000;
/** For a skill's Markdown, and for each of its reference files. */
export const MAX_FILE_BYTES = 2 ** 20;
export const MAX_REFERENCE_FILES = 1000;
export const MAX_PATH_LENGTH = 400;
/** The bodies of all always-on skills together, active or not, so that no switch can pass it. */
export const MAX_ALWAYS_ON_LENGTH = 32_000;

export const MAX_UPLOAD_BYTES = 64 * 2 ** 20;
export const MAX_UNPACKED_BYTES = 128 * 2 ** 20;
export const MAX_UPLOAD_ENTRIES = 10_000;

/** A name as the standard spells it: "Disk Checks" is `disk-checks`. C++ and C# stay apart from C. */
export function toName(text: string): string {
  const spelled = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/(?<=\p{L})\+\+/gu, "pp")
    .replace(/(?<=\p{L})#/gu, "-sharp");
  return spelled.match(/[\p{L}\p{N}][\p{L}\p{N}\p{Mn}\p{Mc}]*/gu)?.join("-") ?? "";
}

/** A skill's or a bundle's, however it was typed. */
export const Name = z
  .string()
  .max(1000)
  .overwrite(toName)
  .min(1, "Expected a name with a letter or digit in it")
  .max(MAX_NAME_LENGTH, `Expected a name of at most ${MAX_NAME_LENGTH} characters`);

export type ReferenceFile = { path: string; text: string };

export type Skill = {
  name: string;
  description: string;
  /** All that comes before the body, so that `header + body` is the whole file. */
  header: string;
  body: string;
  /** The frontmatter's keys besides `name` and `description`. They have no effect. */
  otherKeys: string[];
  /** Absent for Markdown that came alone, which leaves a stored skill's files as they are. */
  files?: ReferenceFile[];
};

export const TEMPLATE = "---\nname: \ndescription: \n---\n\n";

export function faultAt(file: string, line: number, problem: string): Refusal {
  return new Refusal(400, `${file}, line ${line}: ${problem}`);
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}
