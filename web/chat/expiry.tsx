import type { ReactNode } from "react";
import type { Conversation } from "../../core/conversations.ts";
import { Notice } from "../ui/notice.tsx";
import { Time } from "../ui/time.tsx";

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

type Props = { conversation: Conversation };

export function Expiry({ conversation: { held, expiresAt } }: Props): ReactNode {
  if (held) return <span title="It cannot expire or be deleted.">Under a legal hold</span>;
  if (!expiresAt) return null;
  const date = new Date(expiresAt);
  return (
    <time dateTime={expiresAt} title="Its content is erased then, unless it is used again.">
      {date < new Date() ? "Expires at the next sweep" : `Expires ${DAY.format(date)}`}
    </time>
  );
}

export function ErasedNotice({ at, isEmpty }: { at: string; isEmpty: boolean }): ReactNode {
  return (
    <div className="mb-6">
      <Notice tone="neutral">
        {isEmpty
          ? "This conversation expired, and its content was"
          : "Earlier messages expired, and were"}{" "}
        erased at <Time at={at} />.{isEmpty && " A new message starts it afresh."}
      </Notice>
    </div>
  );
}
