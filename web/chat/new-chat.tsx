import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useEffect } from "react";
import { useDraft } from "../app/drafts.ts";
import { useMe } from "../app/queries.ts";
import { Avatar } from "../ui/avatar.tsx";
import { useTitle } from "../ui/page.tsx";
import { Composer } from "./composer.tsx";
import { FirstStepsList } from "./first-steps.tsx";

export function NewChat(): ReactNode {
  const navigate = useNavigate();
  const { role } = useMe();
  const isWriting = useDraft("new")[0] !== undefined;
  useTitle("New conversation");
  useEffect(() => {
    // A failure shows again when the conversation opens, and is dealt with there.
    if (isWriting) Promise.all([import("./chat.tsx"), import("./turns.tsx")]).catch(() => {});
  }, [isWriting]);
  return (
    <div className="relative flex-1 overflow-y-auto [scrollbar-gutter:stable]">
      <div className="column pt-[max(1.5rem,calc(40dvh-14rem))] pb-8">
        <Avatar className="mx-auto mb-4 size-14 sm:size-16" />
        <h1 className="text-center font-brand font-medium text-3xl sm:text-4xl">
          What needs doing?
        </h1>
        <p className="mt-3 mb-8 text-balance text-center text-[15px] text-muted">
          Rove can look things up and run commands. It asks before it acts.
        </p>
        <Composer onSent={(id) => navigate({ to: "/c/$id", params: { id } })} />
        {role === "admin" && <FirstStepsList />}
      </div>
    </div>
  );
}
