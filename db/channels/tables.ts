import type { ColumnType, Generated } from "kysely";
import type { DeliveryKind, DeliveryStatus, Place } from "../../core/channels.ts";
import type { Json, JsonObject } from "../../core/json.ts";
import type { SlackSettings, Workspace } from "../../core/slack.ts";
import type { Big, JsonColumn } from "../columns.ts";

export type ChannelTables = {
  /** Each is also a row of `people`, which stands for them until they link an account. */
  guests: {
    id: string;
    connection: string;
    tenant: string;
    userId: string;
    linkedTo: string | null;
    /** From their profile and any past link. These only ever restrict: see `Approval.aliases`. */
    knownEmails: Generated<string[]>;
    describedAt: Date | null;
    /** So that ending a link is no way round the account's role, being among the admins then counts for nothing. */
    unlinkedSelf: Generated<boolean>;
  };
  linkCodes: { personId: string; codeHash: string; sentBy: string | null; expiresAt: Date };
  destinations: Place & {
    name: string | null;
    isPublic: boolean;
    isShared: boolean;
    checkedAt: Date;
    unansweredAt: Date | null;
  };
  threads: Place & {
    conversationId: string;
    thread: string;
    direct: boolean;
    startedBy: string;
    muted: Generated<boolean>;
    /** The last message there that the conversation has been told of. */
    readUpTo: string | null;
  };
  receipts: { connection: string; key: string };
  /** Messages that were acknowledged and are not yet turns. */
  arrivals: {
    position: Big;
    conversationId: string;
    guestId: string;
    ref: string;
    text: string;
    /** What came with it, in the channel's own form. */
    attached: ColumnType<Json | null, string | undefined, never>;
    tries: Generated<number>;
    createdAt: Generated<Date>;
  };
  undeliveredEvents: { conversationId: string; seq: number };
  /** Messages that are rewritten in place, such as an approval's cards. They outlive delivery records. */
  slots: {
    conversationId: string;
    connection: string;
    destination: string;
    thread: string | null;
    slot: string;
    /** The channel's id for the message, once it is posted. */
    ref: string | null;
  };
  deliveries: {
    id: Generated<string>;
    position: Big;
    conversationId: string;
    connection: string;
    destination: string;
    thread: string | null;
    kind: DeliveryKind;
    slot: string | null;
    payload: ColumnType<JsonObject | null, string, string | null>;
    status: Generated<DeliveryStatus>;
    tries: Generated<number>;
    /** Failed looks for a post that may have arrived. */
    checks: Generated<number>;
    problem: string | null;
    dismissed: Generated<boolean>;
    /** Until then, a post that cannot be found may still be on its way. */
    mayArriveUntil: Date | null;
    /** For one that is `sending`, when its claim lapses. */
    dueAt: Generated<Date>;
    createdAt: Generated<Date>;
    finishedAt: Date | null;
  };
  slack: {
    onlyRow: Generated<boolean>;
    settings: JsonColumn<SlackSettings>;
    workspace: JsonColumn<Workspace>;
    lastEventAt: Date | null;
    socketUpAt: Date | null;
    socketLostAt: Date | null;
    socketProblem: string | null;
    problem: string | null;
    problemAt: Date | null;
  };
};
