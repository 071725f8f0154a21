import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { createClient } from "../../core/api/client.ts";
import { Refusal } from "../../core/errors.ts";
import { signInPath } from "./paths.ts";

export const api = createClient(location.origin);

export function isRefusal(error: unknown, status: number): boolean {
  return error instanceof Refusal && error.status === status;
}

/** The server's own sentence, or ours when it gave no answer. */
export function explain(error: unknown): string {
  return error instanceof Refusal ? error.message : "Rove could not be reached.";
}

/** For a request that is safe to repeat: gives up, so that the person can try again. */
export function patience(): AbortSignal {
  return AbortSignal.timeout(20_000);
}

/** Sends a person whose sign-in has ended to get a new one. Drafts stay in storage. */
export function leaveIfSignedOut(error: unknown): void {
  if (isRefusal(error, 401)) location.replace(signInPath(location.pathname + location.search));
}

declare module "@tanstack/react-query" {
  interface Register {
    /** `open` marks a request that needs no sign-in, where 401 means a wrong password or key. */
    mutationMeta: { open?: boolean };
  }
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: leaveIfSignedOut }),
  mutationCache: new MutationCache({
    onError: (error, _input, _result, { meta }) => {
      if (!meta?.open) leaveIfSignedOut(error);
    },
  }),
  // Rove may be on this machine, so "offline" proves nothing; and a decision that the browser held
  // back must never go out later by itself.
  defaultOptions: {
    queries: { networkMode: "always", retry: false },
    mutations: { networkMode: "always" },
  },
});
