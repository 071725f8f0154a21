import { z } from "zod";
import {
  MAX_FILE_BYTES,
  MAX_PATH_LENGTH,
  MAX_SKILLS,
  MAX_UPLOAD_BYTES,
  Name,
} from "../skills/skill.ts";
import { Empty, type Routes } from "./route.ts";

const Described = z.object({ name: z.string(), description: z.string() });

export const ListedSkill = Described.extend({
  enabled: z.boolean(),
  alwaysOn: z.boolean(),
  /** Whether the model has it: it is enabled, and so is one of its bundles, if it has any. */
  active: z.boolean(),
  bundles: z.array(z.string()),
  bodyLength: z.number(),
  fileCount: z.number(),
  /** Changes whenever its text or files are saved. */
  revision: z.string(),
  /** The installation that it came with. Such a skill can be switched, but not edited or removed. */
  plugin: z.object({ id: z.string(), name: z.string() }).nullable(),
});
export type ListedSkill = z.infer<typeof ListedSkill>;

export const SavedSkill = ListedSkill.extend({ replaced: z.boolean() });
export type SavedSkill = z.infer<typeof SavedSkill>;

export const WholeSkill = ListedSkill.extend({
  markdown: z.string(),
  files: z.array(z.object({ path: z.string(), bytes: z.number() })),
});
export type WholeSkill = z.infer<typeof WholeSkill>;

export const Bundle = z.object({
  name: z.string(),
  enabled: z.boolean(),
  skills: z.array(z.string()),
});
export type Bundle = z.infer<typeof Bundle>;

const ByName = z.object({ name: Name });
const Names = z.array(Name).max(MAX_SKILLS);
const Path = z
  .string()
  .min(1)
  .max(MAX_PATH_LENGTH)
  .regex(/^\P{Cc}*$/u, "Expected a file's path");
/** The files in which one of Rove's own secrets was masked. */
const masked = z.array(z.string());

export const skillRoutes = {
  listActiveSkills: {
    method: "GET",
    path: "/api/skills",
    summary: "List the skills that the model has",
    access: "person",
    response: z.object({ items: z.array(Described) }),
  },
  addSkill: {
    method: "POST",
    path: "/api/skills",
    summary: "Add or replace one skill, from a SKILL.md or plain Markdown",
    access: "admin",
    query: z.object({ name: Name.optional(), replace: z.enum(["true", "false"]).default("true") }),
    fileBytes: MAX_FILE_BYTES,
    response: SavedSkill.extend({ masked }),
  },
  getSkill: {
    method: "GET",
    path: "/api/skills/:name",
    summary: "Read a skill",
    access: "admin",
    params: ByName,
    response: WholeSkill,
  },
  editSkill: {
    method: "PUT",
    path: "/api/skills/:name",
    summary: "Change or rename a skill, unless it was saved since this revision",
    access: "admin",
    params: ByName,
    body: z.strictObject({ markdown: z.string(), revision: z.string() }),
    response: SavedSkill.extend({ masked }),
  },
  getSkillFile: {
    method: "GET",
    path: "/api/skills/:name/file",
    summary: "Read one of a skill's reference files",
    access: "admin",
    params: ByName,
    query: z.object({ path: Path }),
    response: z.object({ text: z.string() }),
  },
  getSkillLibrary: {
    method: "GET",
    path: "/api/skill-library",
    summary: "List every skill and bundle",
    access: "admin",
    response: z.object({ skills: z.array(ListedSkill), bundles: z.array(Bundle) }),
  },
  uploadSkills: {
    method: "POST",
    path: "/api/skill-library/upload",
    summary: "Add or replace skills from a zip or a multipart form, all or none",
    access: "admin",
    fileBytes: MAX_UPLOAD_BYTES,
    response: z.object({
      items: z.array(SavedSkill),
      leftOut: z.array(z.object({ path: z.string(), reason: z.string() })),
      masked,
    }),
  },
  switchSkills: {
    method: "POST",
    path: "/api/skill-library/switch",
    summary: "Switch skills on or off, or mark them always-on",
    access: "admin",
    body: z.strictObject({
      names: Names.min(1),
      enabled: z.boolean().optional(),
      alwaysOn: z.boolean().optional(),
    }),
    response: z.object({ items: z.array(ListedSkill) }),
  },
  removeSkills: {
    method: "POST",
    path: "/api/skill-library/remove",
    summary: "Remove skills and their files",
    access: "admin",
    body: z.strictObject({ names: Names.min(1) }),
    response: Empty,
  },
  createBundle: {
    method: "POST",
    path: "/api/skill-bundles",
    summary: "Group skills into a bundle",
    access: "admin",
    body: z.strictObject({ name: Name, skills: Names.default([]) }),
    response: Bundle,
  },
  changeBundle: {
    method: "PUT",
    path: "/api/skill-bundles/:name",
    summary: "Switch a bundle, or put skills in and take them out",
    access: "admin",
    params: ByName,
    body: z.strictObject({
      enabled: z.boolean().optional(),
      add: Names.default([]),
      drop: Names.default([]),
    }),
    response: Bundle,
  },
  removeBundle: {
    method: "DELETE",
    path: "/api/skill-bundles/:name",
    summary: "Remove a bundle; its skills stay, and none becomes active",
    access: "admin",
    params: ByName,
    response: Empty,
  },
} as const satisfies Routes;
