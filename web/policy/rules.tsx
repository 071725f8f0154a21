import { Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { PRESETS } from "../../core/policy/presets.ts";
import { describeRequirement, requirementOf } from "../../core/policy/requirements.ts";
import { type Policy, type Rule, ruleName } from "../../core/policy/rules.ts";
import { describeWindow } from "../../core/policy/windows.ts";
import { revealed } from "../../core/text.ts";
import { Button } from "../ui/button.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Badge } from "../ui/notice.tsx";
import { List } from "../ui/page.tsx";
import { Switch } from "../ui/switch.tsx";
import { Decision, describeReminders } from "./decision.tsx";
import { ruleKey } from "./draft.ts";
import { joinWords, SHELL_TOOL } from "./rule-fields.ts";
import { RuleForm } from "./rule-form.tsx";

type Props = { policy: Policy; saved: Rule[]; onChange: (policy: Policy) => void };

export function Rules({ policy, saved, onChange }: Props): ReactNode {
  // `apply` holds the policy as it was when the form opened, so a reload meanwhile cannot move the rule.
  const [editing, setEditing] = useState<{ rule?: Rule; apply(rule: Rule): void }>();
  const { rules } = policy;
  const setRules = (rules: Rule[]): void => onChange({ ...policy, rules });
  const savedKeys = new Set(saved.map(ruleKey));
  return (
    <>
      <List>
        {rules.map((rule, index) => (
          <RuleRow
            // biome-ignore lint/suspicious/noArrayIndexKey: rules have no identity, and rows no state
            key={index}
            rule={rule}
            unsaved={!savedKeys.has(ruleKey(rule))}
            onEdit={() =>
              setEditing({ rule, apply: (edited) => setRules(rules.with(index, edited)) })
            }
            onRemove={() => setRules(rules.toSpliced(index, 1))}
          />
        ))}
        {rules.length === 0 && (
          <li className="px-4 py-8 text-center text-muted">
            <p className="font-medium text-ink">No rules yet</p>
            Add one to let a command run without asking, to need more people, or to forbid it.
          </li>
        )}
        <li className="p-2">
          <Button
            look="quiet"
            className="w-full"
            onClick={() => setEditing({ apply: (added) => setRules([...rules, added]) })}
          >
            <Plus />
            Add rule
          </Button>
        </li>
      </List>
      <StatusPreset policy={policy} onChange={onChange} />
      {editing && (
        <Modal
          title={editing.rule ? "Edit the rule" : "Add a rule"}
          onClose={() => setEditing(undefined)}
        >
          <RuleForm
            rule={editing.rule}
            onDone={(rule) => {
              editing.apply(rule);
              setEditing(undefined);
            }}
          />
        </Modal>
      )}
    </>
  );
}

function conditionsOf({ input = {}, roles, channels }: Rule): string[] {
  return [
    ...Object.entries(input).map(([name, values]) => `${name} is ${values.join(" or ")}`),
    ...(roles ? [`the role is ${roles.join(" or ")}`] : []),
    ...(channels ? [`the channel is ${channels.join(" or ")}`] : []),
  ];
}

function approvalOf(rule: Rule): string {
  const requirement = requirementOf(rule);
  const deadline = rule.expiresIn ? [`within ${rule.expiresIn}`] : [];
  return [describeRequirement(requirement), ...deadline, ...describeReminders(requirement)].join(
    " · ",
  );
}

function Matches({ rule: { tool, command, exact } }: { rule: Rule }): ReactNode {
  if (!command && tool === SHELL_TOOL) return <span className="font-medium">Every command</span>;
  return (
    <span>
      <code className="font-semibold text-[13px]">
        {revealed(command ? joinWords(command) : tool)}
      </code>{" "}
      <span className="text-[13px] text-muted">
        {command ? (exact ? "exactly" : "…") : tool.includes("*") ? "tools" : "tool"}
        {command && tool !== SHELL_TOOL && ` in ${revealed(tool)}`}
      </span>
    </span>
  );
}

type RowProps = { rule: Rule; unsaved: boolean; onEdit: () => void; onRemove: () => void };

function RuleRow({ rule, unsaved, onEdit, onRemove }: RowProps): ReactNode {
  const conditions = conditionsOf(rule);
  const about = [rule.name, rule.reason].filter(Boolean).join(": ");
  return (
    <li className="grid grid-cols-[4.25rem_minmax(0,1fr)_auto] items-center gap-x-2 py-2 pr-2 pl-4">
      <Decision decision={rule.decision} />
      <div className="wrap-anywhere flex flex-wrap items-center gap-x-2">
        <Matches rule={rule} />
        {unsaved && <Badge tone="accent">Unsaved</Badge>}
      </div>
      <div className="flex">
        <Button
          look="quiet"
          size="icon"
          title="Edit"
          aria-label={`Edit ${ruleName(rule)}`}
          onClick={onEdit}
        >
          <Pencil />
        </Button>
        <Button
          look="quiet"
          size="icon"
          title="Remove"
          aria-label={`Remove ${ruleName(rule)}`}
          onClick={onRemove}
        >
          <Trash2 />
        </Button>
      </div>
      <div className="wrap-anywhere col-span-3 space-y-0.5 pr-2 pb-1 text-[13px] empty:hidden sm:col-span-2 sm:col-start-2">
        {conditions.length > 0 && <p>When {revealed(conditions.join(" and "))}</p>}
        {rule.decision === "ask" && <p>{approvalOf(rule)}</p>}
        {rule.window && <p>Only {describeWindow(rule.window)}</p>}
        {about && <p className="text-muted">{about}</p>}
      </div>
    </li>
  );
}

function StatusPreset({ policy, onChange }: Omit<Props, "saved">): ReactNode {
  const id = useId();
  const on = policy.presets.includes("status");
  const others = policy.presets.filter((name) => name !== "status");
  return (
    <div className="space-y-3 rounded-xl border bg-card p-4">
      <div className="flex items-start justify-between gap-4">
        <div>
          <label htmlFor={id} className="cursor-pointer font-medium">
            Allow status commands
          </label>
          <p className="mt-0.5 text-[13px] text-muted">
            These run in the sandbox without asking, and read no file's contents. “…” stands for any
            arguments.
          </p>
        </div>
        <Switch
          id={id}
          on={on}
          onClick={() => onChange({ ...policy, presets: on ? others : [...others, "status"] })}
        />
      </div>
      <ul aria-label="Status commands" className="flex flex-wrap gap-1.5">
        {PRESETS.status.map(({ name, command = [], exact }) => (
          <li key={name} className="rounded-md border bg-well px-1.5 font-mono text-xs/6">
            {joinWords(command)}
            {!exact && " …"}
          </li>
        ))}
      </ul>
    </div>
  );
}
