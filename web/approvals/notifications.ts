import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useEffect, useRef, useSyncExternalStore } from "react";
import { api } from "../app/api.ts";
import { useMe } from "../app/queries.ts";
import { waitsFor } from "./places.ts";

export const CAN_NOTIFY = "Notification" in window;

function subscribe(listener: () => void): () => void {
  window.addEventListener("storage", listener);
  return () => window.removeEventListener("storage", listener);
}

/** Whether this person has turned notifications on in this browser, which must also allow them. */
export function useNotifying(): [isOn: boolean, set: (isOn: boolean) => void] {
  const key = `rove.notify.${useMe().id}`;
  const isOn = useSyncExternalStore(
    subscribe,
    () => CAN_NOTIFY && Notification.permission === "granted" && key in localStorage,
  );
  function set(wanted: boolean): void {
    if (wanted) localStorage.setItem(key, "on");
    else localStorage.removeItem(key);
    // The browser tells only the other tabs.
    window.dispatchEvent(new Event("storage"));
  }
  return [isOn, set];
}

/**
 * Announces each request that comes to wait for this person while they look elsewhere, and takes the
 * notification back once it no longer does. A lock screen may show it, so it says nothing of the request.
 */
export function useNotifications(): void {
  const me = useMe();
  const navigate = useNavigate();
  const [isOn] = useNotifying();
  const { data } = useQuery({
    queryKey: ["approvals", "watched", "notifications"],
    queryFn: () => api.call("listApprovals", { query: { status: "pending", limit: 100 } }),
    enabled: isOn,
  });
  const known = useRef<Map<string, Notification | undefined>>(undefined);

  useEffect(() => {
    const before = known.current;
    const ids = isOn
      ? data?.items.filter((each) => waitsFor(me, each)).map(({ id }) => id)
      : undefined;

    function notify(id: string): Notification {
      // The tag makes one notification of all the tabs'.
      const options = { body: "A request in Rove is waiting for you.", tag: id };
      const notification = new Notification("Approval needed", options);
      notification.onclick = () => {
        window.focus();
        notification.close();
        void navigate({ to: "/approvals", search: { id } });
      };
      return notification;
    }

    const isNews = (id: string): boolean => before?.has(id) === false && !document.hasFocus();
    known.current =
      ids && new Map(ids.map((id) => [id, isNews(id) ? notify(id) : before?.get(id)]));
    for (const [id, notification] of before ?? []) {
      if (!known.current?.has(id)) notification?.close();
    }
  }, [isOn, data, me, navigate]);
}
