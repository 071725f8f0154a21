import { useQuery } from "@tanstack/react-query";
import { Snowflake } from "lucide-react";
import { type ReactNode, useState } from "react";
import { printable } from "../../core/text.ts";
import { useMe } from "../app/queries.ts";
import { Button } from "../ui/button.tsx";
import { Time } from "../ui/time.tsx";
import { LiftDialog } from "./freeze-dialogs.tsx";
import { freezeQuery } from "./live.ts";

export function FreezeBanner(): ReactNode {
  const { role } = useMe();
  const { data } = useQuery(freezeQuery);
  const [lifting, setLifting] = useState(false);
  return (
    <div role="status">
      {data?.frozen && (
        <div className="flex items-center gap-3 border-b bg-bad-soft px-4 py-2 text-bad md:px-6">
          <Snowflake />
          <p className="wrap-anywhere min-w-0 flex-1 overflow-hidden">
            <strong className="font-semibold">All tools are frozen.</strong>{" "}
            <span className="max-sm:sr-only">
              Chat goes on, but nothing runs until an admin lifts the freeze.
            </span>
            <span className="block text-[13px]">
              {data.by} · {data.at && <Time at={data.at} />}
              {data.reason && (
                <>
                  {" · "}
                  <q>{printable(data.reason)}</q>
                </>
              )}
            </span>
          </p>
          {role === "admin" && (
            <Button size="small" onClick={() => setLifting(true)}>
              Lift…
            </Button>
          )}
        </div>
      )}
      {lifting && <LiftDialog onClose={() => setLifting(false)} />}
    </div>
  );
}
