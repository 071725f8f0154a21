import type { ReactNode } from "react";
import { type ContextUse, describeContext } from "../../core/usage.ts";

/** Draws a share only where the provider's count and the window are both known. */
export function ContextMeter({ context }: { context: ContextUse | null }): ReactNode {
  const text = describeContext(context);
  const share = context?.windowTokens
    ? (100 * context.usedTokens) / context.windowTokens
    : undefined;
  return (
    <p
      title={text}
      className="flex min-w-0 items-center gap-1.5 text-muted text-xs max-sm:order-last max-sm:basis-full max-sm:px-2.5 max-sm:pb-0.5 sm:flex-1 sm:basis-40 sm:pl-1"
    >
      {share !== undefined && (
        <svg
          aria-hidden="true"
          viewBox="0 0 16 16"
          className="size-3.5 shrink-0 -rotate-90 fill-none stroke-3"
        >
          <circle cx="8" cy="8" r="6" className="stroke-edge" />
          <circle
            cx="8"
            cy="8"
            r="6"
            pathLength={100}
            strokeDasharray={`${share} 100`}
            className={share < 75 ? "stroke-brand" : "stroke-warn"}
          />
        </svg>
      )}
      <span className="truncate">{text}</span>
    </p>
  );
}
