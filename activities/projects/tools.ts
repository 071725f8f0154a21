import { z } from "zod";
import { labelOf, MAX_REPORT_LENGTH, type Project } from "../../core/projects.ts";
import { PrepareInput, type ProjectFacts } from "../../core/workspace.ts";
import { listProjects, saveFacts, saveReport } from "../../db/projects/projects.ts";
import { findWorkspace, type Workspace } from "../../db/workspaces/workspaces.ts";
import type { Basics } from "../services.ts";
import { type Run, readOnlyTool, type Tool } from "../tools/tool.ts";
import { askTerminal } from "../workspace/terminal.ts";

const ReportInput = z.strictObject({
  report: z
    .string()
    .trim()
    .min(1)
    .max(MAX_REPORT_LENGTH)
    .describe("Concise Markdown, of facts that you observed in the files"),
});

const ListInput = z.strictObject({
  name: z.string().trim().max(5000).optional().describe("Read this project's report instead"),
});

function describeFacts({ name, path, remote, commit }: ProjectFacts): string {
  return `Name: ${name}\nFolder: ${path}\nRemote: ${remote ?? "none"}\nCommit: ${commit ?? "none"}`;
}

function inFull(project: Project): string {
  return `${describeFacts(project)}\n\n${project.report ?? "It has no report yet."}`;
}

/** They change nothing but the person's own project memory, so they need no approval. */
export function createProjectTools(basics: Basics): Tool[] {
  const { db } = basics;

  async function workspaceOf({ conversationId }: Run): Promise<Workspace> {
    const workspace = await findWorkspace(db, conversationId);
    if (!workspace) throw new Error("The door admits these calls only in a workspace");
    return workspace;
  }

  return [
    readOnlyTool({
      name: "prepare_project",
      description:
        "Begins to register the workspace as one of the person's projects, or to refresh it: records its name, git remote and commit. Then read the code, and call save_project_report.",
      summary: "Records the workspace's name, remote and commit in the person's projects.",
      input: PrepareInput,
      async run(input, call) {
        const workspace = await workspaceOf(call);
        const request = { tool: "prepare_project", ...input } as const;
        const { project, output } = await askTerminal(basics, call, request);
        if (!project) return { status: "failed", output };
        const { hasReport } = await saveFacts(db, workspace, project);
        const earlier = hasReport ? "\nIt has a report, which a new one will replace." : "";
        return { output: describeFacts(project) + earlier };
      },
    }),

    readOnlyTool({
      name: "save_project_report",
      description:
        "Stores the report of the workspace's project, in place of any earlier one. Call it only when the person asks to register the project, and after prepare_project.",
      summary: "Stores the workspace's report in the person's projects.",
      input: ReportInput,
      async run({ report }, call) {
        // A report is stored with the commit that it describes, or with none if the terminal has gone.
        const { project } = await askTerminal(basics, call, { tool: "prepare_project" });
        const commit = project?.commit ?? null;
        const name = await saveReport(db, await workspaceOf(call), { report, commit });
        return name === undefined
          ? { status: "failed", output: "This workspace is no project yet. Call prepare_project." }
          : { output: `Stored the report of ${name}.` };
      },
    }),

    readOnlyTool({
      name: "list_project",
      description:
        "Lists the names of the person's registered projects, in order. Given a name, it reads that project's report.",
      summary: "Reads the person's projects.",
      input: ListInput,
      async run({ name }, call) {
        const all = await listProjects(db, (await workspaceOf(call)).personId);
        if (!name) {
          const labels = all.map((project) => labelOf(project, all));
          return { output: labels.join("\n") || "No project is registered yet." };
        }
        const named = all.filter((project) =>
          [project.name, labelOf(project, all)].some(
            (each) => each.toLowerCase() === name.toLowerCase(),
          ),
        );
        return named.length > 0
          ? { output: named.map(inFull).join("\n\n---\n\n") }
          : { status: "failed", output: "No project has that name. List them without one." };
      },
    }),
  ];
}
