import { sql } from "kysely";
import type { Draft } from "../../core/proposals.ts";
import type { Tx } from "../database.ts";
import { HELD_AUTHORS } from "./conditions.ts";

const GONE = "Erased with its conversation.";

/** The proposal's row stays, because its workflow may have a last step to take. */
const ERASED: Draft = {
  ...{ title: "Erased draft", summary: GONE, bullets: [], rationale: GONE, validation: GONE },
  ...{ skillName: "erased", skillContent: GONE },
};

/** Erases the proposals that ended unpublished: those of these conversations, and those that had outlived theirs. */
export async function eraseDrafts(tx: Tx, conversationIds: string[]): Promise<void> {
  const draft = JSON.stringify(ERASED);
  await sql`
    with erased as (
      update proposals set title = ${ERASED.title}, draft = ${draft}, standing = ${GONE}
      where step = 'publish' and status = 'cancelled' and facts -> 'ownCommits' is null
        and draft::text <> ${draft}
        and (conversation_id = any(${conversationIds}) or (conversation_id is null
          and author_id <> all(${HELD_AUTHORS})
          and not exists (select from holds where scope = 'everything')))
      returning id)
    delete from proposal_timeline where proposal_id in (select id from erased)
  `.execute(tx);
}
