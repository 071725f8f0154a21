import { sql } from "kysely";
import type { FirstSteps } from "../core/conversations.ts";
import type { Db } from "./database.ts";

/** Usage outlasts its conversations, so a step stays done when they expire. */
export function readFirstSteps(db: Db): Promise<FirstSteps> {
  return db
    .selectFrom("installation")
    .select([
      sql<boolean>`exists (select from usage where output_tokens > 0)`.as("reply"),
      sql<boolean>`exists (select from invitations) or exists (
        select from people where id not in (select id from guests) offset 1)`.as("people"),
      sql<boolean>`policy_version > 0`.as("policy"),
      sql<boolean>`exists (select from mcp_servers)`.as("tools"),
    ])
    .executeTakeFirstOrThrow();
}
