import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

const TONES = {
  neutral: { colours: "bg-hover text-muted", Icon: Info },
  accent: { colours: "bg-accent-soft text-accent", Icon: Info },
  good: { colours: "bg-good-soft text-good", Icon: CircleCheck },
  warn: { colours: "bg-warn-soft text-warn", Icon: TriangleAlert },
  bad: { colours: "bg-bad-soft text-bad", Icon: CircleAlert },
};

export type Tone = keyof typeof TONES;

type Props = { tone: Tone; children: ReactNode };

export function Notice({ tone, action, children }: Props & { action?: ReactNode }): ReactNode {
  const { colours, Icon } = TONES[tone];
  return (
    <div
      role={tone === "bad" ? "alert" : "status"}
      className={`flex flex-wrap items-center gap-x-4 gap-y-2 rounded-lg px-3 py-2.5 ${colours}`}
    >
      <div className="flex min-w-0 flex-1 basis-52 gap-2.5">
        <Icon className="mt-0.5" />
        <div className="wrap-anywhere">{children}</div>
      </div>
      {action}
    </div>
  );
}

export function Badge({ tone, children }: Props): ReactNode {
  return (
    <span
      className={`inline-flex shrink-0 items-center justify-center gap-1 rounded-full px-2 font-medium text-xs/6 ${TONES[tone].colours}`}
    >
      {children}
    </span>
  );
}
