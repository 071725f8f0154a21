import { useSyncExternalStore } from "react";
import { api, leaveIfSignedOut } from "./api.ts";

const MAX_RETRY_MS = 4000;

const broken = new Set<symbol>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Whether any stream on the page is failing to reconnect. */
export function useConnectionDown(): boolean {
  return useSyncExternalStore(subscribe, () => broken.size > 0);
}

/**
 * Follows server-sent events until the returned function is called. `address` is asked again for
 * each connection, so that it can say where to resume.
 *
 * EventSource's own retry is not used, because it ends for good at a proxy's 502. A hidden tab lets
 * go of its stream, because a browser allows only six HTTP/1 connections to one origin.
 */
export function follow<T>(address: () => string, onEvent: (event: T) => void): () => void {
  const id = Symbol();
  let source: EventSource | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;
  let failures = 0;

  function countFailures(count: number): void {
    failures = count;
    // One drop is routine, and mended before a notice could be read.
    if (failures > 1) broken.add(id);
    else broken.delete(id);
    for (const listener of listeners) listener();
  }

  function disconnect(): void {
    source?.close();
    clearTimeout(retry);
  }

  function connect(): void {
    disconnect();
    if (document.hidden) return;
    source = new EventSource(address());
    source.onopen = () => countFailures(0);
    source.onmessage = ({ data }: MessageEvent<string>) => onEvent(JSON.parse(data) as T);
    source.onerror = () => {
      // EventSource hides the status of a refusal, so ask whether the sign-in has ended.
      if (source?.readyState === EventSource.CLOSED) api.call("getMe").catch(leaveIfSignedOut);
      disconnect();
      retry = setTimeout(connect, Math.min(250 * 2 ** failures, MAX_RETRY_MS));
      countFailures(failures + 1);
    };
  }

  connect();
  document.addEventListener("visibilitychange", connect);
  window.addEventListener("online", connect);
  // A stream may stay open and silent without a network. Rove may be on this machine, so find out.
  window.addEventListener("offline", connect);
  return () => {
    document.removeEventListener("visibilitychange", connect);
    window.removeEventListener("online", connect);
    window.removeEventListener("offline", connect);
    disconnect();
    countFailures(0);
  };
}
