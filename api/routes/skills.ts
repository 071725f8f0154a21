import type { SavedSkill, skillRoutes } from "../../core/api/skills.ts";
import { Refusal } from "../../core/errors.ts";
import { maskWith } from "../../core/masking.ts";
import type { Skill } from "../../core/skills/skill.ts";
import { readSecrets } from "../../db/secrets.ts";
import { changeBundle, createBundle, removeBundle } from "../../db/skills/bundles.ts";
import { editSkill, removeSkills, saveSkills, switchSkills } from "../../db/skills/change.ts";
import {
  findSkill,
  findSkillFile,
  listActiveSkills,
  listBundles,
  listSkills,
  noSuchSkill,
} from "../../db/skills/read.ts";
import type { Handlers } from "../handlers.ts";
import { bytesOf } from "../handlers.ts";
import type { Services } from "../services.ts";

export function skillHandlers({ db, keys }: Services): Handlers<typeof skillRoutes> {
  const readMask = async (): Promise<(text: string) => string> =>
    maskWith(await readSecrets(db, keys));

  async function saveMarkdown(
    bytes: Buffer,
    name: string | undefined,
    save: (skill: Skill) => Promise<SavedSkill[]>,
  ): Promise<SavedSkill & { masked: string[] }> {
    const { readMarkdown } = await import("../skill-upload.ts");
    const { skills, masked } = readMarkdown(bytes, name, await readMask());
    const [saved] = (await Promise.all(skills.map(save))).flat();
    if (!saved) throw new Error("One file gave no skill");
    return { ...saved, masked };
  }

  return {
    listActiveSkills: async () => ({ items: await listActiveSkills(db) }),

    addSkill: ({ caller, query: { name, replace }, request }) =>
      saveMarkdown(bytesOf(request), name, (skill) => {
        if (name && name !== skill.name)
          throw new Refusal(400, `The frontmatter names this skill ${skill.name}, not ${name}.`);
        return saveSkills(db, caller, [skill], { replace: replace === "true" });
      }),

    editSkill: ({ caller, params: { name }, body: { markdown, revision } }) =>
      saveMarkdown(Buffer.from(markdown), name, (skill) =>
        editSkill(db, caller, { name, revision }, skill),
      ),

    async uploadSkills({ caller, request }) {
      const { readUpload } = await import("../skill-upload.ts");
      const { skills, ...notes } = await readUpload(bytesOf(request), await readMask());
      return { items: await saveSkills(db, caller, skills), ...notes };
    },

    async getSkill({ params: { name } }) {
      const skill = await findSkill(db, name);
      if (!skill) throw noSuchSkill(name);
      return { ...skill, markdown: skill.header + skill.body };
    },

    async getSkillFile({ params: { name }, query: { path } }) {
      const text = await findSkillFile(db, name, path);
      if (text === undefined)
        throw new Refusal(404, `There is no file ${path} in a skill named ${name}.`);
      return { text };
    },

    getSkillLibrary: async () => ({ skills: await listSkills(db), bundles: await listBundles(db) }),

    switchSkills: async ({ caller, body: { names, ...switches } }) => ({
      items: await switchSkills(db, caller, names, switches),
    }),

    async removeSkills({ caller, body }) {
      await removeSkills(db, caller, body.names);
      return {};
    },

    createBundle: ({ caller, body }) => createBundle(db, caller, body.name, body.skills),

    changeBundle: ({ caller, params, body }) => changeBundle(db, caller, params.name, body),

    async removeBundle({ caller, params }) {
      await removeBundle(db, caller, params.name);
      return {};
    },
  };
}
