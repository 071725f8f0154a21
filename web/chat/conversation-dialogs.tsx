import { useMutation } from "@tanstack/react-query";
import { useNavigate, useParams } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { conversationRoutes } from "../../core/api/conversations.ts";
import { type Conversation, titleOf } from "../../core/conversations.ts";
import { api, patience, queryClient } from "../app/api.ts";
import { useDrafts } from "../app/drafts.ts";
import { Button } from "../ui/button.tsx";
import { ConfirmDialog, Modal } from "../ui/dialog.tsx";
import { Field, Form, Refused } from "../ui/form.tsx";
import { refreshConversations } from "./conversations.ts";

type Props = { conversation: Conversation; onClose: () => void };

export function RenameDialog({ conversation: { id, title }, onClose }: Props): ReactNode {
  const rename = useMutation({
    async mutationFn(body: { title: string }) {
      await api.call("renameConversation", { params: { id }, body, signal: patience() });
      await refreshConversations();
    },
    onSuccess: onClose,
  });
  return (
    <Modal title="Rename this conversation" onClose={onClose}>
      <Form
        schema={conversationRoutes.renameConversation.body}
        onSubmit={(body) => rename.mutate(body)}
        error={rename.error}
      >
        <Field
          name="title"
          label="Title"
          defaultValue={title}
          autoComplete="off"
          onFocus={({ target }) => target.select()}
        />
        <Refused />
        <div className="flex justify-end gap-2">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" look="primary" busy={rename.isPending}>
            Rename
          </Button>
        </div>
      </Form>
    </Modal>
  );
}

export function DeleteDialog({ conversation, onClose }: Props): ReactNode {
  const { id } = conversation;
  const navigate = useNavigate();
  const isOpen = useParams({ strict: false }).id === id;
  const drafts = useDrafts();

  async function remove(): Promise<void> {
    await api.call("deleteConversation", { params: { id } });
    drafts.write(id, undefined);
    if (isOpen) await navigate({ to: "/" });
    queryClient.removeQueries({ queryKey: ["conversations", id] });
    await refreshConversations();
  }

  return (
    <ConfirmDialog
      verb="Delete"
      subject={`“${titleOf(conversation)}”`}
      onConfirm={remove}
      onClose={onClose}
    >
      Anything that is running stops, and its messages, results and files are deleted for good. The
      audit log keeps who ran which tool, without the arguments.
    </ConfirmDialog>
  );
}
