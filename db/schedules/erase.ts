import type { Tx } from "../database.ts";

export async function eraseRuns(_tx: Tx, _conversationIds: string[]): Promise<void> {}
