import { CalendarClock } from "lucide-react";
import { type ReactNode, useState } from "react";
import { z } from "zod";
import type { Approval } from "../../core/approvals.ts";
import { nextOpening } from "../../core/policy/windows.ts";
import { GRACE_MINUTES, whyNotAt } from "../../core/sleeping.ts";
import { Button } from "../ui/button.tsx";
import { Field, Form } from "../ui/form.tsx";
import { When } from "./when.tsx";

/** As a `datetime-local` field holds it: on the reader's own clock. */
function toField(moment: Date): string {
  return new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000)
    .toISOString()
    .slice(0, 16);
}

/** The next full hour, or the first opening of its windows from then on. */
function suggest({ windows = [] }: Approval): string {
  const hour = new Date(Date.now() + 3_600_000);
  hour.setMinutes(0, 0, 0);
  return toField(nextOpening(windows, hour)?.opensAt ?? hour);
}

function whyNot(typed: string, approval: Approval): string | undefined {
  const [runAt, now] = [new Date(typed), new Date()];
  if (Number.isNaN(runAt.getTime())) return "Give a date and a time";
  if (toField(runAt) !== typed)
    return "That time does not exist, because the clocks go forward then";
  return runAt <= now ? "That time has passed" : whyNotAt(runAt, approval, now);
}

type Props = {
  approval: Approval;
  busy: boolean;
  onApprove: (runAt: string) => void;
  onBack: () => void;
};

export function LaterForm({ approval, busy, onApprove, onBack }: Props): ReactNode {
  const [typed, setTyped] = useState(() => suggest(approval));
  const schema = z.object({
    runAt: z.string().superRefine((text, context) => {
      const message = whyNot(text, approval);
      if (message) context.addIssue({ code: "custom", message });
    }),
  });
  return (
    <Form schema={schema} onSubmit={({ runAt }) => onApprove(new Date(runAt).toISOString())}>
      <Field
        name="runAt"
        label="Run at"
        type="datetime-local"
        className="sm:max-w-64"
        hint={
          <>
            {!whyNot(typed, approval) && (
              <>
                It will run <When at={typed} />.{" "}
              </>
            )}
            It can be revoked until then, and never starts more than {GRACE_MINUTES} minutes late.
          </>
        }
        autoFocus
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
        onKeyDown={({ key }) => key === "Escape" && onBack()}
      />
      <div className="flex gap-2">
        <Button type="submit" look="primary" busy={busy}>
          <CalendarClock />
          Approve for this time
        </Button>
        <Button look="quiet" disabled={busy} onClick={onBack}>
          Back
        </Button>
      </div>
    </Form>
  );
}
