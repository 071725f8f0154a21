import { FileText, Image, Paperclip, X } from "lucide-react";
import { type ReactNode, useRef } from "react";
import type { Attachment } from "../../core/attachments.ts";
import { printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import type { DraftFile } from "../app/drafts.ts";
import { Button } from "../ui/button.tsx";
import { fileSize } from "../ui/numbers.ts";

export function AttachButton({ onPick }: { onPick: (files: File[]) => void }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button
        look="quiet"
        size="icon"
        aria-label="Attach files"
        title="Attach files"
        onClick={() => input.current?.click()}
      >
        <Paperclip />
      </Button>
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          onPick([...(target.files ?? [])]);
          // Or picking the same file again would be no change.
          target.value = "";
        }}
      />
    </>
  );
}

type ChipsProps = { files: DraftFile[]; sending: boolean; onRemove: (file: DraftFile) => void };

export function Chips({ files, sending, onRemove }: ChipsProps): ReactNode {
  if (files.length === 0) return null;
  return (
    <ul
      aria-label="Files to send"
      className="flex max-h-37 flex-wrap gap-1.5 overflow-y-auto px-3 pt-3"
    >
      {files.map((file) => (
        <li
          key={file.key}
          className="flex max-w-full items-center rounded-lg border bg-well pl-2.5"
        >
          <Caption file={file} />
          <button
            type="button"
            aria-label={`Remove ${printable(file.name)}`}
            disabled={sending}
            onClick={() => onRemove(file)}
            className="grid size-8 shrink-0 place-items-center rounded-lg text-muted -outline-offset-2 enabled:hover:text-ink disabled:opacity-45"
          >
            <X className="size-3.5" />
          </button>
        </li>
      ))}
    </ul>
  );
}

export function SentFiles({
  conversationId,
  files,
}: {
  conversationId: string;
  files: Attachment[];
}): ReactNode {
  return (
    <ul
      aria-label="Attached files"
      className="flex max-w-full flex-wrap items-end justify-end gap-1.5"
    >
      {files.map((file) => {
        const href = api.url("downloadAttachment", {
          params: { id: conversationId, attachmentId: file.id },
        });
        const isImage = file.kind === "image";
        return (
          <li key={file.id} className={`max-w-full ${isImage ? "w-52" : ""}`}>
            <a
              href={href}
              download
              title={printable(file.name)}
              className="block overflow-hidden rounded-xl border bg-card hover:bg-hover"
            >
              {/* Its size is fixed, so that nothing moves when it loads. */}
              {isImage && (
                <img
                  src={href}
                  alt=""
                  loading="lazy"
                  className="h-32 w-full border-b bg-well object-contain"
                />
              )}
              <span className="flex px-2.5 py-2">
                <Caption file={file} />
              </span>
            </a>
          </li>
        );
      })}
    </ul>
  );
}

function Caption({ file }: { file: Omit<Attachment, "id"> }): ReactNode {
  const Icon = file.kind === "image" ? Image : FileText;
  return (
    <span className="flex min-w-0 items-center gap-1.5 text-[13px]">
      <Icon className="size-3.5 text-muted" />
      <span className="truncate">{printable(file.name)}</span>
      <span className="shrink-0 text-muted text-xs">{fileSize(file.bytes)}</span>
    </span>
  );
}
