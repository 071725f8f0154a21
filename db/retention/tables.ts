import type { Generated } from "kysely";
import type { Place } from "../../core/channels.ts";
import type { HoldScope } from "../../core/retention.ts";
import type { Big } from "../columns.ts";

export type RetentionTables = {
  retention: { privateDays: number; publicDays: number; createdAt: Date };
  conversations: {
    /** The last event that was erased. It has content only while `lastSeq` is greater. */
    erasedSeq: Generated<number>;
    erasedAt: Date | null;
  };
  /** An erased turn is kept for its request id and its author. */
  turns: { erased: Generated<boolean> };
  deletedConversations: { id: string };
  holds: {
    id: Generated<string>;
    scope: HoldScope;
    personId: string | null;
    destination: string | null;
    conversationId: string | null;
    reason: string;
    placedBy: string;
    placedAt: Generated<Date>;
  };
  /** At most one is unfinished, and every worker that sweeps works on that one. */
  sweeps: {
    position: Big;
    startedBy: string | null;
    startedAt: Generated<Date>;
    finishedAt: Date | null;
    /** Its pass through the conversations, in order of id, has come to their end. */
    passed: Generated<boolean>;
    /** The last id that the pass has dealt with. */
    reached: string | null;
    /** Further passes, for conversations that failed or were locked. */
    repeats: Generated<number>;
    erased: Generated<number>;
    held: Generated<number>;
    busy: Generated<number>;
    failed: Generated<number>;
    unconfirmed: Generated<number>;
  };
  /** Those that the unfinished sweep has asked about in vain. Without `retryAt`, it has given up. */
  unconfirmedDestinations: Place & { tries: number; retryAt: Date | null };
};
