import { defineSignal } from "@temporalio/workflow";

/** Carries nothing and decides nothing: the workflow rereads its row. */
export const wake = defineSignal("wake");
