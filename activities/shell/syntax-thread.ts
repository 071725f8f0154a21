// Runs in a worker thread, started by parse.ts.

import { fileURLToPath } from "node:url";
import { parentPort } from "node:worker_threads";
import { Language, type Node, Parser } from "web-tree-sitter";
import type { Words } from "../../core/policy/commands.ts";
import { unquote } from "./plain-line.ts";
import { type Syntax, UNREADABLE } from "./syntax.ts";

/** Some malformed lines take tree-sitter quadratic time. One that runs out counts as unreadable. */
const PARSE_LIMIT_MS = 1000;

const COMMANDS = ["command", "declaration_command", "unset_command"];

const DOUBTS: [types: string[], doubt: string][] = [
  [["command_substitution", "process_substitution"], "holds a substitution"],
  [["variable_assignment"], "sets a variable"],
  [["simple_expansion", "expansion", "arithmetic_expansion"], "expands a variable"],
  [["heredoc_redirect", "herestring_redirect"], "feeds text to a command"],
];

// Node's types leave this global to the DOM's.
declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => object };

async function loadParser(): Promise<Parser> {
  // A 64 KB page each. Some malformed lines take quadratic memory too.
  await Parser.init({
    wasmMemory: new WebAssembly.Memory({ initial: 512, maximum: 2048 }),
    printErr() {},
  });
  const grammar = fileURLToPath(import.meta.resolve("tree-sitter-bash/tree-sitter-bash.wasm"));
  return new Parser().setLanguage(await Language.load(grammar));
}

function wordNodes(command: Node): Node[] {
  return command.children.filter(
    ({ type }) => command.type !== "command" || !/_redirect$|^variable_assignment$/.test(type),
  );
}

/** A node that holds a substitution has no value, and reading its text at every level would be quadratic. */
function wordOf(node: Node): string | null {
  return node.descendantCount > 1000 ? null : unquote(node.text);
}

function hidesSubstitution(node: Node): boolean {
  const start = node.parent?.children.find(({ type }) => type === "heredoc_start");
  const isInert = node.type === "heredoc_body" && /['"\\]/.test(start?.text ?? "");
  return !isInert && /`|[$<>]\(/.test(node.text);
}

function swallowsWords(redirect: Node): boolean {
  const targets = redirect.children.some(({ type }) => type.endsWith("&-")) ? 0 : 1;
  return (
    redirect.childrenForFieldName("destination").length > targets ||
    redirect.childForFieldName("argument") !== null
  );
}

/**
 * tree-sitter leaves some substitutions as plain text, misreads backticks inside a word, and gives
 * the words after a redirection to the redirection.
 */
function hasBlindSpot(root: Node): boolean {
  return (
    root
      .descendantsOfType(["word", "regex", "extglob_pattern", "heredoc_body"])
      .some(hidesSubstitution) ||
    root
      .descendantsOfType("command_substitution")
      .some(({ firstChild }) => firstChild?.type.endsWith("`")) ||
    root.descendantsOfType(["file_redirect", "heredoc_redirect"]).some(swallowsWords)
  );
}

function readTree(root: Node): Syntax {
  const commands: Words[] = [];
  for (const node of root.descendantsOfType([...COMMANDS, "file_redirect"])) {
    // tree-sitter reads the words after a redirection's target as further targets.
    if (node.type === "file_redirect")
      commands.at(-1)?.push(...node.childrenForFieldName("destination").slice(1).map(wordOf));
    else commands.push(wordNodes(node).map(wordOf));
  }
  if (root.hasError) return { ...UNREADABLE, commands };
  return {
    commands,
    blind: hasBlindSpot(root),
    doubt: DOUBTS.find(([types]) => root.descendantsOfType(types).length > 0)?.[1],
  };
}

function read(parser: Parser, line: string): Syntax {
  const deadline = performance.now() + PARSE_LIMIT_MS;
  const tree = parser.parse(line, null, { progressCallback: () => performance.now() > deadline });
  parser.reset();
  try {
    return tree ? readTree(tree.rootNode) : UNREADABLE;
  } finally {
    tree?.delete();
  }
}

const parser = await loadParser();
parentPort?.on("message", (line: string) => parentPort?.postMessage(read(parser, line)));
