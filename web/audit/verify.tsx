import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { z } from "zod";
import { HEAD_PATTERN, type Verification } from "../../core/audit.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Failure, Field, Form } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Secret } from "../ui/secret.tsx";

const Pasted = z.object({
  head: z
    .string()
    .trim()
    .refine(
      (text) => !text || HEAD_PATTERN.test(text),
      "Expected a whole signed head, which begins rove-head:",
    )
    .transform((text) => HEAD_PATTERN.exec(text)?.[0]),
});

export function VerifyDialog({ onClose }: { onClose: () => void }): ReactNode {
  const verify = useMutation({
    mutationFn: (head: string | undefined) => api.call("verifyAudit", { query: { head } }),
  });
  return (
    <Modal title="Verify the audit log" onClose={onClose}>
      <Form schema={Pasted} onSubmit={({ head }) => verify.mutate(head)} onChange={verify.reset}>
        <p className="text-muted">Checks every entry against the chain, whatever the filters.</p>
        <Field
          name="head"
          label="Earlier signed head (optional)"
          hint="Paste the last line of an earlier export, to check that the log has not been cut back since."
          required={false}
          autoComplete="off"
        />
        <Button type="submit" look="primary" className="self-start" busy={verify.isPending}>
          Verify
        </Button>
        <Failure error={verify.error} />
        {verify.data && <Result {...verify.data} withHead={Boolean(verify.variables)} />}
      </Form>
    </Modal>
  );
}

function count(entries: number): string {
  return entries === 1 ? "1 entry" : `${entries.toLocaleString("en")} entries`;
}

function Result({
  ok,
  entries,
  erased = 0,
  problem,
  head,
  withHead,
}: Verification & { withHead: boolean }): ReactNode {
  if (!ok) {
    return (
      <Notice tone="bad">
        <strong className="block font-semibold">The log is not intact.</strong>
        {problem?.message} Intact before it: {count(entries)}.
      </Notice>
    );
  }
  return (
    <>
      <Notice tone="good">
        <strong className="block font-semibold">The log is intact.</strong>
        Checked {count(entries)}
        {withHead && ", and the chain still reaches the earlier head"}.
        {erased > 0 && ` The content of ${count(erased)} has been erased.`}
      </Notice>
      {head && (
        <div className="space-y-2">
          <p className="text-[13px] text-muted">
            Keep this signed head outside Rove, and paste it here next time.
          </p>
          <Secret label="Signed head" value={head} />
        </div>
      )}
    </>
  );
}
