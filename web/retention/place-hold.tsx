import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { z } from "zod";
import { NewHold } from "../../core/api/retention.ts";
import type { Named } from "../../core/people.ts";
import { HoldScope } from "../../core/retention.ts";
import { api } from "../app/api.ts";
import { accountsQuery } from "../settings/people-queries.ts";
import { Button } from "../ui/button.tsx";
import { Choice } from "../ui/choice.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Failure, Field, Form, Refused } from "../ui/form.tsx";
import { holdsQuery, refreshRetention } from "./queries.ts";

const SCOPES: Record<HoldScope, [label: string, hint: string]> = {
  person: ["A person", "Their own conversations, and every Slack thread that they wrote in."],
  channel: ["A Slack channel", "Every thread there that Rove takes part in."],
  conversation: ["One conversation", "With whatever is added to it later."],
  everything: ["Everything", "All conversations, new ones too."],
};

/** A conversation's address ends in its id. */
const Fields = z
  .looseObject({
    target: z
      .string()
      .min(1, "Pick one")
      .transform((text) => text.replace(/^.*\/c\/([\w-]+).*$/, "$1").trim())
      .optional(),
  })
  .transform((fields): unknown => fields)
  .pipe(NewHold);

type Props = { conversation?: Named; onClose: () => void };

export function PlaceHold({ conversation, onClose }: Props): ReactNode {
  const [scope, setScope] = useState<HoldScope>("person");
  const place = useMutation({
    mutationFn: (body: NewHold) => api.call("placeHold", { body }),
    onSuccess: async () => {
      await refreshRetention();
      onClose();
    },
  });
  const title = conversation ? `Hold this conversation of ${conversation.name}` : "Place a hold";
  return (
    <Modal title={title} onClose={onClose}>
      <Form schema={Fields} error={place.error} onSubmit={(body) => place.mutate(body)}>
        {conversation ? (
          <>
            <input type="hidden" name="scope" value="conversation" />
            <input type="hidden" name="target" value={conversation.id} />
          </>
        ) : (
          <>
            <Choice
              name="scope"
              label="What to hold"
              hint={SCOPES[scope][1]}
              value={scope}
              onChange={(event) => setScope(HoldScope.parse(event.target.value))}
            >
              {Object.entries(SCOPES).map(([value, [label]]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
            </Choice>
            <Target key={scope} scope={scope} />
          </>
        )}
        <Field name="reason" label="Reason" hint="Only admins see it." autoComplete="off" />
        <Refused />
        <Button type="submit" look="primary" className="self-start" busy={place.isPending}>
          Place hold
        </Button>
      </Form>
    </Modal>
  );
}

function Target({ scope }: { scope: HoldScope }): ReactNode {
  const accounts = useQuery(accountsQuery);
  const holds = useQuery(holdsQuery);
  if (scope === "everything") return null;
  if (scope === "conversation") {
    const hint = "Its link, or the id that the audit log gives it.";
    return <Field name="target" label="Conversation" hint={hint} autoComplete="off" />;
  }
  const options =
    scope === "person"
      ? accounts.data?.map(({ id, name, email }) => ({ id, name: `${name} (${email})` }))
      : holds.data?.channels;
  return (
    <>
      <Choice name="target" label={scope === "person" ? "Person" : "Channel"}>
        <option value="">
          {options?.length === 0 ? "Rove has been in no channel yet" : `Pick a ${scope}`}
        </option>
        {options?.map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </Choice>
      <Failure error={scope === "person" ? accounts.error : holds.error} />
    </>
  );
}
