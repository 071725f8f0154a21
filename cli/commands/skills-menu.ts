import type { Command } from "commander";
import type { Json, Yes } from "../options.ts";

const commands = (): Promise<typeof import("./skills.ts")> => import("./skills.ts");
const saving = (): Promise<typeof import("./skills-save.ts")> => import("./skills-save.ts");
const bundles = (): Promise<typeof import("./skills-bundle.ts")> => import("./skills-bundle.ts");

export function addSkillCommands(program: Command): void {
  const skills = program.command("skills").description("write, upload, group and switch skills");

  skills
    .command("list")
    .description("list the skills; for an admin, those that are off too")
    .option("--search <words>", "only those that match, best first")
    .option("--json", "print them as JSON")
    .action(async (options: Json & { search?: string }) => (await commands()).list(options));

  skills
    .command("show")
    .description("print a skill's Markdown, or one of its reference files")
    .argument("<name>", "the skill's name")
    .argument("[file]", "a reference file's path")
    .option("--json", "print it as JSON, with its switches and the list of its files")
    .action(async (name: string, file: string | undefined, options: Json) =>
      (await commands()).show(name, file, options),
    );

  skills
    .command("add")
    .description("add or replace skills, all of them or none")
    .argument("<paths...>", "Markdown files, folders or zips, or - for Markdown on stdin")
    .option("--json", "print the result as JSON")
    .action(async (paths: string[], options: Json) => (await saving()).add(paths, options));

  skills
    .command("write")
    .description("write a new skill in $EDITOR, or read it from stdin")
    .argument("[name]", "its name, unless its text gives one")
    .action(async (name?: string) => (await saving()).write(name));

  skills
    .command("edit")
    .description("change a skill in $EDITOR, or read its new text from stdin")
    .argument("<name>", "the skill's name")
    .action(async (name: string) => (await saving()).edit(name));

  for (const [verb, enabled] of SWITCHES) {
    skills
      .command(verb)
      .description(`switch skills ${enabled ? "on" : "off"}`)
      .argument("<names...>", "the skills' names")
      .action(async (names: string[]) => (await commands()).setSwitch(names, { enabled }));
  }

  skills
    .command("always-on")
    .description("give the model the whole of these skills in every request")
    .argument("<names...>", "the skills' names")
    .option("--off", "let it load them when needed again")
    .action(async (names: string[], { off }: { off?: boolean }) =>
      (await commands()).setSwitch(names, { alwaysOn: !off }),
    );

  skills
    .command("remove")
    .description("remove skills and their files")
    .argument("<names...>", "the skills' names")
    .option("-y, --yes", "do not ask first")
    .action(async (names: string[], options: Yes) => (await commands()).remove(names, options));

  addBundleCommands(skills.command("bundle").description("switch groups of skills together"));
}

const SWITCHES = [
  ["enable", true],
  ["disable", false],
] as const;

function addBundleCommands(bundle: Command): void {
  const named = (verb: string, description: string): Command =>
    bundle.command(verb).description(description).argument("<bundle>", "the bundle's name");

  bundle
    .command("list")
    .description("list the bundles and their skills")
    .option("--json", "print them as JSON")
    .action(async (options: Json) => (await bundles()).list(options));

  named("create", "make a bundle")
    .argument("[skills...]", "the skills to put in it")
    .action(async (name: string, skills: string[]) => (await bundles()).create(name, skills));

  named("add", "put skills in a bundle")
    .argument("<skills...>", "the skills' names")
    .action(async (name: string, add: string[]) => (await bundles()).change(name, { add }));

  named("drop", "take skills out of a bundle")
    .argument("<skills...>", "the skills' names")
    .action(async (name: string, drop: string[]) => (await bundles()).change(name, { drop }));

  for (const [verb, enabled] of SWITCHES) {
    named(verb, `switch a bundle ${enabled ? "on" : "off"}`).action(async (name: string) =>
      (await bundles()).change(name, { enabled }),
    );
  }

  named("remove", "remove a bundle; its skills stay")
    .option("-y, --yes", "do not ask first")
    .action(async (name: string, options: Yes) => (await bundles()).remove(name, options));
}
