import { useMutation } from "@tanstack/react-query";
import { api, patience } from "../app/api.ts";
import { type Draft, newDraft, useDraft, useDrafts } from "../app/drafts.ts";
import { refreshConversations } from "./conversations.ts";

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
  onSent: (conversationId: string) => void,
): Message {
  const subject = conversationId ?? "new";
  const drafts = useDrafts();
  const [draft, setDraft] = useDraft(subject);

  async function createConversation(): Promise<string> {
    const { id } = await api.call("createConversation", { body: {}, signal: patience() });
    const latest = drafts.read(subject);
    setDraft(latest && { ...latest, conversationId: id });
    return id;
  }

  async function deliver({ text, requestId, conversationId: created }: Draft): Promise<string> {
    const id = conversationId ?? created ?? (await createConversation());
    const body = { text, requestId };
    await api.call("sendMessage", { params: { id }, body, signal: patience() });

    // Whatever was typed in the meantime begins the next message.
    const typed = drafts.read(subject)?.text ?? "";
    const rest = typed.startsWith(text) ? typed.slice(text.length) : typed;
    setDraft(undefined);
    if (rest) drafts.write(id, newDraft(rest));
    void refreshConversations();
    return id;
  }

  const delivery = useMutation({ mutationFn: deliver });
  return {
    text: draft?.text ?? "",
    edit: (text) => setDraft(text ? { ...draft, ...newDraft(text) } : undefined),
    send: () => {
      if (draft && !delivery.isPending) delivery.mutate(draft, { onSuccess: (id) => onSent(id) });
    },
    sending: delivery.isPending,
    error: draft ? delivery.error : null,
  };
}
