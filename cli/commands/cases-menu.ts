import type { Command } from "commander";
import type { Json, Yes } from "../options.ts";

export type CaseOptions = Partial<
  Record<"name" | "model" | "prompt", string> &
    Record<"calls" | "neverCalls" | "says" | "neverSays", string[]>
>;

const NUMBER = ["<number>", "as `rove cases` lists it"] as const;

/** Each replaces what the conversation, or the saved case, has. */
function addFields(command: Command): Command {
  const more = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  return command
    .option("--name <name>", "its name")
    .option("--model <profile>", "the model profile that runs it")
    .option("--prompt <text>", "what the model is asked")
    .option("--calls <tool>", 'a tool that must be called; repeat for more, or "" for none', more)
    .option("--never-calls <tool>", "a tool that must not be called", more)
    .option("--says <text>", "text that the answer must have", more)
    .option("--never-says <text>", "text that the answer must not have", more);
}

export function addCaseCommands(program: Command): void {
  const load = (): Promise<typeof import("./cases.ts")> => import("./cases.ts");
  const cases = program
    .command("cases")
    .description("save conversations as test cases, which every proposal must face");

  cases
    .command("list", { isDefault: true })
    .description("list the test cases, newest first")
    .option("--json", "print them as JSON")
    .action(async (options: Json) => (await load()).list(options));

  cases
    .command("show")
    .description("show a case's prompt, expectations and recorded results")
    .argument(...NUMBER)
    .option("--json", "print it as JSON")
    .action(async (number: string, options: Json) => (await load()).show(number, options));

  addFields(cases.command("save"))
    .description("save a conversation as a test case, to be kept beyond its retention")
    .argument("[conversation]", "its id, or the start of it; by default your latest")
    .option("-y, --yes", "do not ask first")
    .action(async (id: string | undefined, options: CaseOptions & Yes) =>
      (await load()).save(id, options),
    );

  addFields(cases.command("edit"))
    .description("change a test case")
    .argument(...NUMBER)
    .action(async (number: string, options: CaseOptions) => (await load()).edit(number, options));

  cases
    .command("delete")
    .description("delete a test case for good")
    .argument(...NUMBER)
    .option("-y, --yes", "do not ask first")
    .action(async (number: string, options: Yes) => (await load()).remove(number, options));
}
