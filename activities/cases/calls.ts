/** What a case's calls get in place of the door's second half. Nothing here can run a tool but the skills' own. */
import { type CaseInput, createPlayback, SKILL_TOOLS } from "../../core/cases.ts";
import type { StoredCall } from "../../db/history.ts";
import type { NewCall } from "../../db/requests.ts";
import type { Catalog } from "../tools/catalog.ts";

const UNRECORDED = "Not run. This is a test, and no result was recorded for this call.";

export type Played = StoredCall & { isUnrecorded: boolean };

export function createAnswerer(
  { recordings }: CaseInput,
  catalog: Catalog,
  signal: AbortSignal,
): (call: NewCall, id: string) => Promise<Played> {
  const playBack = createPlayback(recordings);
  return async (call, id) => {
    const { tool, input } = "action" in call ? call.action : call;
    const asked = { id, tool, input, editors: null, stored: null, isUnrecorded: false };
    if (!("action" in call)) return { ...asked, ...call.outcome, ran: false };
    const reader = SKILL_TOOLS.includes(tool) && catalog.find(tool);
    const result = reader
      ? await reader.run(call.action, { id, conversationId: "", signal, write() {} })
      : playBack({ tool, input });
    if (result) return { ...asked, status: result.status, output: result.output, ran: true };
    return { ...asked, status: "failed", output: UNRECORDED, ran: false, isUnrecorded: true };
  };
}
