import type { Bundle } from "../../core/api/skills.ts";
import { plural } from "../../core/text.ts";
import { confirm } from "../confirm.ts";
import { connect } from "../connect.ts";
import type { Json, Yes } from "../options.ts";
import { done, stdout } from "../terminal/screen.ts";
import { nameOf, printFitted } from "./skills.ts";

function report({ name, enabled, skills }: Bundle): void {
  const state = `is ${enabled ? "on" : "off"}, with ${plural(skills.length, "skill")}`;
  done(`The bundle ${name} ${state}.`);
}

export async function list({ json }: Json): Promise<void> {
  const { bundles } = await (await connect()).call("getSkillLibrary");
  if (json) return stdout.json({ items: bundles });
  if (bundles.length === 0)
    return stdout.line(
      "There are no bundles. Make one with `rove skills bundle create NAME SKILL…`.",
    );
  printFitted(
    ["Name", "State", "Skills"],
    bundles.map(({ name, enabled, skills }) => [
      enabled ? [] : "dim",
      [name, enabled ? "on" : "off", skills.join(", ") || "none"],
    ]),
  );
}

export async function create(name: string, skills: string[]): Promise<void> {
  const body = { name: nameOf(name), skills: skills.map(nameOf) };
  report(await (await connect()).call("createBundle", { body }));
}

export async function change(
  name: string,
  { enabled, add, drop }: { enabled?: boolean; add?: string[]; drop?: string[] },
): Promise<void> {
  const body = { enabled, add: add?.map(nameOf), drop: drop?.map(nameOf) };
  report(await (await connect()).call("changeBundle", { params: { name: nameOf(name) }, body }));
}

export async function remove(given: string, options: Yes): Promise<void> {
  const name = nameOf(given);
  const server = await connect();
  await confirm(options, `Remove the bundle ${name}? Its skills stay.`);
  await server.call("removeBundle", { params: { name } });
  done(`Removed the bundle ${name}. Its skills stay, and none became active.`);
}
