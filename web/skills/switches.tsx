import type { ReactNode } from "react";
import type { ListedSkill } from "../../core/api/skills.ts";
import { api } from "../app/api.ts";
import { Badge } from "../ui/notice.tsx";
import { changing } from "./queries.ts";
import { Toggle } from "./toggle.tsx";

type Props = { skill: ListedSkill; onError: (error: Error | null) => void };

export function Switches({ skill, onError }: Props): ReactNode {
  const toggle = (key: "enabled" | "alwaysOn", label: string): ReactNode => (
    <Toggle
      label={label}
      subject={skill.name}
      on={skill[key]}
      onSwitch={(on) =>
        changing(api.call("switchSkills", { body: { names: [skill.name], [key]: on } }))
      }
      onError={onError}
    />
  );
  return (
    <>
      {toggle("alwaysOn", "Always on")}
      {toggle("enabled", "Enabled")}
    </>
  );
}

export function SkillBadges({ skill }: { skill: ListedSkill }): ReactNode {
  return (
    <>
      {skill.plugin && <Badge tone="accent">Plugin {skill.plugin.name}</Badge>}
      {skill.bundles.map((name) => (
        <Badge key={name} tone="neutral">
          <span className="max-w-48 truncate">{name}</span>
        </Badge>
      ))}
      {skill.enabled && !skill.active && <Badge tone="warn">Off with its bundle</Badge>}
    </>
  );
}
