import { useNavigate } from "@tanstack/react-router";
import { useEffect, useEffectEvent } from "react";

/**
 * Browsers have taken nearly every letter with Ctrl or Alt, and a lone letter would fire when someone
 * starts a message outside the box. So letters follow `g`, and none is one of the inbox's.
 */
export const SHORTCUTS = {
  "Ctrl+/": "Search conversations",
  "g n": "New conversation",
  "g m": "Go to the message box",
  "g i": "Approvals",
  "g s": "Settings",
  "[": "Previous conversation",
  "]": "Next conversation",
  "?": "Keyboard shortcuts",
};

type Shortcut = keyof typeof SHORTCUTS;

export type ShellDialog = "search" | "shortcuts";

const SEQUENCE_MS = 1500;
const OFF = "rove.shortcuts-off";

/** Speech input presses such keys by accident, so those without Ctrl can be switched off. */
export const plainKeys = {
  areOn: (): boolean => localStorage.getItem(OFF) === null,
  set: (on: boolean): void => (on ? localStorage.removeItem(OFF) : localStorage.setItem(OFF, "1")),
};

export function focusMessage(): void {
  document.querySelector<HTMLElement>("[data-message-box]")?.focus();
}

let browsedTo: string | undefined;

function openNeighbour(step: number): void {
  const links = [...document.querySelectorAll<HTMLAnchorElement>("[data-conversations] a")];
  const link = links[links.findIndex((each) => each.ariaCurrent) + step];
  link?.click();
  browsedTo = link?.pathname ?? browsedTo;
}

/** Says once whether `[` or `]` led to this page. The message box must then not take the next such key. */
export function takeBrowsed(): boolean {
  const path = browsedTo;
  browsedTo = undefined;
  return path === location.pathname;
}

function pressed(event: KeyboardEvent): string | undefined {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  const within = (selector: string): boolean =>
    target instanceof Element && target.closest(selector) !== null;
  if (metaKey || event.repeat || within("[role$=dialog], [role=menu]")) return undefined;
  // Many layouts type [ and ] with Alt, or with AltGr, which is reported as Ctrl and Alt.
  if (ctrlKey && !altKey) return `Ctrl+${key}`;
  if (altKey && /^[a-z]$/.test(key)) return undefined;
  return plainKeys.areOn() && !within("input, textarea, select") ? key : undefined;
}

export function useShortcuts(open: (dialog: ShellDialog) => void): void {
  const navigate = useNavigate();
  const run = useEffectEvent((shortcut: Shortcut) => {
    const actions: Record<Shortcut, () => unknown> = {
      "Ctrl+/": () => open("search"),
      "g n": () => navigate({ to: "/" }).then(focusMessage),
      "g m": focusMessage,
      "g i": () => navigate({ to: "/approvals" }),
      "g s": () => navigate({ to: "/settings" }),
      "[": () => openNeighbour(-1),
      "]": () => openNeighbour(1),
      "?": () => open("shortcuts"),
    };
    actions[shortcut]();
  });
  useEffect(() => {
    let leaderAt = Number.NEGATIVE_INFINITY;
    function press(event: KeyboardEvent): void {
      const key = pressed(event);
      const keys = event.timeStamp - leaderAt < SEQUENCE_MS ? [`g ${key}`, key] : [key];
      leaderAt = key === "g" ? event.timeStamp : Number.NEGATIVE_INFINITY;
      const shortcut = keys.find((each): each is Shortcut => Object.hasOwn(SHORTCUTS, each ?? ""));
      if (!shortcut) return;
      event.preventDefault();
      run(shortcut);
    }
    document.addEventListener("keydown", press);
    return () => document.removeEventListener("keydown", press);
  }, []);
}
