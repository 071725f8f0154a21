import { useEffect } from "react";

const tab = { title: "", pending: 0 };

function show(change: Partial<typeof tab>): void {
  const { title, pending } = Object.assign(tab, change);
  document.title = `${pending > 0 ? `(${pending}) ` : ""}${title && `${title} · `}rove`;
}

export function useTitle(title: string): void {
  useEffect(() => show({ title }), [title]);
}

/** Puts the count before every screen's title, and has the tab's icon look unsure meanwhile. */
export function usePendingInTab(pending: number): void {
  const isPending = pending > 0;
  useEffect(() => {
    show({ pending });
    return () => show({ pending: 0 });
  }, [pending]);
  useEffect(() => {
    if (!isPending) return;
    const icon = document.querySelector("link[rel=icon]");
    icon?.setAttribute("href", "/favicon-unsure.svg");
    return () => icon?.setAttribute("href", "/favicon.svg");
  }, [isPending]);
}
