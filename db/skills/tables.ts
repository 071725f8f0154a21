import type { Generated } from "kysely";

export type SkillTables = {
  skills: {
    name: string;
    description: string;
    header: string;
    body: string;
    bodyLength: number;
    revision: string;
    enabled: Generated<boolean>;
    alwaysOn: Generated<boolean>;
    /** The plugin that it came with. */
    installationId: string | null;
  };
  skillFiles: { skill: string; path: string; text: string };
  bundles: { name: string; enabled: Generated<boolean> };
  bundleSkills: { skill: string; bundle: string };
};
