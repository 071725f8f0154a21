import type { Command } from "commander";
import type { Json, Yes } from "../options.ts";
import type { ListOptions } from "./knowledge.ts";
import type { AddOptions } from "./knowledge-add.ts";

export function addKnowledgeCommands(program: Command): void {
  const knowledge = program
    .command("knowledge")
    .description("add, search or remove the company's documents");

  knowledge
    .command("add")
    .description("add Markdown, text, HTML and PDF files, and wait until they are indexed")
    .argument("<paths...>", "files and folders")
    .option("--into <folder>", "keep them in this folder of Rove's")
    .option("--replace", "outside Git, update documents that have the same path")
    .option("--no-wait", "end once they are uploaded")
    .action(async (paths: string[], options: AddOptions) =>
      (await import("./knowledge-add.ts")).addDocuments(paths, options),
    );

  knowledge
    .command("list")
    .description("list the documents, and how far indexing has come")
    .argument("[filter]", "part of a path or title")
    .option("--failed", "only those that could not be read")
    .option("--json", "print them as JSON")
    .action(async (filter: string | undefined, options: ListOptions) =>
      (await import("./knowledge.ts")).listDocuments(filter, options),
    );

  knowledge
    .command("search")
    .description("find passages, as the model does")
    .argument("<words...>", "a question or key words")
    .option("--json", "print them as JSON")
    .action(async (words: string[], options: Json) =>
      (await import("./knowledge.ts")).search(words.join(" "), options),
    );

  knowledge
    .command("remove")
    .description("remove a document, or all in a folder")
    .argument("<path>", "as `rove knowledge list` shows it")
    .option("-y, --yes", "do not ask first")
    .action(async (path: string, options: Yes) =>
      (await import("./knowledge.ts")).remove(path, options),
    );
}
