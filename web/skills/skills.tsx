import { useQuery } from "@tanstack/react-query";
import { Link, useSearch } from "@tanstack/react-router";
import { BookOpenText, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { buttonStyle } from "../ui/button.tsx";
import { Section } from "../ui/page.tsx";
import { Segments } from "../ui/segments.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Bundles } from "./bundles.tsx";
import { type Filter, NO_FILTER, SkillList } from "./list.tsx";
import { libraryQuery } from "./queries.ts";
import { NewSkill, OneSkill } from "./skill.tsx";
import { Upload } from "./upload.tsx";

export function Skills(): ReactNode {
  const { skill, write } = useSearch({ strict: false });
  // Kept here, so that it is still there after a look at one skill.
  const [filter, setFilter] = useState(NO_FILTER);
  if (skill) return <OneSkill key={skill} name={skill} />;
  return write ? <NewSkill /> : <Library filter={filter} onFilter={setFilter} />;
}

function Library(props: { filter: Filter; onFilter: (filter: Filter) => void }): ReactNode {
  const library = useQuery(libraryQuery);
  const [view, setView] = useState<"skills" | "bundles">("skills");
  const write = (
    <Link to="/settings/skills" search={{ write: "new" }} className={buttonStyle()}>
      <Plus />
      Write a skill
    </Link>
  );
  return (
    <Section
      title="Skills"
      description="Instructions for particular tasks. The model sees their names and descriptions, and reads one when it fits."
      action={write}
    >
      <Upload />
      <Loaded query={library}>
        {(data) =>
          data.skills.length + data.bundles.length === 0 ? (
            <Empty icon={BookOpenText} title="No skills yet">
              <p>
                Write down how your company does a task, or upload skills that you already have.
              </p>
            </Empty>
          ) : (
            <>
              <div className="max-w-64 pt-2">
                <Segments
                  name="view"
                  label="View"
                  options={{ skills: "Skills", bundles: "Bundles" }}
                  value={view}
                  onChange={setView}
                />
              </div>
              {view === "skills" ? <SkillList {...data} {...props} /> : <Bundles {...data} />}
            </>
          )
        }
      </Loaded>
    </Section>
  );
}
