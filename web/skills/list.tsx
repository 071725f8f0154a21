import { Link } from "@tanstack/react-router";
import { type ReactNode, useMemo, useState } from "react";
import type { ListedSkill } from "../../core/api/skills.ts";
import { createSkillSearch } from "../../core/skills/search.ts";
import { MAX_ALWAYS_ON_LENGTH } from "../../core/skills/skill.ts";
import { plural, printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Choice } from "../ui/choice.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Failure, Field } from "../ui/form.tsx";
import { None } from "../ui/none.tsx";
import { exact } from "../ui/numbers.ts";
import { List, ListItem } from "../ui/page.tsx";
import { changing, type Library } from "./queries.ts";
import { SkillBadges, Switches } from "./switches.tsx";

const PAGE_SIZE = 50;

export type Filter = { words: string; group: string; shown: number };
export const NO_FILTER: Filter = { words: "", group: "All", shown: PAGE_SIZE };

type Props = Library & { filter: Filter; onFilter: (filter: Filter) => void };

export function SkillList({ skills, bundles, filter, onFilter }: Props): ReactNode {
  const search = useMemo(() => createSkillSearch(skills), [skills]);
  const groups = new Map<string, (skill: ListedSkill) => boolean>([
    ["All", () => true],
    ["Active", ({ active }) => active],
    ["Not active", ({ active }) => !active],
    ["Always on", ({ alwaysOn }) => alwaysOn],
  ]);
  for (const { name } of bundles)
    groups.set(`Bundle ${name}`, (skill) => skill.bundles.includes(name));
  const found = search(filter.words).filter(groups.get(filter.group) ?? Boolean);
  const narrow = (change: Partial<Filter>): void =>
    onFilter({ ...filter, ...change, shown: PAGE_SIZE });

  return (
    <>
      <div className="grid gap-3 sm:grid-cols-[1fr_14rem]">
        <Field
          name="words"
          label="Search skills"
          type="search"
          required={false}
          value={filter.words}
          onChange={({ target }) => narrow({ words: target.value })}
        />
        <Choice
          label="Show"
          value={filter.group}
          onChange={({ target }) => narrow({ group: target.value })}
        >
          {[...groups.keys()].map((group) => (
            <option key={group}>{group}</option>
          ))}
        </Choice>
      </div>
      <Summary skills={skills} found={found} />
      {found.length === 0 ? (
        <None>No skill matches.</None>
      ) : (
        <List>
          {found.slice(0, filter.shown).map((skill) => (
            <Row key={skill.name} skill={skill} />
          ))}
        </List>
      )}
      {found.length > filter.shown && (
        <div className="text-center">
          <Button onClick={() => onFilter({ ...filter, shown: filter.shown + PAGE_SIZE })}>
            Show more skills
          </Button>
        </div>
      )}
    </>
  );
}

/** The count, and what can be done to all that were found. */
function Summary({ skills, found }: { skills: ListedSkill[]; found: ListedSkill[] }): ReactNode {
  const names = found.map(({ name }) => name);
  const subject = plural(found.length, "skill");
  const removable = found.filter(({ plugin }) => !plugin).map(({ name }) => name);
  const switchAll = (enabled: boolean): Promise<unknown> =>
    changing(api.call("switchSkills", { body: { names, enabled } }));
  const alwaysOn = skills.reduce((sum, skill) => sum + (skill.alwaysOn ? skill.bodyLength : 0), 0);
  const total = plural(skills.length, "skill");
  const isNarrowed = found.length < skills.length;
  return (
    <div className="flex min-h-8 flex-wrap items-center justify-between gap-x-4 text-[13px] text-muted">
      <p role="status">
        {isNarrowed ? `${exact(found.length)} of ${total}` : total}
        {alwaysOn > 0 &&
          ` · Always-on text: ${exact(alwaysOn)} of ${exact(MAX_ALWAYS_ON_LENGTH)} characters`}
      </p>
      {found.length > 1 && (
        <div className="-mx-2.5 flex flex-wrap items-center">
          <span className="px-2.5">These {exact(found.length)}:</span>
          <Confirm verb="Enable" subject={subject} onConfirm={() => switchAll(true)}>
            The model gets all of them, apart from any that a bundle keeps off.
          </Confirm>
          <Confirm verb="Disable" subject={subject} onConfirm={() => switchAll(false)}>
            The model loses all of them. To switch a group and back again, use a bundle.
          </Confirm>
          {removable.length > 0 && (
            <Confirm
              verb="Remove"
              subject={plural(removable.length, "skill")}
              onConfirm={() => changing(api.call("removeSkills", { body: { names: removable } }))}
            >
              Their text and reference files are deleted for good.
              {removable.length < found.length && " Those that came with a plugin stay."}
            </Confirm>
          )}
        </div>
      )}
    </div>
  );
}

function Row({ skill }: { skill: ListedSkill }): ReactNode {
  const [error, setError] = useState<Error | null>(null);
  const title = (
    <>
      <Link to="/settings/skills" search={{ skill: skill.name }} className="link">
        {skill.name}
      </Link>
      {skill.fileCount > 0 && (
        <span className="font-normal text-muted text-xs">{plural(skill.fileCount, "file")}</span>
      )}
      <SkillBadges skill={skill} />
    </>
  );
  const detail = (
    <div className="space-y-2">
      <p className="line-clamp-2">{printable(skill.description)}</p>
      <Failure error={error} />
    </div>
  );
  return (
    <ListItem title={title} detail={detail}>
      <Switches skill={skill} onError={setError} />
    </ListItem>
  );
}
