import { z } from "zod";
import { ModelName } from "../models.ts";
import { Project } from "../projects.ts";
import { MAX_JOB_DESCRIPTION_LENGTH, Resume } from "../resume.ts";
import { ById, Empty, type Routes } from "./route.ts";

export const projectRoutes = {
  listProjects: {
    method: "GET",
    path: "/api/projects",
    summary: "List the caller's projects with their reports, in order of name",
    access: "person",
    response: z.object({ items: z.array(Project) }),
  },
  deleteProject: {
    method: "DELETE",
    path: "/api/projects/:id",
    summary: "Delete one of the caller's projects, with its report",
    access: "person",
    params: ById,
    response: Empty,
  },
  startResume: {
    method: "PUT",
    path: "/api/resumes/:id",
    summary: "Start writing a résumé's project section. Sending the same id again starts no other",
    access: "person",
    params: ById,
    body: z.object({
      jobDescription: z
        .string()
        .trim()
        .min(1, "Give the job description")
        .max(MAX_JOB_DESCRIPTION_LENGTH),
      /** The caller's default unless given. */
      model: ModelName.optional(),
    }),
    status: 202,
    response: Empty,
  },
  getResume: {
    method: "GET",
    path: "/api/resumes/:id",
    summary:
      "How a résumé stands, and its text once written. It is deleted an hour after its start",
    access: "person",
    params: ById,
    response: Resume,
  },
  deleteResume: {
    method: "DELETE",
    path: "/api/resumes/:id",
    summary: "Stop writing a résumé, and delete all that the server has of it",
    access: "person",
    params: ById,
    response: Empty,
  },
} as const satisfies Routes;
