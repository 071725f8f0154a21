import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";
import { Checkbox, CONTROL, Fieldset } from "../ui/form.tsx";
import type { Variable } from "./server-fields.ts";

type Props = {
  variables: Variable[];
  /** Whether saved secrets still apply. */
  keeps: boolean;
  onChange: (variables: Variable[]) => void;
};

export function Variables({ variables, keeps, onChange }: Props): ReactNode {
  const nextKey = (variables.at(-1)?.key ?? 0) + 1;
  return (
    <Fieldset
      name="env"
      label="Environment variables"
      hint="The program gets none of Rove's own settings. Secret values are stored encrypted, and never shown again."
    >
      {variables.map((variable, index) => {
        const { key, name, value, secret, saved } = variable;
        const change = (changes: Partial<Variable>): void =>
          onChange(variables.with(index, { ...variable, ...changes }));
        const isKept = keeps && secret && saved === name;
        return (
          // biome-ignore lint/a11y/useSemanticElements: a fieldset would bring a legend
          <div
            key={key}
            role="group"
            aria-label={`Variable ${index + 1}`}
            className="mb-2 grid grid-cols-2 items-center gap-x-2 gap-y-1 text-[13px] sm:grid-cols-[1fr_1fr_auto_auto]"
          >
            <input
              aria-label="Variable name"
              placeholder="NAME"
              spellCheck={false}
              autoComplete="off"
              value={name}
              onChange={({ target }) => change({ name: target.value })}
              className={`${CONTROL} font-mono`}
            />
            <input
              aria-label="Value"
              type={secret ? "password" : "text"}
              autoComplete={secret ? "new-password" : "off"}
              placeholder={isKept ? "Saved" : saved ? "Enter it again" : "Value"}
              spellCheck={false}
              value={value}
              onChange={({ target }) => change({ value: target.value })}
              className={CONTROL}
            />
            <Checkbox
              label="Secret"
              checked={secret}
              onChange={() => change({ secret: !secret })}
            />
            <Button
              look="quiet"
              size="icon"
              aria-label="Remove variable"
              className="justify-self-end"
              onClick={() => onChange(variables.toSpliced(index, 1))}
            >
              <X />
            </Button>
          </div>
        );
      })}
      <Button
        size="small"
        onClick={() =>
          onChange([...variables, { key: nextKey, name: "", value: "", secret: true }])
        }
      >
        <Plus />
        Add variable
      </Button>
    </Fieldset>
  );
}
