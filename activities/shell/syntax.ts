import { once } from "node:events";
import { extname } from "node:path";
import { Worker } from "node:worker_threads";
import type { ShellLine } from "../../core/policy/commands.ts";

/** What tree-sitter finds in a line. */
export type Syntax = Pick<ShellLine, "commands" | "doubt"> & {
  /** Part of the line could run a command that is not among those found. */
  blind: boolean;
};

export const UNREADABLE: Syntax = { commands: [], blind: true, doubt: "could not be parsed" };

/** The thread stops itself long before this. It is for one that hangs. */
const REPLY_LIMIT_MS = 30_000;

let thread: Worker | undefined;
let queue: Promise<unknown> = Promise.resolve();

async function askThread(line: string): Promise<Syntax> {
  thread ??= new Worker(new URL(`./syntax-thread${extname(import.meta.url)}`, import.meta.url), {
    execArgv: [],
  });
  const current = thread;
  current.ref();
  current.postMessage(line);
  try {
    const [syntax] = await once(current, "message", {
      signal: AbortSignal.timeout(REPLY_LIMIT_MS),
    });
    return syntax;
  } catch {
    thread = undefined;
    await current.terminate();
    return UNREADABLE;
  } finally {
    current.unref();
  }
}

/** A hostile line can stall tree-sitter or abort its module for good, so it has a thread that can be replaced. */
export function readSyntax(line: string): Promise<Syntax> {
  const syntax = queue.then(() => askThread(line));
  queue = syntax;
  return syntax;
}
