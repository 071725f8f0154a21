import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { z } from "zod";
import type { Account } from "../../core/api/people.ts";
import { Budget, type Budgets } from "../../core/usage.ts";
import { Button } from "../ui/button.tsx";
import { Choice } from "../ui/choice.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Field, Form, Refused } from "../ui/form.tsx";
import { toTyped, typedNumber } from "../ui/numbers.ts";
import { changeBudgets } from "./queries.ts";

const Fields = z.object({
  /** `overall`, `perPerson` or a person's id. */
  whose: z.string().min(1, "Pick a person"),
  cost: typedNumber(Budget.shape.cost.unwrap()),
  tokens: typedNumber(Budget.shape.tokens.unwrap()),
});
type Fields = z.output<typeof Fields>;

function withBudget(budgets: Budgets, { whose, ...budget }: Fields): Budgets {
  return whose === "overall" || whose === "perPerson"
    ? { ...budgets, [whose]: budget }
    : { ...budgets, people: { ...budgets.people, [whose]: budget } };
}

export type Editing = {
  title: string;
  /** Whose budget it is, or the people to pick from. */
  whose: string | Account[];
  budget: Budget;
};

export function BudgetDialog({
  title,
  whose,
  budget,
  onClose,
}: Editing & { onClose: () => void }): ReactNode {
  const save = useMutation({
    mutationFn: (fields: Fields) => changeBudgets((budgets) => withBudget(budgets, fields)),
    onSuccess: onClose,
  });
  return (
    <Modal title={title} onClose={onClose}>
      <Form schema={Fields} error={save.error} onSubmit={(fields) => save.mutate(fields)}>
        {typeof whose === "string" ? (
          <input type="hidden" name="whose" value={whose} />
        ) : (
          <Choice name="whose" label="Person">
            <option value="">Pick a person</option>
            {whose.map(({ id, name, email }) => (
              <option key={id} value={id}>
                {name} ({email})
              </option>
            ))}
          </Choice>
        )}
        <div className="grid gap-4 sm:grid-cols-2">
          <Field
            name="cost"
            label="US dollars a month"
            required={false}
            inputMode="decimal"
            autoComplete="off"
            placeholder="No limit"
            defaultValue={toTyped(budget.cost)}
          />
          <Field
            name="tokens"
            label="Tokens a month"
            required={false}
            inputMode="numeric"
            autoComplete="off"
            placeholder="No limit"
            defaultValue={toTyped(budget.tokens)}
          />
        </div>
        <p className="text-[13px] text-muted">
          Turns end once either limit is reached. Empty means no limit, and 0 allows nothing. Only a
          limit in tokens holds back a model without prices.
        </p>
        <Refused />
        <Button type="submit" look="primary" className="self-start" busy={save.isPending}>
          Save budget
        </Button>
      </Form>
    </Modal>
  );
}
