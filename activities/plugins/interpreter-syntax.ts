import { type AnyNode, getLineInfo, type Program, parse } from "acorn";
import { excerpt } from "../../core/text.ts";

function isImport(node: AnyNode): boolean {
  return /^(Import|Export)/.test(node.type) && "source" in node && Boolean(node.source);
}

function findImport(program: Program): AnyNode | undefined {
  const pending: object[] = [program];
  for (const item of pending) {
    if ("type" in item && isImport(item as AnyNode)) return item as AnyNode;
    for (const value of Object.values(item))
      if (typeof value === "object" && value !== null) pending.push(value);
  }
  return undefined;
}

function exportsRun(node: AnyNode | null | undefined): boolean {
  switch (node?.type) {
    case "Identifier":
      return node.name === "run";
    case "Literal":
      return node.value === "run";
    case "ExportNamedDeclaration":
      return exportsRun(node.declaration) || node.specifiers.some(exportsRun);
    case "ExportSpecifier":
      return exportsRun(node.exported);
    case "VariableDeclaration":
      return node.declarations.some(exportsRun);
    case "FunctionDeclaration":
    case "VariableDeclarator":
      return exportsRun(node.id);
    case "ObjectPattern":
      return node.properties.some(exportsRun);
    case "ArrayPattern":
      return node.elements.some(exportsRun);
    case "Property":
      return exportsRun(node.value);
    case "AssignmentPattern":
      return exportsRun(node.left);
    default:
      return false;
  }
}

/** Why the text is not one self-contained module that exports `run`. */
export function whyMalformed(source: string): string | undefined {
  const at = (position: number, problem: string): string =>
    `Line ${getLineInfo(source, position).line}: ${problem}.`;
  let program: Program;
  try {
    program = parse(source, { ecmaVersion: "latest", sourceType: "module" });
  } catch (error) {
    const { message, pos = 0 } = error as SyntaxError & { pos?: number };
    return at(pos, excerpt(message.replace(/ \(\d+:\d+\)$/, ""), 200));
  }
  const found = findImport(program);
  if (found) return at(found.start, "A plugin can import nothing. Bundle its code into one module");
  if (program.body.some((node) => node.type === "ExportNamedDeclaration" && exportsRun(node)))
    return undefined;
  return "The module must export run, as in `export function run({ operation, args, settings })`.";
}
