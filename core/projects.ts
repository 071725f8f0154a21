import { z } from "zod";
import { ProjectFacts } from "./workspace.ts";

export const MAX_REPORT_LENGTH = 12_000;

export const Project = ProjectFacts.extend({
  id: z.string(),
  /** Null until the agent has stored one. */
  report: z.string().nullable(),
  updatedAt: z.iso.datetime(),
});
export type Project = z.infer<typeof Project>;

/** What `/register` says on the person's behalf. */
export const REGISTER_MESSAGE = `Register this workspace as a project.

1. Call prepare_project with the path ".".
2. Read enough to know the project: its README, manifests, layout, main source files and tests.
3. Call save_project_report with a concise Markdown report: what it does, its languages and technologies, its design, its notable features, and how it is tested. State only facts that you observed in the files. Give no number that you did not read or count, and do not guess at impact, users or authors.`;

const HOST = String.raw`[\p{L}\p{N}_.-]+|\[[\da-f:.]+\]`;
/** An `@` after the host may be the end of a password that has a slash in it. */
const PATH = "[^@?#]*";
const QUERY = "(?:[?#][^@]*)?";
const AS_URL = new RegExp(
  `^(?<start>[a-z][a-z\\d+.-]*://)(?:(?<user>[^/]*)@)?(?<rest>(?:${HOST})?(?::\\d+)?/${PATH})${QUERY}$`,
  "iu",
);
const AS_SCP = new RegExp(
  `^(?:(?<user>[^/]*)@)?(?<rest>(?:${HOST}):(?!:|//)${PATH})${QUERY}$`,
  "iu",
);
const AS_FOLDER = /^(?<rest>[./\\][^@?#]*)$/;

/**
 * A git remote without its user, password, query or fragment, any of which may be a token. Null for
 * one that cannot be taken apart with certainty, such as a helper's command line.
 */
export function withoutCredentials(remote: string): string | null {
  const address = remote.trim().replace(/^[\w+.-]+::(?=[\w+.-]+:\/\/)/, "");
  const parts = (AS_URL.exec(address) ?? AS_SCP.exec(address) ?? AS_FOLDER.exec(address))?.groups;
  if (!parts) return null;
  const { start = "", user, rest } = parts;
  return `${start}${user === "git" ? "git@" : ""}${rest}`;
}

/** A project's name, with its place where another of `all` has that name too. */
export function labelOf(project: Project, all: Project[]): string {
  const { id, name, path, machine } = project;
  const twins = all.filter((each) => each.id !== id && each.name === name);
  if (twins.length === 0) return name;
  return `${name} (${path}${twins.some((each) => each.path === path) ? ` on ${machine}` : ""})`;
}
