import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import type { Abilities, ModelKind, ModelOptions, Prices } from "../../core/models.ts";
import { Choice } from "../ui/choice.tsx";
import { Field, Fieldset } from "../ui/form.tsx";
import { exact, toTyped } from "../ui/numbers.ts";

const UNSET = "As the provider says";

const PRICES: [keyof Prices, string, string][] = [
  ["input", "Input price", ""],
  ["output", "Output price", ""],
  ["cacheRead", "Cache read price", "As input"],
  ["cacheWrite", "Cache write price", "As input"],
];

type Props = {
  kind: ModelKind;
  saved: ModelOptions | undefined;
  /** Absent while the form names a model that Rove has not asked about. */
  reported: Abilities | undefined;
};

/** The folded part of the model form. Its fields are submitted whether it is open or not. */
export function ModelOptionFields({ kind, saved, reported }: Props): ReactNode {
  function says(ability: keyof Abilities): string | undefined {
    if (!reported) return undefined;
    const value = reported[ability];
    if (value === undefined) return "The provider does not say.";
    return `The provider says ${typeof value === "number" ? exact(value) : value ? "yes" : "no"}.`;
  }

  const tokens = (name: "contextTokens" | "maxOutputTokens", label: string): ReactNode => (
    <Field
      name={name}
      label={label}
      required={false}
      inputMode="numeric"
      autoComplete="off"
      placeholder={UNSET}
      defaultValue={toTyped(saved?.[name])}
      hint={says(name)}
    />
  );
  const yesOrNo = (name: "images" | "reasoning", label: string, hint = says(name)): ReactNode => (
    <Choice name={name} label={label} defaultValue={String(saved?.[name] ?? "")} hint={hint}>
      <option value="">{UNSET}</option>
      <option value="true">Yes</option>
      <option value="false">No</option>
    </Choice>
  );

  return (
    <details className="group rounded-lg border">
      <summary className="flex items-center gap-2 rounded-lg px-3 py-2.5 font-medium -outline-offset-1">
        <ChevronRight className="text-muted group-open:rotate-90" />
        Limits, abilities and prices
      </summary>
      <div className="space-y-4 border-t p-3 sm:p-4">
        <p className="text-[13px] text-muted">
          Rove asks the provider when you save, and daily after that. What you set here outranks its
          answer. Limits are in tokens.
        </p>
        <div className="grid gap-4 sm:grid-cols-2">
          {tokens("contextTokens", "Context window")}
          {tokens("maxOutputTokens", "Output limit")}
          {yesOrNo("images", "Images")}
          {yesOrNo(
            "reasoning",
            "Reasoning",
            kind === "openai" ? "Not sent with this protocol." : undefined,
          )}
        </div>
        <Fieldset
          name="prices"
          label="US dollars for a million tokens"
          hint="Without prices, Rove counts tokens but no cost, and a budget in dollars does not hold this model back."
        >
          <div className="grid grid-cols-2 gap-x-4 gap-y-3 [&_label]:font-normal [&_label]:text-[13px]">
            {PRICES.map(([name, label, placeholder]) => (
              <Field
                key={name}
                name={name}
                label={label}
                required={false}
                inputMode="decimal"
                autoComplete="off"
                placeholder={placeholder}
                defaultValue={toTyped(saved?.prices?.[name])}
              />
            ))}
          </div>
        </Fieldset>
      </div>
    </details>
  );
}
