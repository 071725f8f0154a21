import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import type { Conversation } from "../../core/conversations.ts";
import { api, queryClient } from "../app/api.ts";

export function refreshConversations(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["conversations"] });
}

/** Archives a conversation, or restores one that is archived. */
export function useToggleArchived(): UseMutationResult<Conversation, Error, Conversation> {
  return useMutation({
    mutationFn: ({ id, archived }: Conversation) =>
      api.call(archived ? "restoreConversation" : "archiveConversation", { params: { id } }),
    onSuccess: refreshConversations,
  });
}
