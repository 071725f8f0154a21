import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ArrowUp, Box, Square } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from "react";
import { type Conversation, MAX_MESSAGE_LENGTH } from "../../core/conversations.ts";
import { plural } from "../../core/text.ts";
import { api, explain, patience } from "../app/api.ts";
import { modelsQuery, useMe } from "../app/queries.ts";
import { Button, buttonStyle } from "../ui/button.tsx";
import { Failure } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { useMessage } from "./use-message.ts";

type Props = {
  /** Absent until the first message creates one. */
  conversation?: Conversation;
  /** The id of the turn that Stop would end. */
  running?: string;
  onSent: (conversationId: string) => void;
};

export function Composer({ conversation, running, onSent }: Props): ReactNode {
  const message = useMessage(conversation?.id, onSent);
  const models = useQuery(modelsQuery).data;
  const noModel = models?.length === 0;
  const modelName = conversation?.model ?? models?.find(({ isDefault }) => isDefault)?.name;
  const excess = message.text.length - MAX_MESSAGE_LENGTH;
  const canSend = /\S/.test(message.text) && excess <= 0 && !noModel;

  const input = useRef<HTMLTextAreaElement>(null);
  const touch = matchMedia("(pointer: coarse)").matches;
  useEffect(() => {
    // On a phone, focus would raise the keyboard over the conversation.
    if (touch || !input.current) return;
    input.current.focus();
    input.current.selectionStart = input.current.value.length;
  }, [touch]);

  const stop = useMutation({
    mutationFn: (id: string) =>
      api.call("cancelTurn", { params: { id }, body: { turnId: running }, signal: patience() }),
  });

  function send(): void {
    if (canSend) message.send();
    input.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing || touch) return;
    event.preventDefault();
    send();
  }

  return (
    <div className="space-y-2">
      {noModel && <NoModel />}
      {excess > 0 && (
        <Notice tone="bad">This message is {plural(excess, "character")} too long.</Notice>
      )}
      {message.error && (
        <Notice tone="bad">{explain(message.error)} Your message is kept here.</Notice>
      )}
      {running && <Failure error={stop.error} />}
      <div className="rounded-2xl border border-edge bg-card shadow-card has-[textarea:focus]:border-brand">
        <textarea
          ref={input}
          aria-label="Message"
          placeholder={running ? "Write the next message" : "Ask Rove"}
          rows={2}
          value={message.text}
          onChange={(event) => message.edit(event.target.value)}
          onKeyDown={onKeyDown}
          className="field-sizing-content block max-h-[35dvh] min-h-12 w-full resize-none px-4 pt-3.5 text-base outline-none sm:text-[15px]"
        />
        <div className="flex items-center gap-2 p-2 pl-4">
          <span className="mr-auto flex min-w-0 items-center gap-1.5 text-[13px] text-muted">
            {modelName && (
              <>
                <Box className="size-3.5" />
                <span title="Model" className="truncate">
                  {modelName}
                </span>
              </>
            )}
          </span>
          {running && conversation && (
            <Button busy={stop.isPending} onClick={() => stop.mutate(conversation.id)}>
              <Square className="size-3 fill-current" />
              Stop
            </Button>
          )}
          <Button
            look="primary"
            size="icon"
            aria-label="Send"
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

function NoModel(): ReactNode {
  const isAdmin = useMe().role === "admin";
  const connect = (
    <Link to="/settings/models" className={buttonStyle("primary", "small")}>
      Connect a model
    </Link>
  );
  return (
    <Notice tone="accent" action={isAdmin && connect}>
      No model is connected yet. {!isAdmin && "Ask an admin to connect one."}
    </Notice>
  );
}
