import { basename, resolve } from "node:path";
import { type WorkspaceAnswer, WorkspaceRequest } from "../../core/workspace.ts";
import { Boundary, Refused, reasonFor } from "./boundary.ts";
import { readGit } from "./git.ts";
import { listDirectory } from "./list.ts";
import { describePage, readPage } from "./read.ts";
import { searchFiles } from "./search.ts";
import type { Workspace } from "./workspace.ts";

export function failure(text: string): WorkspaceAnswer {
  return { status: "failed", pieces: [{ text }] };
}

/** Answers whatever a server sent. It trusts nothing about the request, not even its shape. */
export async function answer(workspace: Workspace, sent: unknown): Promise<WorkspaceAnswer> {
  const { data: request } = WorkspaceRequest.safeParse(sent);
  if (!request) return failure("The terminal does not know this request. It may need an upgrade.");
  try {
    return { status: "succeeded", ...(await perform(workspace, request)) };
  } catch (error) {
    return failure(reasonFor(error));
  }
}

async function perform(
  { root, machine }: Workspace,
  request: WorkspaceRequest,
): Promise<Omit<WorkspaceAnswer, "status">> {
  const boundary = await Boundary.around(root);
  switch (request.tool) {
    case "list_directory":
      return { pieces: [{ text: await listDirectory(boundary, request) }] };
    case "read_file": {
      const { path, offset = 0, bytes } = request;
      return { pieces: describePage(await readPage(await boundary.find(path), offset, bytes)) };
    }
    case "search_files":
      return { pieces: await searchFiles(boundary, request) };
    case "prepare_project": {
      const { path = "." } = request;
      // By its spelling alone, so that nothing outside is so much as looked at.
      if (resolve(root, path) !== root || path.split(/[/\\]/).includes(".."))
        throw new Refused('Only the trusted root of the workspace can be registered. Give ".".');
      const project = { name: basename(root) || root, machine, path: root };
      return { pieces: [], project: { ...project, ...(await readGit(root)) } };
    }
  }
}
