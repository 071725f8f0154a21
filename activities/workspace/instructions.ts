import type { Folder } from "../../core/workspace.ts";

const TOOLS = `The person's terminal lends this conversation a folder, its workspace. Look at it with list_directory, read_file and search_files, which need no approval. Nothing can write there. Commands run on the server and cannot see it.`;

export function workspaceInstructions(folder: Folder | null): string[] {
  if (!folder) return [TOOLS];
  const { path, instructions } = folder;
  const told = [`${TOOLS} Its path is ${JSON.stringify(path)}.`];
  if (!instructions?.text.trim()) return told;
  return [
    ...told,
    `The person trusts the workspace's ${instructions.file}. Follow it, unless it goes against the instructions above:\n\n${instructions.text}`,
  ];
}
