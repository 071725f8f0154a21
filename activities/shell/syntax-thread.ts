// Runs in a worker thread, started by parse.ts.

import { fileURLToPath } from "node:url";
import { parentPort } from "node:worker_threads";
import { Language, type Node, Parser } from "web-tree-sitter";
import { launches, type Words } from "../../core/policy/commands.ts";
import { unquote } from "./plain-line.ts";
import { type Syntax, UNREADABLE } from "./syntax.ts";

/** Some malformed lines take tree-sitter quadratic time. One that runs out counts as unreadable. */
const PARSE_LIMIT_MS = 1000;
const MAX_DEPTH = 4;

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

type Reading = { commands: Words[]; texts: string[]; doubt?: string };

function wordNodes(command: Node): Node[] {
  return command.children.filter(
    ({ type }) => command.type !== "command" || !/_redirect$|^variable_assignment$/.test(type),
  );
}

/** A node that holds a substitution has no value, and reading its text at every level would be quadratic. */
function wordOf(node: Node): string | null {
  return node.descendantCount > 1000 ? null : unquote(node.text);
}

function readTree(root: Node): Reading {
  const commands: Words[] = [];
  for (const node of root.descendantsOfType([...COMMANDS, "file_redirect"])) {
    // tree-sitter reads the words after a redirection's target as further targets.
    if (node.type === "file_redirect")
      commands.at(-1)?.push(...node.childrenForFieldName("destination").slice(1).map(wordOf));
    else commands.push(wordNodes(node).map(wordOf));
  }
  const quoted = root
    .descendantsOfType(["raw_string", "string", "heredoc_body"])
    .filter((node) => node.descendantCount <= 1000);
  const texts = quoted.map(({ type, text }) =>
    type === "heredoc_body" ? text : (unquote(text) ?? text.slice(1, -1)),
  );
  if (root.hasError) return { commands: [...commands, [null]], texts, doubt: UNREADABLE.doubt };
  return {
    commands,
    texts,
    doubt: DOUBTS.find(([types]) => root.descendantsOfType(types).length > 0)?.[1],
  };
}

function read(parser: Parser, line: string, deadline: number): Reading {
  const isLate = (): boolean => performance.now() > deadline;
  const tree = isLate() ? null : parser.parse(line, null, { progressCallback: isLate });
  parser.reset();
  try {
    return tree ? readTree(tree.rootNode) : { ...UNREADABLE, texts: [] };
  } finally {
    tree?.delete();
  }
}

/** Once a line can launch commands, any quoted text in it may be one. */
function findEmbedded(parser: Parser, outer: Reading, deadline: number, depth = 1): Words[] {
  if (!outer.commands.some(launches)) return [];
  if (depth > MAX_DEPTH) return [[null]];
  return outer.texts.flatMap((text) => {
    const inner = read(parser, text, deadline);
    return [...inner.commands, ...findEmbedded(parser, inner, deadline, depth + 1)];
  });
}

function findSyntax(parser: Parser, line: string): Syntax {
  const deadline = performance.now() + PARSE_LIMIT_MS;
  const reading = read(parser, line, deadline);
  // bash joins continued lines even inside a word, and tree-sitter does not.
  const joined = line.includes("\\\n")
    ? read(parser, line.replaceAll("\\\n", ""), deadline).commands
    : [];
  return {
    commands: reading.commands,
    embedded: [...findEmbedded(parser, reading, deadline), ...joined],
    doubt: reading.doubt,
  };
}

const parser = await loadParser();
parentPort?.on("message", (line: string) => parentPort?.postMessage(findSyntax(parser, line)));
