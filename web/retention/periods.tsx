import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { z } from "zod";
import { Days, describeForecast, describePeriods, type Periods } from "../../core/retention.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Failure, Field, Form } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { typedNumber } from "../ui/numbers.ts";
import { Section } from "../ui/page.tsx";
import { Saved } from "../ui/saved.tsx";
import { Loaded } from "../ui/states.tsx";
import { periodsQuery, refreshRetention } from "./queries.ts";

const TypedDays = typedNumber(Days).pipe(z.number("Fill this in"));
const Fields = z.object({ privateDays: TypedDays, publicDays: TypedDays });

export function PeriodSettings(): ReactNode {
  const periods = useQuery(periodsQuery);
  return (
    <Section
      title="Retention"
      description="A conversation that has been idle this long loses its messages, results and files for good. The audit log and usage stay."
    >
      <Loaded query={periods}>{(saved) => <PeriodForm saved={saved} />}</Loaded>
    </Section>
  );
}

function PeriodForm({ saved }: { saved: Periods }): ReactNode {
  const trial = useMutation({
    mutationFn: (query: Periods) => api.call("previewSweep", { query }),
  });
  const save = useMutation({
    mutationFn: (body: Periods) => api.call("setRetention", { body }),
    onSuccess: async () => {
      trial.reset();
      await refreshRetention();
    },
  });

  function submit(next: Periods): void {
    const isShorter = next.privateDays < saved.privateDays || next.publicDays < saved.publicDays;
    (isShorter ? trial : save).mutate(next);
  }

  const days = { inputMode: "numeric", autoComplete: "off", className: "sm:max-w-32" } as const;
  return (
    <>
      <Form schema={Fields} onSubmit={submit} onChange={save.reset}>
        <div
          key={describePeriods(saved)}
          className="grid gap-4 rounded-xl border bg-card p-5 sm:grid-cols-2"
        >
          <Field
            {...days}
            name="privateDays"
            label="Days for private conversations"
            hint="The web, terminals, Slack DMs, and private or shared channels."
            defaultValue={saved.privateDays}
          />
          <Field
            {...days}
            name="publicDays"
            label="Days for public Slack channels"
            hint="A channel that Slack cannot confirm during a sweep gets the shorter period."
            defaultValue={saved.publicDays}
          />
        </div>
        {!trial.data && <Failure error={trial.error ?? save.error} />}
        <div className="flex items-center gap-3">
          <Button type="submit" look="primary" busy={trial.isPending || save.isPending}>
            Save periods
          </Button>
          <Saved when={save.isSuccess} />
        </div>
      </Form>
      {trial.data && (
        <Modal title="Shorten retention?" onClose={trial.reset}>
          <div className="space-y-4">
            <p className="text-muted">
              {describePeriods(trial.variables)} That goes for existing conversations too.
            </p>
            <Notice tone="warn">{describeForecast(trial.data)}</Notice>
            <Failure error={save.error} />
            <div className="flex justify-end gap-2">
              <Button onClick={trial.reset}>Cancel</Button>
              <Button
                look="danger"
                busy={save.isPending}
                onClick={() => save.mutate(trial.variables)}
              >
                Shorten
              </Button>
            </div>
          </div>
        </Modal>
      )}
    </>
  );
}
