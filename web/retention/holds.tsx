import { useMutation, useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { retentionRoutes } from "../../core/api/retention.ts";
import type { Hold } from "../../core/retention.ts";
import { printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Field, Form, Refused } from "../ui/form.tsx";
import { None } from "../ui/none.tsx";
import { List, ListItem, Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { PlaceHold } from "./place-hold.tsx";
import { holdsQuery, refreshRetention } from "./queries.ts";

export function Holds(): ReactNode {
  const holds = useQuery(holdsQuery);
  const [placing, setPlacing] = useState(false);
  const place = (
    <Button onClick={() => setPlacing(true)}>
      <Plus />
      Place a hold
    </Button>
  );
  return (
    <Section
      title="Legal holds"
      description="What is held neither expires nor can be deleted. People see the hold, but not its reason."
      action={place}
    >
      <Loaded query={holds}>
        {({ items }) =>
          items.length === 0 ? (
            <None>Nothing is held.</None>
          ) : (
            <List>
              {items.map((hold) => (
                <Row key={hold.id} hold={hold} />
              ))}
            </List>
          )
        }
      </Loaded>
      {placing && <PlaceHold onClose={() => setPlacing(false)} />}
    </Section>
  );
}

function Row({ hold }: { hold: Hold }): ReactNode {
  const { id, reason, placedBy, placedAt } = hold;
  const name = printable(hold.name);
  const [lifting, setLifting] = useState(false);
  const lift = useMutation({
    mutationFn: (body: { reason: string }) => api.call("liftHold", { params: { id }, body }),
    onSuccess: refreshRetention,
  });
  const detail = (
    <>
      <p className="text-ink">{printable(reason)}</p>
      Placed by {placedBy} · <Time at={placedAt} />
    </>
  );
  return (
    <ListItem title={name} detail={detail}>
      <Button
        look="quiet"
        size="small"
        aria-label={`Lift the hold on ${name}`}
        onClick={() => setLifting(true)}
      >
        Lift
      </Button>
      {lifting && (
        <Modal title="Lift this hold?" onClose={() => setLifting(false)}>
          <Form
            schema={retentionRoutes.liftHold.body}
            error={lift.error}
            onSubmit={(body) => lift.mutate(body)}
          >
            <p className="font-medium">{name}</p>
            <p className="text-muted">
              The next sweep erases whatever has expired under it, unless another hold covers that.
            </p>
            <Field name="reason" label="Reason" hint="For the audit log." autoComplete="off" />
            <Refused />
            <Button type="submit" look="danger" className="self-start" busy={lift.isPending}>
              Lift hold
            </Button>
          </Form>
        </Modal>
      )}
    </ListItem>
  );
}
