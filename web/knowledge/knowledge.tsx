import { useQuery } from "@tanstack/react-query";
import { BookOpen } from "lucide-react";
import type { ReactNode } from "react";
import { describeProgress, type KnowledgeStatus } from "../../core/knowledge.ts";
import { Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Documents } from "./documents.tsx";
import { EmbeddingModel } from "./embedding.tsx";
import { Progress } from "./progress.tsx";
import { statusQuery } from "./queries.ts";
import { TrySearch } from "./try-search.tsx";
import { Uploader } from "./uploader.tsx";

function Sections({ status }: { status: KnowledgeStatus }): ReactNode {
  const progress = describeProgress(status);
  const hasDocuments = Object.values(status.documents).some((count) => count > 0);
  return (
    <div className="space-y-10">
      <Section
        title="Knowledge"
        description="Runbooks and policies that Rove searches and links to. Everyone who can talk to Rove can read all of them."
      >
        <Uploader />
        {progress && <Progress {...progress} />}
        {!hasDocuments && (
          <Empty icon={BookOpen} title="No documents yet">
            <p>Add some, and Rove will answer from them.</p>
          </Empty>
        )}
      </Section>
      {status.passages > 0 && <TrySearch />}
      <EmbeddingModel status={status} />
      {hasDocuments && <Documents status={status} />}
    </div>
  );
}

export function Knowledge(): ReactNode {
  return <Loaded query={useQuery(statusQuery)}>{(status) => <Sections status={status} />}</Loaded>;
}
