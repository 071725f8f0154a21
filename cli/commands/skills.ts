import type { ListedSkill } from "../../core/api/skills.ts";
import { createSkillSearch } from "../../core/skills/search.ts";
import { Name } from "../../core/skills/skill.ts";
import { excerpt, plural } from "../../core/text.ts";
import { confirm } from "../confirm.ts";
import { connect } from "../connect.ts";
import type { Json, Yes } from "../options.ts";
import { checked } from "../options.ts";
import { done, stderr, stdout } from "../terminal/screen.ts";
import { type Row, table } from "../terminal/table.ts";
import { paragraph } from "../terminal/wrap.ts";

const MIN_DESCRIPTION_WIDTH = 24;

export function nameOf(given: string): string {
  return checked(`"${given}"`, Name, given);
}

export function stateOf({ enabled, active, alwaysOn }: ListedSkill): string {
  if (!enabled) return "off";
  if (!active) return "off with its bundle";
  return alwaysOn ? "always on" : "on";
}

/** The last column takes what is left of the screen. */
export function printFitted(heads: string[], rows: Row[]): void {
  const all: Row[] = [["dim", heads], ...rows];
  const used = heads
    .slice(0, -1)
    .map((_, column) => Math.max(...all.map(([, cells]) => cells[column]?.length ?? 0)) + 2)
    .reduce((sum, width) => sum + width, 0);
  const room = Math.max(MIN_DESCRIPTION_WIDTH, stdout.columns - used - 1);
  table(
    stdout,
    all.map(([style, cells]) => [style, cells.with(-1, excerpt(cells.at(-1) ?? "", room))]),
  );
}

export async function list({ search = "", json }: Json & { search?: string }): Promise<void> {
  const server = await connect();
  const isAdmin = (await server.call("getMe")).role === "admin";
  const all: (ListedSkill | { name: string; description: string })[] = isAdmin
    ? (await server.call("getSkillLibrary")).skills
    : (await server.call("listActiveSkills")).items;
  const skills = createSkillSearch(all)(search);
  if (json) return stdout.json({ items: skills });
  if (all.length === 0)
    return stdout.line(
      `There are no skills.${isAdmin ? " Add one with `rove skills add PATH`." : ""}`,
    );
  if (skills.length === 0) return stdout.line("No skill matches.");
  printFitted(
    ["Name", "State", "Description"],
    skills.map((skill) =>
      "active" in skill
        ? [skill.active ? [] : "dim", [skill.name, stateOf(skill), skill.description]]
        : [[], [skill.name, "on", skill.description]],
    ),
  );
}

export async function show(given: string, path: string | undefined, { json }: Json): Promise<void> {
  const server = await connect();
  const params = { name: nameOf(given) };
  if (path !== undefined) {
    const file = await server.call("getSkillFile", { params, query: { path } });
    return json ? stdout.json({ path, ...file }) : print(file.text);
  }
  const skill = await server.call("getSkill", { params });
  if (json) return stdout.json(skill);
  await print(skill.markdown);
  // On stderr, so that the output is the file and no more.
  if (skill.files.length > 0)
    paragraph(stderr, "dim", `Reference files: ${skill.files.map((file) => file.path).join(", ")}`);
}

async function print(text: string): Promise<void> {
  await stdout.data(text);
  if (stdout.stream.isTTY) stdout.endLine();
}

export async function setSwitch(
  names: string[],
  change: { enabled: boolean } | { alwaysOn: boolean },
): Promise<void> {
  const body = { names: names.map(nameOf), ...change };
  const { items } = await (await connect()).call("switchSkills", { body });
  for (const skill of items) {
    const later = "alwaysOn" in change && skill.alwaysOn && !skill.active;
    const note = later ? ", and will be always on once it is active" : "";
    done(`${skill.name} is ${stateOf(skill)}${note}.`);
  }
}

export async function remove(given: string[], options: Yes): Promise<void> {
  const names = [...new Set(given.map(nameOf))];
  const server = await connect();
  const what = names.length > 3 ? plural(names.length, "skill") : names.join(", ");
  await confirm(options, `Remove ${what}, with any reference files?`);
  await server.call("removeSkills", { body: { names } });
  done(`Removed ${what}.`);
}
