import { useMutation } from "@tanstack/react-query";
import { Refusal } from "../../core/errors.ts";
import { api, isRefusal, patience, queryClient } from "../app/api.ts";
import { type Draft, type DraftFile, revise, useDraft, useDrafts } from "../app/drafts.ts";
import { modelsQuery } from "../app/queries.ts";
import { refreshConversations } from "./conversations.ts";
import { contents } from "./use-files.ts";

type Message = {
  text: string;
  edit: (text: string) => void;
  send: () => void;
  sending: boolean;
  error: Error | null;
};

/** The message being written. Its draft is dropped only once the server has accepted it. */
export function useMessage(
  conversationId: string | undefined,
  model: string | undefined,
  onSent: (conversationId: string) => void,
): Message {
  const subject = conversationId ?? "new";
  const drafts = useDrafts();
  const [draft, setDraft] = useDraft(subject);

  /** Records progress for a resend, which stays the same request. */
  function note(change: (latest: Draft) => Partial<Draft>): void {
    const latest = drafts.read(subject);
    setDraft(latest && { ...latest, ...change(latest) });
  }

  async function startConversation({ created }: Draft): Promise<string> {
    const signal = patience();
    const { id } = created ?? (await api.call("createConversation", { body: { model }, signal }));
    if (created && model && model !== created.model)
      await api.call("switchModel", { params: { id }, body: { model }, signal });
    note(() => ({ created: { id, model } }));
    return id;
  }

  async function upload(to: string, { key, name }: DraftFile): Promise<string> {
    const file = contents.get(key);
    if (!file) throw new Refusal(400, `Attach ${name} again.`);
    // No timeout: 10 MB can take minutes on a slow line.
    const { id } = await api.call("uploadAttachment", {
      params: { id: to },
      query: { name },
      file,
    });
    note(({ files }) => ({
      files: files?.map((each) => (each.key === key ? { ...each, id } : each)),
    }));
    return id;
  }

  async function deliver(sent: Draft): Promise<string> {
    const { text, requestId, files = [] } = sent;
    const id = conversationId ?? (await startConversation(sent));
    const attachments: string[] = [];
    for (const file of files) attachments.push(file.id ?? (await upload(id, file)));
    try {
      const body = { text, attachments, requestId };
      await api.call("sendMessage", { params: { id }, body, signal: patience() });
    } catch (error) {
      // An upload may have expired, or gone with a message whose answer was lost.
      if (isRefusal(error, 400))
        note((latest) => ({ files: latest.files?.map((file) => ({ ...file, id: undefined })) }));
      throw error;
    }

    // Whatever was typed or attached in the meantime begins the next message.
    const { text: typed = "", files: attached = [] } = drafts.read(subject) ?? {};
    const rest = revise(undefined, {
      text: typed.startsWith(text) ? typed.slice(text.length) : typed,
      files: attached.filter(({ key }) => !files.some((file) => file.key === key)),
    });
    setDraft(undefined);
    if (rest) drafts.write(id, rest);
    for (const { key } of files) contents.delete(key);
    void refreshConversations();
    return id;
  }

  const delivery = useMutation({
    mutationFn: deliver,
    // The profile may have been removed or changed since the list was read.
    onError: (error) => {
      if (isRefusal(error, 400)) void queryClient.invalidateQueries(modelsQuery);
    },
  });
  return {
    text: draft?.text ?? "",
    edit: (text) => setDraft(revise(draft, { text })),
    send: () => {
      if (draft && !delivery.isPending) delivery.mutate(draft, { onSuccess: (id) => onSent(id) });
    },
    sending: delivery.isPending,
    error: draft ? delivery.error : null,
  };
}
