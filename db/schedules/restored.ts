import type { Tx } from "../database.ts";

export async function settleRestoredSchedules(_tx: Tx): Promise<void> {}
