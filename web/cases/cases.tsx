import { useQuery } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { CaseSummary } from "../../core/cases.ts";
import { printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { BackLink } from "../ui/back-link.tsx";
import { Button } from "../ui/button.tsx";
import { Confirm, Modal } from "../ui/dialog.tsx";
import { List, ListItem, Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { CaseForm } from "./case-form.tsx";
import { CASES, refreshCases } from "./queries.ts";

function CaseDialog({ id, number, onClose }: CaseSummary & { onClose(): void }): ReactNode {
  const params = { id };
  const query = useQuery({
    queryKey: ["case", id],
    queryFn: () => api.call("getCase", { params }),
    gcTime: 0,
  });
  return (
    <Modal title={`Test case ${number}`} onClose={onClose}>
      <Loaded query={query}>
        {({ contents, whyFixed }) => (
          <CaseForm
            {...{ contents, whyFixed, onClose }}
            onSave={(body) => api.call("editCase", { params, body }).then(onClose)}
          />
        )}
      </Loaded>
    </Modal>
  );
}

function Row({ summary }: { summary: CaseSummary }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { id, number, author, savedAt, whyFixed } = summary;
  const [name, verb] = [printable(summary.name), whyFixed ? "View" : "Edit"];
  const detail = (
    <>
      Case {number} · {author.name} · <Time at={savedAt} />
    </>
  );
  return (
    <ListItem title={name} detail={detail}>
      <Button
        look="quiet"
        size="small"
        aria-label={`${verb} ${name}`}
        onClick={() => setOpen(true)}
      >
        {verb}
      </Button>
      {isOpen && <CaseDialog {...summary} onClose={() => setOpen(false)} />}
      {!whyFixed && (
        <Confirm
          verb="Delete"
          subject={name}
          onConfirm={() => api.call("deleteCase", { params: { id } }).then(refreshCases)}
        >
          Its prompt, its recorded results and the answers of its runs are erased for good. A
          proposal under which it got worse still needs an override.
        </Confirm>
      )}
    </ListItem>
  );
}

export function Cases(): ReactNode {
  const query = useQuery({ queryKey: CASES, queryFn: () => api.call("listCases") });
  return (
    <Page
      title="Test cases"
      description="Conversations that must keep going well. Before its review, each proposal is tried against all of them, with no tool really run."
    >
      <div className="space-y-4">
        <BackLink to="/proposals">All proposals</BackLink>
        <Loaded query={query}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty icon={FlaskConical} title="No test cases yet">
                <p>
                  Open a conversation that went well, and choose “Save as test case” in its menu.
                </p>
              </Empty>
            ) : (
              <List>
                {items.map((each) => (
                  <Row key={each.id} summary={each} />
                ))}
              </List>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}
