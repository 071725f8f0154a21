import { Check } from "lucide-react";
import type { ReactNode } from "react";

/** Goes beside a form's button. It is always there, so that a screen reader hears it change. */
export function Saved({ when }: { when: boolean }): ReactNode {
  return (
    <span role="status" className="flex items-center gap-1 text-good">
      {when && (
        <>
          <Check />
          Saved
        </>
      )}
    </span>
  );
}
