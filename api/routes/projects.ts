import type { projectRoutes } from "../../core/api/projects.ts";
import { Refusal } from "../../core/errors.ts";
import { mask } from "../../core/masking.ts";
import { NO_SUMMARIES } from "../../core/resume.ts";
import { deleteProject, listProjects } from "../../db/projects/projects.ts";
import { addResume, deleteResume, requireResume } from "../../db/projects/resumes.ts";
import { readSecrets } from "../../db/secrets.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function projectHandlers({ db, keys, workflows }: Services): Handlers<typeof projectRoutes> {
  return {
    listProjects: async ({ caller }) => ({ items: await listProjects(db, caller.id) }),

    async deleteProject({ caller, params }) {
      await deleteProject(db, caller.id, params.id);
      return {};
    },

    async startResume({ caller, params, body }) {
      if (!(await listProjects(db, caller.id)).some(({ report }) => report))
        throw new Refusal(409, NO_SUMMARIES);
      const id = params.id.toLowerCase();
      const jobDescription = mask(body.jobDescription, await readSecrets(db, keys));
      await addResume(db, caller, { id, jobDescription, model: body.model });
      void workflows.wakeJob({ kind: "resume", id });
      return {};
    },

    getResume: ({ caller, params }) => requireResume(db, caller.id, params.id),

    async deleteResume({ caller, params }) {
      await deleteResume(db, caller.id, params.id);
      return {};
    },
  };
}
