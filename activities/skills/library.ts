import type { Skill } from "../../core/skills/skill.ts";
import type { Db } from "../../db/database.ts";
import {
  type ActiveSkill,
  findSkill,
  findSkillFile,
  listActiveSkills,
} from "../../db/skills/read.ts";
import { readCallersWindow } from "../../db/stored-texts.ts";

/** The active skills, as a model reaches them. */
export type Library = {
  skills: ActiveSkill[];
  find(name: string): Promise<{ name: string; body: string; paths: string[] } | undefined>;
  findFile(name: string, path: string): Promise<string | undefined>;
  /** The window of the model that made this call, if it is known. */
  windowOf(callId: string): Promise<number | null>;
};

export async function openLibrary(db: Db): Promise<Library> {
  return {
    skills: await listActiveSkills(db),
    async find(name) {
      const skill = await findSkill(db, name);
      return skill?.active ? { ...skill, paths: skill.files.map(({ path }) => path) } : undefined;
    },
    findFile: (name, path) => findSkillFile(db, name, path),
    windowOf: (callId) => readCallersWindow(db, callId),
  };
}

/** As it would be with the skills named in `leaving` gone, and `coming` in. Those have no reference files. */
export function changedLibrary(
  library: Library,
  leaving: string[],
  coming: (Skill & { alwaysOn: boolean })[],
): Library {
  const gone = new Set([...leaving, ...coming.map(({ name }) => name)]);
  const added = coming.map(({ name, description, body, alwaysOn }) => ({
    ...{ name, description, fileCount: 0 },
    body: alwaysOn ? body : null,
  }));
  return {
    ...library,
    skills: [...library.skills.filter(({ name }) => !gone.has(name)), ...added].sort((a, b) =>
      a.name < b.name ? -1 : 1,
    ),
    async find(name) {
      if (!gone.has(name)) return library.find(name);
      const skill = coming.find((each) => each.name === name);
      return skill && { ...skill, paths: [] };
    },
  };
}
