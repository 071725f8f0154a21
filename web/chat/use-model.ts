import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Conversation } from "../../core/conversations.ts";
import type { ModelProfile } from "../../core/models.ts";
import { api, patience, queryClient } from "../app/api.ts";
import { useDraft } from "../app/drafts.ts";
import { modelsQuery } from "../app/queries.ts";

const NO_MODEL_RECHECK_MS = 10_000;

export type ModelChoice = {
  /** Undefined until they have been read. */
  profiles: ModelProfile[] | undefined;
  name: string | undefined;
  /** Undefined if there is no name, or its profile was removed. */
  profile: ModelProfile | undefined;
  pick: (name: string) => void;
  switching: boolean;
  error: Error | null;
};

/** The profile that the next turn will use. One that was removed is never replaced unasked. */
export function useModel(conversation: Conversation | undefined): ModelChoice {
  const { data, error } = useQuery({
    ...modelsQuery,
    // Someone may be waiting for an admin to connect the first.
    refetchInterval: ({ state }) => state.data?.items.length === 0 && NO_MODEL_RECHECK_MS,
  });
  const [draft] = useDraft("new");
  const [picked, setPicked] = useState<string>();
  const change = useMutation({
    mutationFn: ({ id, model }: { id: string; model: string }) =>
      api.call("switchModel", { params: { id }, body: { model }, signal: patience() }),
    async onSuccess(switched) {
      const queryKey = ["conversations", switched.id];
      await queryClient.cancelQueries({ queryKey });
      queryClient.setQueryData(queryKey, switched);
    },
    onError: () => void queryClient.invalidateQueries(modelsQuery),
  });

  const chosen = conversation ? conversation.model : (picked ?? draft?.created?.model);
  const name = chosen ?? data?.mine ?? data?.items.find(({ isDefault }) => isDefault)?.name;
  return {
    profiles: data?.items,
    name,
    profile: data?.items.find((profile) => profile.name === name),
    pick: (model) =>
      conversation ? change.mutate({ id: conversation.id, model }) : setPicked(model),
    switching: change.isPending,
    error: change.error ?? (data ? null : error),
  };
}
