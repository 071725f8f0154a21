import { excerpt, plural } from "../../core/text.ts";
import type { ActiveSkill } from "../../db/skills/read.ts";

/** The list of skills never takes more characters than this, however many there are. */
const LIST_BUDGET = 6000;
const SHORT_DESCRIPTION_LENGTH = 120;

const HOW =
  "Skills are the company's own instructions for particular tasks. When one fits the task, load it with load_skill before you start, and follow it.";

export function listLine({ name, description }: ActiveSkill, length: number): string {
  return `- ${name}: ${excerpt(description, length)}`;
}

function describeWhole({ name, body, fileCount }: ActiveSkill): string {
  const files =
    fileCount > 0 ? ` It has ${plural(fileCount, "reference file")}, which load_skill reads.` : "";
  return `The company's skill "${name}" always applies.${files}\n\n${body?.trimEnd()}`;
}

/** The fullest list that fits: whole descriptions, short ones, names alone, or just the count. */
function describeList(skills: ActiveSkill[]): { list: string; needsSearch: boolean } {
  const lines = (length: number): string =>
    skills.map((skill) => listLine(skill, length)).join("\n");
  const whole = lines(Number.POSITIVE_INFINITY);
  if (whole.length <= LIST_BUDGET) return { list: `${HOW}\n\n${whole}`, needsSearch: false };
  const brief = [lines(SHORT_DESCRIPTION_LENGTH), skills.map(({ name }) => name).join(", ")].find(
    ({ length }) => length <= LIST_BUDGET,
  );
  const advice = `There are ${plural(skills.length, "skill")}, too many to describe in full here, so look for one with search_skills when you begin a task.`;
  return { list: `${HOW} ${advice}${brief ? `\n\n${brief}` : ""}`, needsSearch: true };
}

export function describeSkills(skills: ActiveSkill[]): {
  instructions: string;
  needsSearch: boolean;
} {
  const whole = skills.filter(({ body }) => body !== null).map(describeWhole);
  const others = skills.filter(({ body }) => body === null);
  const { list, needsSearch } = describeList(others);
  return {
    instructions: [...whole, ...(others.length > 0 ? [list] : [])].join("\n\n"),
    needsSearch,
  };
}
