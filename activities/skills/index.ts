import { createRanking } from "../../core/ranking.ts";
import type { Db } from "../../db/database.ts";
import type { Contribution, Source } from "../tools/catalog.ts";
import { describeSkills } from "./instructions.ts";
import { type Library, openLibrary } from "./library.ts";
import { createLoadSkill } from "./load-skill.ts";
import { createSearchSkills } from "./search-skills.ts";

export function offerSkills(library: Library): Contribution {
  const { skills } = library;
  if (skills.length === 0) return { name: "skills" };
  const search = createRanking(skills, (skill) => skill);
  const { instructions, needsSearch } = describeSkills(skills);
  const searching = needsSearch ? [createSearchSkills(skills, search)] : [];
  return {
    ...{ name: "skills", instructions },
    ownTools: [createLoadSkill(library, search), ...searching],
  };
}

export function skillSource(db: Db): Source {
  return async () => offerSkills(await openLibrary(db));
}
