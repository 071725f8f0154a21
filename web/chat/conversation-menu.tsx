import { Menu } from "@base-ui/react/menu";
import {
  Archive,
  ArchiveRestore,
  Download,
  Ellipsis,
  FlaskConical,
  Pencil,
  Trash2,
} from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Conversation } from "../../core/conversations.ts";
import { api, explain } from "../app/api.ts";
import { buttonStyle } from "../ui/button.tsx";
import { Modal } from "../ui/dialog.tsx";
import { onDemand } from "../ui/on-demand.tsx";
import { useToggleArchived } from "./conversations.ts";

const RenameDialog = onDemand(
  async () => (await import("./conversation-dialogs.tsx")).RenameDialog,
);
const DeleteDialog = onDemand(
  async () => (await import("./conversation-dialogs.tsx")).DeleteDialog,
);
const SaveCaseDialog = onDemand(
  async () => (await import("../cases/save-case.tsx")).SaveCaseDialog,
);

const ITEM =
  "row cursor-pointer outline-none data-disabled:cursor-default data-disabled:opacity-50";

type Props = { conversation: Conversation; label: string; className?: string };

/** All that can be done to a conversation, in its header and in its row of the list. */
export function ConversationMenu({ conversation, label, className = "" }: Props): ReactNode {
  const { id, archived, held, lastSeq, erasedSeq } = conversation;
  const [dialog, setDialog] = useState<"rename" | "case" | "delete">();
  const toggle = useToggleArchived();
  const close = (): void => setDialog(undefined);
  const isEmpty = lastSeq === erasedSeq;
  return (
    <>
      <Menu.Root>
        <Menu.Trigger aria-label={label} className={`${buttonStyle("quiet", "icon")} ${className}`}>
          <Ellipsis />
        </Menu.Trigger>
        <Menu.Portal>
          <Menu.Positioner align="end" sideOffset={4}>
            <Menu.Popup className="w-56 rounded-xl border bg-card p-1.5 shadow-float outline-none [&_svg]:text-muted">
              <Menu.Item className={ITEM} disabled={isEmpty} onClick={() => setDialog("rename")}>
                <Pencil />
                Rename…
              </Menu.Item>
              <Menu.LinkItem
                className={ITEM}
                href={api.url("exportConversation", { params: { id } })}
                download
                closeOnClick
              >
                <Download />
                Export as Markdown
              </Menu.LinkItem>
              <Menu.Item className={ITEM} disabled={isEmpty} onClick={() => setDialog("case")}>
                <FlaskConical />
                Save as test case…
              </Menu.Item>
              <Menu.Separator className="my-1.5 border-t" />
              <Menu.Item className={ITEM} onClick={() => toggle.mutate(conversation)}>
                {archived ? <ArchiveRestore /> : <Archive />}
                {archived ? "Restore" : "Archive"}
              </Menu.Item>
              {!held && (
                <Menu.Item className={`${ITEM} text-bad`} onClick={() => setDialog("delete")}>
                  <Trash2 className="text-bad!" />
                  Delete…
                </Menu.Item>
              )}
            </Menu.Popup>
          </Menu.Positioner>
        </Menu.Portal>
      </Menu.Root>
      {dialog === "rename" && <RenameDialog conversation={conversation} onClose={close} />}
      {dialog === "case" && <SaveCaseDialog conversationId={id} onClose={close} />}
      {dialog === "delete" && <DeleteDialog conversation={conversation} onClose={close} />}
      {toggle.error && (
        <Modal title={`It was not ${archived ? "restored" : "archived"}`} onClose={toggle.reset}>
          {explain(toggle.error)}
        </Modal>
      )}
    </>
  );
}
