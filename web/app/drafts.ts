import { useSyncExternalStore } from "react";
import type { Attachment } from "../../core/attachments.ts";
import { useMe } from "./queries.ts";

const PREFIX = "rove.draft.";

/** It has an `id` once it is uploaded. */
export type DraftFile = Omit<Attachment, "id"> & { key: string; id?: string | undefined };

export type Draft = {
  text: string;
  files?: DraftFile[] | undefined;
  /** Lasts until the text or files change, so sending the same draft again starts no second turn. */
  requestId: string;
  /** The conversation that a failed first send had already created. */
  created?: { id: string; model: string | undefined } | undefined;
};

export function newDraft(text: string): Draft {
  return { text, requestId: crypto.randomUUID() };
}

/** A changed draft is a new request, and an empty one is no draft. */
export function revise(
  draft: Draft | undefined,
  change: Partial<Pick<Draft, "text" | "files">>,
): Draft | undefined {
  const next = { ...draft, ...newDraft(draft?.text ?? ""), ...change };
  return next.text || next.files?.length ? next : undefined;
}

const loaded = new Map<string, Draft | undefined>();
const listeners = new Set<() => void>();

// Another tab may edit or send the same draft.
window.addEventListener("storage", ({ key }) => {
  if (key && loaded.delete(key)) for (const listener of listeners) listener();
});

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Unsent text by subject. It outlasts a reload and an ended sign-in. */
type Drafts = {
  read(subject: string): Draft | undefined;
  write(subject: string, draft: Draft | undefined): void;
};

/** The drafts of the person who is signed in, as people can take turns at one browser. */
export function useDrafts(): Drafts {
  const prefix = `${PREFIX}${useMe().id}.`;
  return {
    read(subject) {
      const key = prefix + subject;
      if (!loaded.has(key)) {
        const stored = localStorage.getItem(key);
        loaded.set(key, stored ? (JSON.parse(stored) as Draft) : undefined);
      }
      return loaded.get(key);
    },
    write(subject, draft) {
      const key = prefix + subject;
      loaded.set(key, draft);
      for (const listener of listeners) listener();
      localStorage.removeItem(key);
      try {
        if (draft) localStorage.setItem(key, JSON.stringify(draft));
      } catch {
        // Storage is full. Typing and sending must still work, so this draft lives on the page only.
      }
    },
  };
}

export function useDraft(subject: string): [Draft | undefined, (draft: Draft | undefined) => void] {
  const { read, write } = useDrafts();
  return [useSyncExternalStore(subscribe, () => read(subject)), (draft) => write(subject, draft)];
}

export function clearDrafts(): void {
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith(PREFIX)) localStorage.removeItem(key);
  }
}
