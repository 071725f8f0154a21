import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import type { WholeSkill } from "../../core/api/skills.ts";
import { printable } from "../../core/text.ts";
import { api, isRefusal } from "../app/api.ts";
import { useDraft } from "../app/drafts.ts";
import { BackLink } from "../ui/back-link.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Failure } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { fileSize } from "../ui/numbers.ts";
import { List, Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { UnfoldingRow } from "../ui/unfolding-row.tsx";
import { Editor } from "./editor.tsx";
import { changing } from "./queries.ts";
import { SkillBadges, Switches } from "./switches.tsx";

const TEXT = "whitespace-pre-wrap rounded-lg bg-well p-3 text-[13px]";

function WithWayBack({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="wrap-anywhere space-y-4">
      <BackLink to="/settings/skills">All skills</BackLink>
      {children}
    </div>
  );
}

export function NewSkill(): ReactNode {
  return (
    <WithWayBack>
      <Section
        title="New skill"
        description="The model chooses a skill by its description, so say what it does and when to use it. The instructions go underneath."
      >
        <Editor />
      </Section>
    </WithWayBack>
  );
}

export function OneSkill({ name }: { name: string }): ReactNode {
  const skill = useQuery({
    queryKey: ["skills", name],
    queryFn: () => api.call("getSkill", { params: { name } }),
    gcTime: 0,
  });
  const [draft] = useDraft(`skill.${name}`);
  const isGone = isRefusal(skill.error, 404);
  return (
    <WithWayBack>
      {isGone ? (
        <>
          <Notice tone="warn">
            There is no skill named {name}. It may have been removed or renamed.
            {draft && " Your unsaved text is below, and saving it adds a new skill."}
          </Notice>
          {draft && <Editor name={name} />}
        </>
      ) : (
        <Loaded query={skill}>{(data) => <Details skill={data} />}</Loaded>
      )}
    </WithWayBack>
  );
}

function Details({ skill }: { skill: WholeSkill }): ReactNode {
  const { name, description, files, plugin } = skill;
  const navigate = useNavigate();
  const [error, setError] = useState<Error | null>(null);
  const [, setDraft] = useDraft(`skill.${name}`);

  async function remove(): Promise<void> {
    await api.call("removeSkills", { body: { names: [name] } });
    setDraft(undefined);
    await changing(navigate({ to: "/settings/skills", replace: true }));
  }

  const actions = (
    <div className="-mx-2.5 flex flex-wrap gap-1">
      <Switches skill={skill} onError={setError} />
      {!plugin && (
        <Confirm verb="Remove" subject={name} onConfirm={remove}>
          Its text and reference files are deleted for good. To keep them, disable it instead.
        </Confirm>
      )}
    </div>
  );
  return (
    <>
      <Section title={name} description={printable(description)} action={actions}>
        <div className="flex flex-wrap gap-2 empty:hidden">
          <SkillBadges skill={skill} />
        </div>
        <Failure error={error} />
        {plugin ? (
          <>
            <Notice tone="neutral">
              Only a release of{" "}
              <Link to="/settings/plugins" search={{ id: plugin.id }} className="link">
                its plugin
              </Link>{" "}
              can change this skill.
            </Notice>
            <pre className={TEXT}>{printable(skill.markdown)}</pre>
          </>
        ) : (
          <Editor name={name} skill={skill} />
        )}
      </Section>
      {files.length > 0 && (
        <Section
          title="Reference files"
          description={`The model reads one when it needs it, and scripts are never run.${plugin ? "" : " To change them, upload the skill's folder again."}`}
        >
          <List>
            {files.map(({ path, bytes }) => (
              <UnfoldingRow
                key={path}
                line={
                  <>
                    <code className="text-[13px]">{path}</code>
                    <span className="ml-2 whitespace-nowrap text-muted text-xs">
                      {fileSize(bytes)}
                    </span>
                  </>
                }
              >
                <FileText skill={skill} path={path} />
              </UnfoldingRow>
            ))}
          </List>
        </Section>
      )}
    </>
  );
}

function FileText({ skill, path }: { skill: WholeSkill; path: string }): ReactNode {
  const file = useQuery({
    queryKey: ["skill file", skill.revision, path],
    queryFn: () => api.call("getSkillFile", { params: { name: skill.name }, query: { path } }),
  });
  return (
    <Loaded query={file}>
      {({ text }) => <pre className={TEXT}>{printable(text) || "This file is empty."}</pre>}
    </Loaded>
  );
}
