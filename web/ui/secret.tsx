import type { ReactNode } from "react";
import { Button, CopyButton } from "./button.tsx";

/** A value to copy, usually one that the server hands out only once. */
export function Secret({ label, value }: { label: string; value: string }): ReactNode {
  return (
    <figure aria-label={label} className="flex items-center gap-3 rounded-lg border bg-well p-3">
      <code className="min-w-0 flex-1 select-all break-all text-[13px]">{value}</code>
      <CopyButton text={value} look="plain" />
    </figure>
  );
}

type Props = { label: string; value: string; onDone: () => void; children: ReactNode };

/** What a dialog shows once it has made a secret. Its children say what to do with it. */
export function ShownOnce({ label, value, onDone, children }: Props): ReactNode {
  return (
    <div className="space-y-4">
      <p className="text-muted">{children}</p>
      <Secret label={label} value={value} />
      <Button look="primary" onClick={onDone}>
        Done
      </Button>
    </div>
  );
}
