import type { ColumnType, Generated } from "kysely";
import type { Folder, ProjectFacts, WorkspaceRequest } from "../../core/workspace.ts";
import type { JsonColumn } from "../columns.ts";

/** A terminal's answer, with its secrets masked. */
export type MaskedAnswer = {
  status?: "failed";
  output: string;
  project?: ProjectFacts;
};

export type WorkspaceTables = {
  conversationWorkspaces: {
    conversationId: string;
    key: string;
    /** Null from an erasure until a terminal attaches again. */
    folder: JsonColumn<Folder | null>;
  };
  /** A row lasts only while its call waits for a terminal. */
  workspaceCalls: {
    callId: string;
    conversationId: string;
    request: JsonColumn<WorkspaceRequest>;
    heardAt: Generated<Date>;
    answer: ColumnType<MaskedAnswer | null, never, string>;
  };
};
