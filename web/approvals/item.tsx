import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { Approval } from "../../core/approvals.ts";
import { useMe } from "../app/queries.ts";
import { Time } from "../ui/time.tsx";

type Props = {
  call: Pick<Approval, "callId" | "conversationId" | "requester" | "unlisted">;
  at?: string;
  children: ReactNode;
};

/** A card in the inbox, under its requester's name. A conversation opens only for its owner. */
export function Item({ call, at, children }: Props): ReactNode {
  const me = useMe();
  const { callId, conversationId, requester, unlisted } = call;
  return (
    <div>
      <div className="mb-2 flex gap-4 px-1 text-[13px] text-muted">
        <span className="mr-auto truncate">
          <span className="font-medium text-ink">{requester.name}</span>
          {at && (
            <>
              {" · "}
              <Time at={at} />
            </>
          )}
        </span>
        {requester.id === me.id && !unlisted && (
          <Link to="/c/$id" params={{ id: conversationId }} className="link shrink-0">
            Open conversation
          </Link>
        )}
        {me.role === "admin" && (
          <Link to="/audit" search={{ callId }} className="link shrink-0">
            Trail
          </Link>
        )}
      </div>
      {children}
    </div>
  );
}
