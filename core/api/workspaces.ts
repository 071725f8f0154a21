import { z } from "zod";
import { Conversation } from "../conversations.ts";
import { Folder, WorkspaceAnswer, WorkspaceKey } from "../workspace.ts";
import { ById, CallId, Empty, Page, Paging, type Routes } from "./route.ts";

const InWorkspace = ById.extend({ key: WorkspaceKey });

export const workspaceRoutes = {
  listWorkspaceConversations: {
    method: "GET",
    path: "/api/workspaces/:key/conversations",
    summary: "List the caller's conversations in a workspace, the latest written to first",
    access: "person",
    params: z.object({ key: WorkspaceKey }),
    query: Paging,
    response: Page(Conversation),
  },
  attachWorkspace: {
    method: "PUT",
    path: "/api/workspaces/:key/conversations/:id",
    summary: "Put a conversation in a workspace for good, or refresh the folder's instructions",
    access: "person",
    params: InWorkspace,
    body: Folder,
    response: Empty,
  },
  followWorkspaceCalls: {
    method: "GET",
    path: "/api/workspaces/:key/conversations/:id/calls",
    summary: "Server-sent events: each call that waits for a terminal, as `{callId, request}`",
    access: "person",
    params: InWorkspace,
  },
  answerWorkspaceCall: {
    method: "POST",
    path: "/api/workspaces/:key/conversations/:id/calls/:callId",
    summary:
      "Answer a call; the first answer counts. With no `answer`, say that work on it goes on",
    access: "person",
    params: InWorkspace.extend({ callId: CallId }),
    body: z.object({ answer: WorkspaceAnswer.optional() }),
    response: Empty,
  },
} as const satisfies Routes;
