import { useEffect, useState } from "react";
import type { ConversationEvent } from "../../core/events.ts";
import { api } from "../app/api.ts";
import { follow } from "../app/stream.ts";
import { EMPTY_TRANSCRIPT, fold, type Transcript } from "./transcript.ts";

/** A conversation's events, stored and live, folded at most once a frame. Remount to change `id`. */
export function useTranscript(id: string): Transcript {
  const [transcript, setTranscript] = useState(EMPTY_TRANSCRIPT);
  useEffect(() => {
    const batch: ConversationEvent[] = [];
    let after = 0;

    function flush(): void {
      const events = batch.splice(0);
      setTranscript((current) => fold(current, events));
    }

    return follow<ConversationEvent>(
      () => api.url("listEvents", { params: { id }, query: { after } }),
      (event) => {
        if ("seq" in event) after = event.seq;
        if (batch.push(event) === 1) requestAnimationFrame(flush);
      },
    );
  }, [id]);
  return transcript;
}
