import { useMutation } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";
import { attachmentRoutes } from "../../core/api/conversations.ts";
import { MAX_ATTACHMENTS, MAX_TEXT_BYTES, readAttachment } from "../../core/attachments.ts";
import { Refusal } from "../../core/errors.ts";
import { abilitiesOf, type ModelProfile } from "../../core/models.ts";
import { printable } from "../../core/text.ts";
import { type DraftFile, revise, useDraft, useDrafts } from "../app/drafts.ts";

/** The bytes of drafts' files, by key. They are too large for storage, so a reload loses them. */
export const contents = new Map<string, Blob>();

type Files = {
  list: DraftFile[];
  add: (files: File[]) => void;
  remove: (file: DraftFile) => void;
  reading: boolean;
  /** Why some of the files last offered were left out. */
  refusals: string[];
  dismiss: () => void;
  /** Why some in the list cannot be sent. */
  obstacles: string[];
};

function whyNot(file: DraftFile, profile: ModelProfile | undefined): string | undefined {
  if (file.kind !== "image" || !profile || abilitiesOf(profile).images) return undefined;
  return `${file.name} is an image, and the model “${profile.name}” is not known to take images.`;
}

/** The files of the message being written, each checked as the server will check it. */
export function useFiles(subject: string, profile: ModelProfile | undefined): Files {
  const drafts = useDrafts();
  const [draft, setDraft] = useDraft(subject);
  const list = draft?.files ?? [];

  async function take(offered: File): Promise<void> {
    const { name } = offered;
    if (!attachmentRoutes.uploadAttachment.query.safeParse({ name }).success)
      throw new Refusal(400, `${name} has a name that cannot be used. Rename it.`);
    // One byte over the limit is enough to refuse it. The copy also holds a growing log still.
    const bytes = new Uint8Array(await offered.slice(0, MAX_TEXT_BYTES + 1).arrayBuffer());
    const { kind } = readAttachment(name, bytes);
    const file = { key: crypto.randomUUID(), name, kind, bytes: bytes.length };
    const reason = whyNot(file, profile);
    if (reason) throw new Refusal(400, reason);
    const latest = drafts.read(subject);
    const others = (latest?.files ?? []).filter((each) => !(isLost(each) && each.name === name));
    if (others.length >= MAX_ATTACHMENTS)
      throw new Refusal(400, `${name} was left out, as a message takes ${MAX_ATTACHMENTS} files.`);
    contents.set(file.key, new Blob([bytes]));
    setDraft(revise(latest, { files: [...others, file] }));
  }

  const adding = useMutation({
    scope: { id: "files" },
    async mutationFn(offered: File[]) {
      const refusals: string[] = [];
      for (const file of offered) {
        await take(file).catch((error: unknown) => {
          const reason =
            error instanceof Refusal ? error.message : `${file.name} could not be read.`;
          refusals.push(printable(reason));
        });
      }
      return refusals;
    },
  });

  return {
    list,
    add: adding.mutate,
    remove({ key }) {
      contents.delete(key);
      setDraft(revise(draft, { files: list.filter((file) => file.key !== key) }));
    },
    reading: adding.isPending,
    refusals: adding.data ?? [],
    dismiss: adding.reset,
    obstacles: list.flatMap((file) =>
      isLost(file)
        ? `This page no longer holds ${file.name}. Attach it again, or remove it.`
        : (whyNot(file, profile) ?? []),
    ),
  };
}

function isLost({ id, key }: DraftFile): boolean {
  return id === undefined && !contents.has(key);
}

/** Takes files dropped anywhere, since a near miss would open one in place of the page. Tells whether some are over it. */
export function useDrop(onDrop: (files: File[]) => void): boolean {
  const [over, setOver] = useState(false);
  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setOver(event.type === "dragover" || event.relatedTarget !== null);
    if (event.type === "drop") onDrop([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const done = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const)
      window.addEventListener(type, (event) => onDrag(event), { signal: done.signal });
    return () => done.abort();
  }, []);
  return over;
}
