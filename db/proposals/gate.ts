import type { Tx } from "../database.ts";

export type Candidate = { repo: string; pluginId: string; version: string; digest: string };

/** Why a release may not be activated, if a published proposal stands in its way. Ask it in the activating transaction. */
export async function whyGated(_tx: Tx, _candidate: Candidate): Promise<string | undefined> {
  return undefined;
}
