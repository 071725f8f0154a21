import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { z } from "zod";
import { type Freeze, policyRoutes } from "../../core/api/policy.ts";
import { api, patience, queryClient } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Failure, Field, Form } from "../ui/form.tsx";
import { freezeQuery } from "./live.ts";

type Change = z.infer<typeof policyRoutes.setFreeze.body>;
type Props = { onClose: () => void };

const Reason = policyRoutes.setFreeze.body.pick({ reason: true });

function useSetFreeze(onDone: () => void): UseMutationResult<Freeze, Error, Change> {
  return useMutation({
    mutationFn: (body: Change) => api.call("setFreeze", { body, signal: patience() }),
    onSuccess() {
      void queryClient.invalidateQueries(freezeQuery);
      onDone();
    },
  });
}

export function FreezeDialog({ onClose }: Props): ReactNode {
  const freeze = useSetFreeze(onClose);
  return (
    <Modal title="Freeze all tools?" onClose={onClose}>
      <Form
        schema={Reason}
        onSubmit={({ reason }) => freeze.mutate({ frozen: true, ...(reason && { reason }) })}
      >
        <p className="text-muted">
          Running commands are stopped and no new call runs, for anyone. Chat goes on. Only an admin
          can lift the freeze.
        </p>
        <Field
          name="reason"
          label="Reason (optional)"
          hint="Everyone sees this, and so does the model."
          required={false}
          autoComplete="off"
        />
        <Failure error={freeze.error} />
        <div className="flex gap-2">
          <Button type="submit" look="danger" busy={freeze.isPending}>
            Freeze all tools
          </Button>
          <Button look="quiet" onClick={onClose}>
            Cancel
          </Button>
        </div>
      </Form>
    </Modal>
  );
}

export function LiftDialog({ onClose }: Props): ReactNode {
  const lift = useSetFreeze(onClose);
  return (
    <Modal title="Lift the freeze?" onClose={onClose}>
      <div className="space-y-4">
        <p className="text-muted">
          Rules and approvals apply again. Calls that the freeze refused are not run.
        </p>
        <Failure error={lift.error} />
        <div className="flex gap-2">
          <Button
            look="primary"
            busy={lift.isPending}
            onClick={() => lift.mutate({ frozen: false })}
          >
            Lift the freeze
          </Button>
          <Button look="quiet" onClick={onClose}>
            Cancel
          </Button>
        </div>
      </div>
    </Modal>
  );
}
