import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { api } from "../app/api.ts";
import { Button, buttonStyle } from "../ui/button.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Notice } from "../ui/notice.tsx";
import { Loaded } from "../ui/states.tsx";
import { CaseForm } from "./case-form.tsx";

type Props = { conversationId: string; onClose(): void };

export function SaveCaseDialog({ conversationId: id, onClose }: Props): ReactNode {
  const [isSaved, setSaved] = useState(false);
  const draft = useQuery({
    queryKey: ["case-draft", id],
    queryFn: () => api.call("draftCase", { params: { id } }),
    gcTime: 0,
  });
  return (
    <Modal title="Save as test case" onClose={onClose}>
      {isSaved ? (
        <div className="space-y-4">
          <Notice tone="good">Saved. From now on, every proposal is tried against it.</Notice>
          <div className="flex justify-end gap-2">
            <Link to="/cases" className={buttonStyle()} onClick={onClose}>
              See all test cases
            </Link>
            <Button look="primary" autoFocus onClick={onClose}>
              Done
            </Button>
          </div>
        </div>
      ) : (
        <Loaded query={draft}>
          {({ contents, answer, leftOut }) => (
            <CaseForm
              {...{ contents, answer, onClose }}
              notes={leftOut}
              onSave={(body) => api.call("saveCase", { body }).then(() => setSaved(true))}
            />
          )}
        </Loaded>
      )}
    </Modal>
  );
}
