import { type ReactNode, type RefObject, useEffect, useEffectEvent } from "react";

const STEPS: Record<string, number> = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };

/** False while the person is typing, or is in a dialog or a menu, or holds a modifier. */
function isShortcut({ target, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): boolean {
  const elsewhere = "input, textarea, select, [role$=dialog], [role=menu], [aria-haspopup=menu]";
  const modified = ctrlKey || metaKey || altKey || shiftKey;
  return !modified && !(target instanceof Element && target.closest(elsewhere));
}

/** Whether part of the card lies out of sight in that direction. */
function continues(card: HTMLElement, step: number): boolean {
  const { top, bottom } = card.getBoundingClientRect();
  const scroller = card.closest(".overflow-y-auto")?.getBoundingClientRect();
  return step > 0 ? bottom > innerHeight : top < (scroller?.top ?? 0);
}

/** Moves the focus among the cards inside `[data-keys]`. */
export function useListKeys(): void {
  useEffect(() => {
    function move(event: KeyboardEvent): void {
      const step = STEPS[event.key];
      if (!step || !isShortcut(event)) return;
      const cards = [...document.querySelectorAll<HTMLElement>("[data-keys] article")];
      const current = cards.find((card) => card.parentElement?.contains(document.activeElement));
      // The arrows first scroll through a long card, so that all of it can be read.
      if (current && event.key.startsWith("Arrow") && continues(current, step)) return;
      const next = current ? cards[cards.indexOf(current) + step] : cards[0];
      if (!next) return;
      event.preventDefault();
      next.focus({ preventScroll: true });
      next.scrollIntoView({ block: "nearest" });
    }
    document.addEventListener("keydown", move);
    return () => document.removeEventListener("keydown", move);
  }, []);
}

/**
 * Hears keys while the focus is in `card`, if that is inside `[data-keys]`. `onKey` says whether it
 * used the key. It gets "" for a key that is no shortcut, and when the focus moves.
 */
export function useCardKeys(
  card: RefObject<HTMLElement | null>,
  onKey: (key: string) => boolean,
): void {
  const hear = useEffectEvent(onKey);
  useEffect(() => {
    const element = card.current;
    if (!element?.closest("[data-keys]")) return;
    const listening = new AbortController();
    const { signal } = listening;
    const press = (event: KeyboardEvent): void => {
      if (hear(isShortcut(event) && !event.repeat ? event.key : "")) event.preventDefault();
    };
    element.addEventListener("keydown", press, { signal });
    element.addEventListener("focusout", () => hear(""), { signal });
    return () => listening.abort();
  }, [card]);
}

/** Keeps the keyboard's place when the control that had the focus is about to go, or has gone. */
export function keepFocus(card: HTMLElement | null): void {
  const { activeElement, body } = document;
  if (activeElement === body || card?.contains(activeElement)) card?.focus({ preventScroll: true });
}

export function Key({ children }: { children: string }): ReactNode {
  return (
    <kbd className="inline-block min-w-5 rounded border border-edge bg-card px-1 text-center font-medium font-sans text-ink text-xs/4.5">
      {children}
    </kbd>
  );
}

export function KeyHints(): ReactNode {
  return (
    <p className="sticky bottom-0 -mx-2 mt-6 flex flex-wrap gap-x-5 gap-y-1 border-t bg-canvas px-3 py-2.5 text-muted text-xs pointer-coarse:hidden">
      <span>
        <Key>j</Key> <Key>k</Key> move
      </span>
      <span>
        <Key>a</Key> then <Key>Enter</Key> approve
      </span>
      <span>
        <Key>l</Key> later
      </span>
      <span>
        <Key>d</Key> deny
      </span>
      <span>
        <Key>e</Key> edit
      </span>
    </p>
  );
}
