import { useLocation } from "@tanstack/react-router";
import { useEffect, useRef } from "react";
import type { Turn } from "./transcript.ts";
import type { Earlier } from "./use-transcript.ts";

/** More would make the page slow. The reader can still go back by hand. */
const MAX_TURNS = 400;

/** Brings the turn that the address names into view, reading earlier turns until it is there. */
export function useSoughtTurn(
  turns: Turn[],
  earlier: Earlier,
  hasEarlier: boolean,
  show: (element: Element) => void,
): void {
  const { hash, state } = useLocation();
  const visit = `${state.key} ${hash}`;
  const shown = useRef("");
  useEffect(() => {
    if (!hash || shown.current === visit || earlier.isPending) return;
    const element = turns.some(({ id }) => id === hash) && document.getElementById(hash);
    if (!element && hasEarlier && !earlier.error && turns.length < MAX_TURNS)
      return earlier.mutate();
    shown.current = visit;
    if (element) show(element);
  });
}
