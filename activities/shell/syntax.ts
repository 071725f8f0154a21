import type { ShellLine } from "../../core/policy/commands.ts";
import { createThread } from "../thread.ts";

/** What tree-sitter finds in a line. */
export type Syntax = Pick<ShellLine, "commands" | "doubt"> & {
  /** Part of the line could run a command that is not among those found. */
  blind: boolean;
};

export const UNREADABLE: Syntax = { commands: [], blind: true, doubt: "could not be parsed" };

/** The thread stops itself long before this limit, which is for one that hangs. */
const ask = createThread<string, Syntax>("./syntax-thread", import.meta.url, { cpuMs: 10_000 });

/** A hostile line can stall tree-sitter or abort its module for good, so it has a thread that can be replaced. */
export async function readSyntax(line: string): Promise<Syntax> {
  return (await ask(line)) ?? UNREADABLE;
}
