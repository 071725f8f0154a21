import type { ReactNode } from "react";

export function SaveCaseDialog(_props: { conversationId: string; onClose(): void }): ReactNode {
  return null;
}
