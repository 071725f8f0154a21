import { type RefObject, useCallback, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";

const NEAR_END_PX = 24;

function isNearEnd({ scrollTop, scrollHeight, clientHeight }: Element): boolean {
  return scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
}

type FollowEnd<T> = {
  ref: RefObject<T | null>;
  away: boolean;
  goToEnd: () => void;
  /** Scrolls to an element, and stays there. */
  show: (element: Element) => void;
  /** Makes a change that adds to the top, without moving what is in view. */
  keepPlace: (change: () => void) => void;
};

/** Keeps a scroller at its end while its one child grows, unless the reader has scrolled up. */
export function useFollowEnd<T extends HTMLElement>(): FollowEnd<T> {
  const ref = useRef<T>(null);
  const following = useRef(true);
  const [away, setAway] = useState(false);

  const goToEnd = useCallback(() => {
    following.current = true;
    setAway(false);
    ref.current?.scrollTo({ top: ref.current.scrollHeight });
  }, []);

  useLayoutEffect(() => {
    const scroller = ref.current;
    if (!scroller?.firstElementChild) return;
    let lastTop = 0;

    // Growth moves the end away too, so only a move upwards counts as the reader's wish.
    const notePosition = (): void => {
      const { scrollTop } = scroller;
      if (isNearEnd(scroller)) following.current = true;
      else if (scrollTop < lastTop) following.current = false;
      lastTop = scrollTop;
      setAway(!following.current);
    };

    const observer = new ResizeObserver(() => {
      if (following.current) goToEnd();
      lastTop = scroller.scrollTop;
    });
    observer.observe(scroller);
    observer.observe(scroller.firstElementChild);
    scroller.addEventListener("scroll", notePosition);
    return () => {
      observer.disconnect();
      scroller.removeEventListener("scroll", notePosition);
    };
  }, [goToEnd]);

  function keepPlace(change: () => void): void {
    const scroller = ref.current;
    if (!scroller) return;
    const fromEnd = scroller.scrollHeight - scroller.scrollTop;
    flushSync(change);
    scroller.scrollTop = scroller.scrollHeight - fromEnd;
  }

  function show(element: Element): void {
    const scroller = ref.current;
    if (!scroller) return;
    element.scrollIntoView({ block: "start" });
    following.current = isNearEnd(scroller);
    setAway(!following.current);
  }

  return { ref, away, goToEnd, keepPlace, show };
}
