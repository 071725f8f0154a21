import { excerptLengthFor } from "../../core/bounded-text.ts";
import {
  ListInput,
  PAGE_BYTES,
  pageLengthFor,
  ReadInput,
  SearchInput,
} from "../../core/workspace.ts";
import { readCallersWindow } from "../../db/stored-texts.ts";
import type { Basics } from "../services.ts";
import { readOnlyTool, type Tool } from "../tools/tool.ts";
import { askTerminal } from "./terminal.ts";

/** Room for a page's note, and for masks that are longer than their secrets. */
const PAGE_FRAME = 500;

/** The server checks nothing about a path: the terminal would not take its word for it. */
export function createFileTools(basics: Basics): Tool[] {
  return [
    readOnlyTool({
      name: "list_directory",
      description: "Lists one level of a folder in the workspace. Folders end in /.",
      summary: "Lists a folder of the workspace, in the person's terminal.",
      input: ListInput,
      run: (input, call) => askTerminal(basics, call, { tool: "list_directory", ...input }),
    }),

    readOnlyTool({
      name: "read_file",
      description:
        "Reads a UTF-8 text file in the workspace, up to 50 KiB at a time. A page that is not the last gives the offset of the next.",
      summary: "Reads a file of the workspace, in the person's terminal.",
      input: ReadInput,
      async run(input, call) {
        // A page that was itself cut for the window would skip text, and its offset would lie.
        const room = pageLengthFor(excerptLengthFor(await readCallersWindow(basics.db, call.id)));
        const bytes = Math.min(PAGE_BYTES, room - PAGE_FRAME);
        return askTerminal(basics, call, { tool: "read_file", ...input, bytes });
      },
    }),

    readOnlyTool({
      name: "search_files",
      description:
        "Finds the lines that hold a text in the workspace's files, as path:line: text. It skips binaries, secrets and dependency folders.",
      summary: "Searches the workspace's files, in the person's terminal.",
      input: SearchInput,
      run: (input, call) => askTerminal(basics, call, { tool: "search_files", ...input }),
    }),
  ];
}
