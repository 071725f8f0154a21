import type { ReactNode } from "react";
import { Avatar } from "./avatar.tsx";
import { useTitle } from "./tab.ts";

export { useTitle };

export function Wordmark({ className = "text-[26px]" }: { className?: string }): ReactNode {
  return (
    <span
      className={`flex items-center gap-[0.28em] font-brand font-semibold text-brand leading-none ${className}`}
    >
      <Avatar className="size-[1em] -translate-y-[0.04em]" />
      rove
    </span>
  );
}

type Props = { title: string; description?: ReactNode; children: ReactNode };

/** A scrolling screen beside the sidebar. */
export function Page({
  title,
  description,
  wide,
  children,
}: Props & { wide?: boolean }): ReactNode {
  useTitle(title);
  return (
    <div className="relative flex-1 overflow-y-auto [scrollbar-gutter:stable]">
      <div className={`column py-6 md:py-12 ${wide ? "max-w-5xl!" : ""}`}>
        <h1 className="font-semibold text-2xl tracking-tight">{title}</h1>
        {description && <p className="mt-1.5 text-muted">{description}</p>}
        <div className="mt-6">{children}</div>
      </div>
    </div>
  );
}

/** A screen that is one card, with no sidebar: setup, sign-in and their kin. */
export function CardPage({ title, description, children }: Props): ReactNode {
  useTitle(title);
  return (
    <main className="flex min-h-dvh flex-col items-center justify-center gap-7 bg-panel bg-radial-[90%_55%_at_50%_0%] from-accent-soft to-panel px-4 pt-10 pb-20">
      <Wordmark className="text-5xl" />
      <div className="w-full max-w-104 rounded-2xl border bg-card p-6 shadow-card sm:p-8">
        <h1 className="font-semibold text-xl tracking-tight">{title}</h1>
        {description && <p className="wrap-anywhere mt-1.5 text-muted">{description}</p>}
        <div className="mt-6 space-y-5">{children}</div>
      </div>
    </main>
  );
}

export function Section({
  title,
  description,
  action,
  children,
}: Props & { action?: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="space-y-4">
      <div className="flex flex-wrap items-start justify-between gap-x-4 gap-y-3">
        <div className="flex-1 basis-48">
          <h2 className="font-semibold text-base">{title}</h2>
          <p className="mt-0.5 text-muted">{description}</p>
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}

export function List({ children }: { children: ReactNode }): ReactNode {
  return <ul className="divide-y rounded-xl border bg-card">{children}</ul>;
}

type ItemProps = { title: ReactNode; detail: ReactNode; children: ReactNode };

/** One thing in a `List`. Its children are what can be done to it. */
export function ListItem({ title, detail, children }: ItemProps): ReactNode {
  return (
    <li className="flex flex-wrap items-center gap-x-4 gap-y-2 px-4 py-3">
      <div className="wrap-anywhere min-w-0 flex-1 basis-48">
        <div className="flex flex-wrap items-center gap-2 font-medium">{title}</div>
        <div className="mt-0.5 text-[13px] text-muted">{detail}</div>
      </div>
      <div className="-mx-2.5 flex flex-wrap gap-1 empty:hidden sm:mr-0">{children}</div>
    </li>
  );
}
