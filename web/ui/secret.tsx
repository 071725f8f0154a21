import type { ReactNode } from "react";
import { CopyButton } from "./button.tsx";

/** A key or token that the server hands out only once. */
export function Secret({ label, value }: { label: string; value: string }): ReactNode {
  return (
    <figure aria-label={label} className="flex items-center gap-3 rounded-lg border bg-well p-3">
      <code className="min-w-0 flex-1 select-all break-all text-[13px]">{value}</code>
      <CopyButton text={value} look="plain" />
    </figure>
  );
}
