import type { ReactNode } from "react";

type Props = { title: string; text: string; children: ReactNode };

/** One part of a long form, with what it is for at its side. */
export function Step({ title, text, children }: Props): ReactNode {
  return (
    <div className="grid grid-cols-1 gap-x-10 gap-y-4 p-5 lg:grid-cols-[14rem_minmax(0,1fr)]">
      <div>
        <h3 className="font-semibold">{title}</h3>
        <p className="mt-0.5 text-[13px] text-muted">{text}</p>
      </div>
      <div className="space-y-4">{children}</div>
    </div>
  );
}
