import { useMutation } from "@tanstack/react-query";
import { ArrowUp, Square } from "lucide-react";
import {
  type ClipboardEvent,
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useRef,
  useState,
} from "react";
import { type Conversation, MAX_MESSAGE_LENGTH } from "../../core/conversations.ts";
import { excerpt, plural, printable } from "../../core/text.ts";
import type { ContextUse } from "../../core/usage.ts";
import { api, explain, patience } from "../app/api.ts";
import { takeBrowsed } from "../app/shortcuts.ts";
import { Button } from "../ui/button.tsx";
import { Failure } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { ContextMeter } from "./context-meter.tsx";
import { AttachButton, Chips } from "./files.tsx";
import { matchName, readModelCommand } from "./model-command.ts";
import { ModelNotice, ModelPicker } from "./model-picker.tsx";
import { useDrop, useFiles } from "./use-files.ts";
import { useMessage } from "./use-message.ts";
import { useModel } from "./use-model.ts";

type Props = {
  /** Absent until the first message creates one. */
  conversation?: Conversation;
  context?: ContextUse | null;
  /** The id of the turn that Stop would end. */
  running?: string;
  onSent: (conversationId: string) => void;
};

export function Composer({ conversation, context, running, onSent }: Props): ReactNode {
  const model = useModel(conversation);
  const message = useMessage(conversation?.id, model.name, onSent);
  const files = useFiles(conversation?.id ?? "new", model.profile);
  const dropping = useDrop(files.add);
  const [picking, setPicking] = useState(false);
  const [unknownName, setUnknownName] = useState<string>();

  const command = readModelCommand(message.text);
  const excess = message.text.length - MAX_MESSAGE_LENGTH;
  const hasContent = /\S/.test(message.text) || files.list.length > 0;
  const held = (model.profiles && !model.profile) || model.switching || files.reading;
  const canSend =
    command === undefined
      ? hasContent && excess <= 0 && !held && files.obstacles.length === 0
      : Boolean(model.profiles?.length);
  const problems = [...new Set([...files.refusals, ...files.obstacles])];

  const input = useRef<HTMLTextAreaElement>(null);
  const touch = matchMedia("(pointer: coarse)").matches;
  useEffect(() => {
    // On a phone, focus would raise the keyboard over the conversation.
    if (touch || !input.current || takeBrowsed()) return;
    input.current.focus();
    input.current.selectionStart = input.current.value.length;
  }, [touch]);

  const stop = useMutation({
    mutationFn: (id: string) =>
      api.call("cancelTurn", { params: { id }, body: { turnId: running }, signal: patience() }),
  });

  function runCommand(typed: string): void {
    const name = matchName(typed, model.profiles?.map((profile) => profile.name) ?? []);
    setUnknownName(typed && !name ? typed : undefined);
    if (typed && !name) return;
    message.edit("");
    if (name) model.pick(name);
    else setPicking(true);
  }

  function send(): void {
    input.current?.focus();
    if (!canSend) return;
    files.dismiss();
    if (command === undefined) message.send();
    else runCommand(command);
  }

  function onPaste(event: ClipboardEvent): void {
    const { files: pasted, types } = event.clipboardData;
    // Office programs put a picture of copied text beside the text.
    if (pasted.length === 0 || (types.includes("text/html") && types.includes("text/plain")))
      return;
    event.preventDefault();
    files.add([...pasted]);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing) return;
    // Outside the box, the keyboard's shortcuts work.
    if (event.key === "Escape") input.current?.blur();
    if (event.key !== "Enter" || event.shiftKey || touch) return;
    event.preventDefault();
    send();
  }

  return (
    <div className="space-y-2">
      <ModelNotice model={model} isNew={!conversation} onPick={() => setPicking(true)} />
      <Failure error={model.error} />
      {unknownName && unknownName === command && (
        <Notice tone="bad">
          No model is named “{printable(excerpt(unknownName, 64))}”. Send /model alone to see them.
        </Notice>
      )}
      {problems.length > 0 && (
        <Notice
          tone="bad"
          action={
            files.refusals.length > 0 && (
              <Button size="small" onClick={files.dismiss}>
                Dismiss
              </Button>
            )
          }
        >
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it */}
          <div tabIndex={0} className="max-h-[25dvh] overflow-y-auto">
            {problems.map((problem) => (
              <p key={problem}>{problem}</p>
            ))}
          </div>
        </Notice>
      )}
      {excess > 0 && (
        <Notice tone="bad">This message is {plural(excess, "character")} too long.</Notice>
      )}
      {message.error && (
        <Notice tone="bad">{explain(message.error)} Your message is kept here.</Notice>
      )}
      {running && <Failure error={stop.error} />}
      <div className="relative rounded-2xl border border-edge bg-card shadow-card has-[textarea:focus]:border-brand">
        {dropping && (
          <p className="absolute -inset-px z-10 grid place-items-center rounded-2xl border-2 border-brand border-dashed bg-accent-soft font-medium text-accent">
            Drop files to attach them
          </p>
        )}
        <Chips
          files={files.list}
          sending={message.sending}
          onRemove={(file) => {
            files.remove(file);
            if (!touch) input.current?.focus();
          }}
        />
        <textarea
          ref={input}
          aria-label="Message"
          data-message-box
          placeholder={running ? "Write the next message" : "Ask Rove"}
          rows={2}
          value={message.text}
          onChange={(event) => message.edit(event.target.value)}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
          className="field-sizing-content block max-h-[35dvh] min-h-12 w-full resize-none px-4 pt-3.5 text-base outline-none sm:text-[15px]"
        />
        <div className="flex items-center gap-1 p-2 max-sm:flex-wrap">
          <div className="flex min-w-0 items-center max-sm:flex-1">
            <AttachButton onPick={files.add} />
            <ModelPicker
              model={model}
              open={picking}
              onOpenChange={setPicking}
              returnTo={touch ? undefined : input}
            />
          </div>
          {/* A turn that is under way has yet to bring its count. */}
          {context !== undefined && (context || !running) && <ContextMeter context={context} />}
          {running && conversation && (
            <Button
              className="mr-1"
              busy={stop.isPending}
              onClick={() => stop.mutate(conversation.id)}
            >
              <Square className="size-3 fill-current" />
              Stop
            </Button>
          )}
          <Button
            look="primary"
            size="icon"
            aria-label="Send"
            className="ml-auto"
            disabled={!canSend}
            busy={message.sending}
            onClick={send}
          >
            <ArrowUp className="size-4.5" />
          </Button>
        </div>
      </div>
    </div>
  );
}
