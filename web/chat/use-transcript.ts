import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { ConversationEvent } from "../../core/events.ts";
import { api, patience, queryClient } from "../app/api.ts";
import { modelsQuery } from "../app/queries.ts";
import { follow } from "../app/stream.ts";
import { fold, fromPage, type Transcript, type TurnPage, withEarlier } from "./transcript.ts";

const TURNS_AT_ONCE = 20;

export function readTurns(id: string, cursor?: string): Promise<TurnPage> {
  const query = { limit: TURNS_AT_ONCE, cursor };
  return api.call("listTurns", { params: { id }, query, signal: patience() });
}

export type Earlier = UseMutationResult<void, Error, void>;

/**
 * The `newest` turns and all that follows them, folded at most once a frame. Remount to change `id`.
 * `keepPlace` is given the change that puts earlier turns above them.
 */
export function useTranscript(
  id: string,
  newest: TurnPage,
  keepPlace: (change: () => void) => void,
): { transcript: Transcript; earlier: Earlier } {
  const [opened] = useState(() => fromPage(newest));
  const [transcript, setTranscript] = useState(opened);
  useEffect(() => {
    const batch: ConversationEvent[] = [];
    let after = opened.lastSeq;

    function flush(): void {
      const events = batch.splice(0);
      setTranscript((current) => fold(current, events));
    }

    return follow<ConversationEvent>(
      () => api.url("listEvents", { params: { id }, query: { after } }),
      (event) => {
        if ("seq" in event) after = event.seq;
        // The cause may be that its profile was removed.
        if (event.type === "turn.finished" && event.reason === "failed")
          void queryClient.invalidateQueries(modelsQuery);
        if (batch.push(event) === 1) requestAnimationFrame(flush);
      },
    );
  }, [id, opened]);

  const earlier = useMutation({
    async mutationFn() {
      const page = await readTurns(id, transcript.cursor);
      keepPlace(() => setTranscript((current) => withEarlier(current, page)));
    },
  });
  return { transcript, earlier };
}
