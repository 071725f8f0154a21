import type { Bundle } from "../../core/api/skills.ts";
import { plural } from "../../core/text.ts";
import { connect } from "../connect.ts";
import { stdout } from "../terminal/screen.ts";
import { confirm, nameOf, printFitted } from "./skills.ts";

function report({ name, enabled, skills }: Bundle): void {
  const state = `is ${enabled ? "on" : "off"}, with ${plural(skills.length, "skill")}`;
  stdout.line(["green", "✓ "], `The bundle ${name} ${state}.`);
}

export async function list({ json }: { json?: boolean }): Promise<void> {
  const { bundles } = await (await connect()).call("getSkillLibrary");
  if (json) return stdout.json(bundles);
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

export async function remove(given: string, { yes }: { yes?: boolean }): Promise<void> {
  const name = nameOf(given);
  const server = await connect();
  if (!yes) await confirm(`Remove the bundle ${name}? Its skills stay.`);
  await server.call("removeBundle", { params: { name } });
  stdout.line(
    ["green", "✓ "],
    `Removed the bundle ${name}. Its skills stay, and none became active.`,
  );
}
