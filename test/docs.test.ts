import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import { marked } from "marked";
import { expect, test } from "vitest";
import { createProgram } from "../cli/program.ts";
import { SETTING_NAMES } from "../core/settings.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PAGES = globSync(["*.md", "docs/*.md"], { cwd: ROOT });

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");

function tokensOf(page: string, ...types: string[]) {
  const found = [];
  marked.walkTokens(marked.lexer(read(page)), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** As GitHub makes them. */
const anchorsOf = (page: string) =>
  tokensOf(page, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (page: string) =>
  tokensOf(page, "link", "image")
    .filter(({ href }) => !/^\w+:/.test(href))
    .map(({ href }) => {
      const [path, anchor] = href.split("#");
      return { page, href, anchor, target: path ? join(dirname(page), path) : page };
    });

const codeOf = (page: string): string[] =>
  tokensOf(page, "code", "codespan").flatMap(({ text }) => text.replaceAll("\\\n", "").split("\n"));

function commandsUnder(parent: Command, path: string[] = []): string[][] {
  return parent.commands.flatMap((command) => {
    const own = [...path, command.name()];
    return [own, ...commandsUnder(command, own)];
  });
}

test("every relative link leads to a file, and every anchor to a heading", () => {
  const links = PAGES.flatMap(linksOf);
  const broken = links.filter(
    ({ target, anchor }) =>
      !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(links).not.toEqual([]);
  expect(broken.map(({ page, href }) => `${page}: ${href}`)).toEqual([]);
});

test("the README links to every page", () => {
  const linked = ["README.md", ...linksOf("README.md").map(({ target }) => target)];
  const manual = PAGES.filter((page) => page.startsWith("docs/"));
  expect(manual.filter((page) => !linked.includes(page))).toEqual([]);
});

test("the tables of settings name exactly the settings that there are", () => {
  const named = tokensOf("docs/configuration.md", "table")
    .filter(({ header }) => header[0].text === "Name")
    .flatMap(({ rows }) => rows.flatMap(([name]) => name.text.match(/(?<=`)\w+(?=`)/g) ?? []));
  expect(named.toSorted()).toEqual(SETTING_NAMES.toSorted());
});

test("the terminal's page has every command, and a command's own page its subcommands", () => {
  const code = new Map(PAGES.map((page) => [page, codeOf(page)]));
  const missing = commandsUnder(createProgram()).filter(([first, ...rest]) => {
    const pages = rest.length > 0 ? PAGES : ["docs/terminal.md"];
    // A table names the parent once, in its header or at the start of a row.
    const own = new RegExp(`(^|^rove ${first} |^${rest[0]} \\S*)${rest.at(-1) ?? ""}\\b`);
    return !pages.some(
      (page) =>
        code.get(page).some((line) => `${line} `.startsWith(`rove ${first} `)) &&
        code.get(page).some((line) => own.test(line)),
    );
  });
  expect(missing.map((words) => words.join(" "))).toEqual([]);
});

test("every command, option and npm script that the manual shows exists", () => {
  const { scripts } = JSON.parse(read("package.json"));
  const program = createProgram();
  const unknown = PAGES.flatMap(codeOf).filter((line) => {
    const script = /\bnpm run ([\w:]+)/.exec(line)?.[1];
    if (script) return !(script in scripts);
    if (!line.startsWith("rove ")) return false;
    const [shown] = line.replace(/"[^"]*"|'[^']*'/g, "TEXT").split(/ (?:#|\||--) /);
    let command = program;
    for (const word of shown.split(/ +/).slice(1)) {
      if (command.commands.length === 0 || !/^[a-z]/.test(word)) break;
      command = command.commands.find((each) => each.name() === word);
      if (!command) return true;
    }
    // A command with subcommands passes its options to its default one.
    const taken = [command, ...command.commands].flatMap(({ options }) => options);
    return (shown.match(/(?<![\w-])--[\w-]+/g) ?? []).some(
      (option) => !taken.some(({ long }) => long === option),
    );
  });
  expect(unknown).toEqual([]);
});
