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

function Standing({ status }: { status: KnowledgeStatus }): ReactNode {
  const progress = describeProgress(status);
  return (
    <>
      <Uploader />
      {progress && <Progress {...progress} />}
      {!hasDocuments(status) && (
        <Empty icon={BookOpen} title="No documents yet">
          <p>Add some, and Rove will answer from them.</p>
        </Empty>
      )}
    </>
  );
}

function hasDocuments({ documents }: KnowledgeStatus): boolean {
  return Object.values(documents).some((count) => count > 0);
}

export function Knowledge(): ReactNode {
  const query = useQuery(statusQuery);
  const status = query.data;
  return (
    <>
      <Section
        title="Knowledge"
        description="Runbooks and policies that Rove searches and links to. Everyone who can talk to Rove can read all of them."
      >
        <Loaded query={query}>{(data) => <Standing status={data} />}</Loaded>
      </Section>
      {status && (
        <>
          {status.passages > 0 && <TrySearch />}
          <EmbeddingModel status={status} />
          {hasDocuments(status) && <Documents status={status} />}
        </>
      )}
    </>
  );
}
