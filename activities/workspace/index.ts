import type { ResumeActivities } from "../../core/resume.ts";
import { listDueResumes } from "../../db/projects/resumes.ts";
import { writeResume } from "../projects/resume.ts";
import { createProjectTools } from "../projects/tools.ts";
import type { Basics, Feature } from "../services.ts";
import { createFileTools } from "./tools.ts";

/** Workspaces, and the projects and résumés that come of them. */
export function createWorkspaces(basics: Basics): Feature<ResumeActivities> {
  const workspaceTools = [...createFileTools(basics), ...createProjectTools(basics)];
  return {
    source: async () => ({ workspaceTools }),
    activities: { writeResume: (id) => writeResume(basics, id) },
    listDue: async () =>
      (await listDueResumes(basics.db)).map(({ id }) => ({ kind: "resume", id })),
  };
}
