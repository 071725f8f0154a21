import { hash } from "node:crypto";
import { realpath } from "node:fs/promises";
import type { Conversation } from "../../core/conversations.ts";
import { type Folder, PAGE_BYTES } from "../../core/workspace.ts";
import type { Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { PAGE_SIZE } from "../lists.ts";
import { Boundary, placeAt, readEntries, reasonFor } from "./boundary.ts";
import { machineName } from "./places.ts";
import { readPage } from "./read.ts";

/** A folder that the person has trusted, for this launch. */
export type Workspace = Pick<Folder, "instructions"> & {
  /** Its real path. */
  root: string;
  machine: string;
  key: string;
  /** What the person should know of its instructions: that they were cut, or refused. */
  notices: string[];
};

const INSTRUCTION_FILES = ["ROVEN.md", "AGENTS.md"];

/** It reads in the folder, so call it only once the person has said yes. */
export async function openWorkspace(folder: string): Promise<Workspace> {
  try {
    const [root, machine] = await Promise.all([realpath(folder), machineName()]);
    const key = hash("sha256", JSON.stringify([machine, root]));
    return { root, machine, key, ...(await readInstructions(root)) };
  } catch (error) {
    throw new CommandError(`${folder}: ${reasonFor(error)}`);
  }
}

async function readInstructions(
  root: string,
): Promise<Pick<Workspace, "instructions" | "notices">> {
  const boundary = await Boundary.around(root);
  const names = (await readEntries(await placeAt(root))).map(({ name }) => name);
  const notices: string[] = [];
  for (const usual of INSTRUCTION_FILES) {
    const file = [usual, ...names].find(
      (name) => name.toLowerCase() === usual.toLowerCase() && names.includes(name),
    );
    if (!file) continue;
    try {
      const { text, end, size } = await readPage(await boundary.find(file), 0, PAGE_BYTES);
      if (end < size)
        notices.push(`Only the first ${PAGE_BYTES / 1024} KiB of ${file} are followed.`);
      return { instructions: { file, text: text.trimEnd() }, notices };
    } catch (error) {
      notices.push(`${file} is not followed. ${reasonFor(error)}`);
    }
  }
  return { notices };
}

/** Puts a new conversation in the workspace, or brings an earlier one's instructions up to date. Safe to repeat. */
export async function attachWorkspace(
  server: Server,
  id: string,
  { key, root, instructions }: Workspace,
): Promise<void> {
  await server.call("attachWorkspace", { params: { key, id }, body: { path: root, instructions } });
}

/** The newest of them, the latest written to first. */
export async function listWorkspaceConversations(
  server: Server,
  { key }: Workspace,
): Promise<Conversation[]> {
  const input = { params: { key }, query: { limit: PAGE_SIZE } };
  return (await server.call("listWorkspaceConversations", input)).items;
}
