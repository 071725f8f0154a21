import type { Generated } from "kysely";
import type { Channel } from "../../core/people.ts";
import type { ProjectFacts } from "../../core/workspace.ts";

export type ProjectTables = {
  projects: ProjectFacts & {
    id: Generated<string>;
    personId: string;
    workspaceKey: string;
    report: string | null;
    updatedAt: Generated<Date>;
  };
  resumes: {
    id: string;
    personId: string;
    channel: Channel;
    model: string | null;
    /** Null once the résumé is finished, whether written or failed. */
    jobDescription: string | null;
    /** Only the latest try may write. */
    attempt: Generated<number>;
    faults: Generated<number>;
    drafts: Generated<number>;
    draft: string | null;
    flags: Generated<string[]>;
    error: string | null;
    createdAt: Generated<Date>;
  };
};
