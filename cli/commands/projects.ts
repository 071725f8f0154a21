import { realpath } from "node:fs/promises";
import type { Project } from "../../core/projects.ts";
import { confirmLoss } from "../confirm.ts";
import { connect, type Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import type { Json, Yes } from "../options.ts";
import { done, stdout } from "../terminal/screen.ts";
import { type Row, table } from "../terminal/table.ts";
import { clock } from "../terminal/time.ts";

const NO_REPORT = "It has no report yet. Run /register in its folder.";

async function find(server: Server, given: string): Promise<Project> {
  const { items } = await server.call("listProjects");
  const lower = given.toLowerCase();
  const folder = await realpath(given).catch(() => given);
  const ways: ((project: Project) => boolean)[] = [
    ({ name }) => name === given,
    ({ name }) => name.toLowerCase() === lower,
    ({ path }) => path === given || path === folder,
    ({ id }) => given.length >= 4 && id.startsWith(lower),
  ];
  const matches = ways.map((way) => items.filter(way)).find(({ length }) => length > 0) ?? [];
  const [match, other] = matches;
  if (!match) throw new CommandError(`You have no project "${given}"; see \`rove projects\`.`);
  if (!other) return match;
  const choices = matches.map(
    ({ id, path, machine }) => `${id.slice(0, 8)} (${path} on ${machine})`,
  );
  throw new CommandError(`Several projects match; give one's id: ${choices.join(", ")}.`);
}

export async function list({ json }: Json): Promise<void> {
  const { items } = await (await connect()).call("listProjects");
  if (json) return stdout.json({ items });
  if (items.length === 0)
    return stdout.line("You have no projects. Run `rove` in a project's folder, then /register.");
  const rows = items.map(
    ({ id, name, path, report, updatedAt }): Row => [
      [],
      [id.slice(0, 8), name, report ? clock(updatedAt) : "no report", path],
    ],
  );
  table(stdout, [["dim", ["Id", "Name", "Registered", "Folder"]], ...rows]);
}

export async function show(given: string, { json }: Json): Promise<void> {
  const project = await find(await connect(), given);
  if (json) return stdout.json(project);
  const { name, path, machine, remote, commit, updatedAt, report } = project;
  stdout.line(["bold", name]);
  table(stdout, [
    [[], ["Folder", `${path} on ${machine}`]],
    [[], ["Remote", remote ?? "none"]],
    [[], ["Commit", commit ?? "none"]],
    [[], ["Registered", clock(updatedAt)]],
  ]);
  stdout.write("\n", report ?? NO_REPORT, "\n");
}

export async function remove(given: string, options: Yes): Promise<void> {
  const server = await connect();
  const { id, name, path } = await find(server, given);
  const loss = `This deletes the project ${name} (${path}) and its report. The folder is not touched.`;
  await confirmLoss(options, loss, "Delete it?");
  await server.call("deleteProject", { params: { id } });
  done(`Deleted ${name}.`);
}
