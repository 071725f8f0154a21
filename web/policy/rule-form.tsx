import { ChevronRight, Plus, X } from "lucide-react";
import { type ChangeEvent, type ReactNode, useState } from "react";
import { Channel, Role } from "../../core/people.ts";
import type { Rule } from "../../core/policy/rules.ts";
import { Button } from "../ui/button.tsx";
import { Checkbox, CONTROL, Field, Fieldset, Form } from "../ui/form.tsx";
import { Segments } from "../ui/segments.tsx";
import { DECISIONS } from "./decision.tsx";
import { type Pair, type RuleFields, ruleFrom, toFields } from "./rule-fields.ts";
import { WindowFields } from "./window-fields.tsx";

const EFFECTS = {
  allow: "Runs without asking, in the sandbox only, unless a condition names another access.",
  ask: "Waits for people, even if another rule allows it.",
  deny: "Never runs, and nobody is asked.",
};

type TextName = {
  [K in keyof RuleFields]: string extends RuleFields[K] ? K : never;
}[keyof RuleFields];

export function RuleForm({
  rule,
  onDone,
}: {
  rule?: Rule;
  onDone: (rule: Rule) => void;
}): ReactNode {
  const [fields, setFields] = useState(() => toFields(rule));
  const set = (changed: Partial<RuleFields>): void => setFields({ ...fields, ...changed });
  const text = (name: TextName) => ({
    name,
    value: fields[name],
    required: name === "tool",
    autoComplete: "off",
    autoCapitalize: "off",
    onChange: (event: ChangeEvent<HTMLInputElement>) => set({ [name]: event.target.value }),
  });
  const uses = (...names: (keyof Rule)[]): boolean =>
    names.some((name) => rule?.[name] !== undefined);

  return (
    <Form schema={ruleFrom(fields)} onSubmit={onDone}>
      <div className="space-y-1.5">
        <Segments
          name="decision"
          label="Decision"
          options={DECISIONS}
          value={fields.decision}
          onChange={(decision) => set({ decision })}
        />
        <p className="text-[13px] text-muted">{EFFECTS[fields.decision]}</p>
      </div>
      <Field
        {...text("command")}
        label="Command starts with"
        className="font-mono"
        hint="Whole words, such as kubectl get. Leave it empty to match every use of the tool."
      />
      <Field {...text("tool")} label="Tool" className="font-mono" hint="* stands for any text." />

      <div className="divide-y border-y">
        <More title="More conditions" open={uses("exact", "input", "roles", "channels")}>
          <Fieldset name="exact" label="Command">
            <Checkbox
              name="exact"
              label="Has these words and no more"
              checked={fields.exact}
              onChange={(event) => set({ exact: event.target.checked })}
            />
          </Fieldset>
          <Fieldset
            name="input"
            label="Arguments"
            hint="Such as access and network. One value a line; * stands for any text."
          >
            <Pairs
              name="input"
              noun="argument"
              labels={["Name", "Values"]}
              pairs={fields.input}
              onChange={(input) => set({ input })}
            />
          </Fieldset>
          <Fieldset name="roles" label="Asked by" hint="None ticked means any role.">
            <Choices
              options={Role.options}
              chosen={fields.roles}
              onChange={(roles) => set({ roles })}
            />
          </Fieldset>
          <Fieldset name="channels" label="Asked through" hint="None ticked means any channel.">
            <Choices
              options={Channel.options}
              chosen={fields.channels}
              onChange={(channels) => set({ channels })}
            />
          </Fieldset>
        </More>
        {fields.decision === "ask" && (
          <More
            title="Who must approve"
            open={uses("approvals", "approvers", "selfApproval", "expiresIn", "remind")}
          >
            <div className="grid grid-cols-2 gap-4">
              <Field {...text("approvals")} label="Approvals" inputMode="numeric" placeholder="1" />
              <Field
                {...text("expiresIn")}
                label="Deadline"
                placeholder="The default"
                hint="Such as 30m, 4h or 2d."
              />
            </div>
            <Field
              {...text("approvers")}
              label="Approvers"
              placeholder="admin, approver"
              hint="Roles or email addresses, with commas between them."
            />
            <Checkbox
              label="The requester's own approval counts"
              checked={fields.selfApproval}
              onChange={(event) => set({ selfApproval: event.target.checked })}
            />
            <Fieldset
              name="remind"
              label="Reminders"
              hint="After a time such as 1h, a reminder can let more roles or people decide."
            >
              <Pairs
                name="remind"
                noun="reminder"
                labels={["After", "More approvers"]}
                pairs={fields.remind}
                onChange={(remind) => set({ remind })}
              />
            </Fieldset>
          </More>
        )}
        {fields.decision !== "deny" && (
          <More title="Change window" open={uses("window")}>
            <WindowFields window={fields.window} onChange={(window) => set({ window })} />
          </More>
        )}
        <More title="Name and reason" open={uses("name", "reason")}>
          <Field
            {...text("name")}
            label="Name"
            hint="Stands for this rule in approvals and the audit log."
          />
          <Field
            {...text("reason")}
            label="Reason"
            spellCheck
            hint="Tells people why the rule exists."
          />
        </More>
      </div>
      <Button type="submit" look="primary" className="self-start">
        {rule ? "Update rule" : "Add rule"}
      </Button>
    </Form>
  );
}

function More({
  title,
  open,
  children,
}: {
  title: string;
  open: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <details open={open} className="group">
      <summary className="flex items-center gap-1.5 rounded-xs py-2.5 font-medium [&::-webkit-details-marker]:hidden">
        <ChevronRight className="text-muted group-open:rotate-90" />
        {title}
      </summary>
      <div className="space-y-4 pt-1 pb-4 sm:pl-5.5">{children}</div>
    </details>
  );
}

type ChoicesProps = { options: string[]; chosen: string[]; onChange: (chosen: string[]) => void };

function Choices({ options, chosen, onChange }: ChoicesProps): ReactNode {
  return (
    <div className="flex flex-wrap gap-x-5 gap-y-2">
      {options.map((option) => (
        <Checkbox
          key={option}
          label={option}
          checked={chosen.includes(option)}
          onChange={({ target }) =>
            onChange(
              target.checked ? [...chosen, option] : chosen.filter((each) => each !== option),
            )
          }
        />
      ))}
    </div>
  );
}

type PairsProps = {
  name: string;
  noun: string;
  labels: Pair;
  pairs: Pair[];
  onChange: (pairs: Pair[]) => void;
};

function Pairs({ name, noun, labels, pairs, onChange }: PairsProps): ReactNode {
  return (
    <div className="space-y-2">
      {pairs.map(([first, second], index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the rows are controlled, and have no identity
        <div key={index} className="grid grid-cols-[2fr_3fr_auto] items-start gap-2">
          <input
            name={name}
            aria-label={`${labels[0]}, ${noun} ${index + 1}`}
            placeholder={labels[0]}
            autoComplete="off"
            autoCapitalize="off"
            spellCheck={false}
            value={first}
            onChange={({ target }) => onChange(pairs.with(index, [target.value, second]))}
            className={CONTROL}
          />
          <textarea
            name={name}
            aria-label={`${labels[1]}, ${noun} ${index + 1}`}
            placeholder={labels[1]}
            rows={second.split("\n").length}
            autoCapitalize="off"
            spellCheck={false}
            value={second}
            onChange={({ target }) => onChange(pairs.with(index, [first, target.value]))}
            className={`${CONTROL} field-sizing-content min-w-0 resize-none`}
          />
          <Button
            look="quiet"
            size="icon"
            aria-label={`Remove ${noun} ${index + 1}`}
            onClick={() => onChange(pairs.toSpliced(index, 1))}
          >
            <X />
          </Button>
        </div>
      ))}
      <Button size="small" onClick={() => onChange([...pairs, ["", ""]])}>
        <Plus />
        Add {noun}
      </Button>
    </div>
  );
}
