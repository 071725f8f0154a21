import { createRanking } from "../../core/ranking.ts";
import type { Db } from "../../db/database.ts";
import { listActiveSkills } from "../../db/skills/read.ts";
import type { Source } from "../tools/catalog.ts";
import { describeSkills } from "./instructions.ts";
import { createLoadSkill } from "./load-skill.ts";
import { createSearchSkills } from "./search-skills.ts";

export function skillSource(db: Db): Source {
  return async () => {
    const skills = await listActiveSkills(db);
    if (skills.length === 0) return {};
    const search = createRanking(skills, (skill) => skill);
    const { instructions, needsSearch } = describeSkills(skills);
    const searching = needsSearch ? [createSearchSkills(skills, search)] : [];
    return { instructions, ownTools: [createLoadSkill(db, search), ...searching] };
  };
}
