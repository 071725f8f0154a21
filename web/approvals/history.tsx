import { useInfiniteQuery } from "@tanstack/react-query";
import { History as HistoryIcon } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../app/api.ts";
import { More } from "../ui/more.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { ApprovalCard } from "./approval-card.tsx";
import { Item } from "./item.tsx";

export function History(): ReactNode {
  const settled = useInfiniteQuery({
    queryKey: ["approvals", "settled"],
    queryFn: ({ pageParam: cursor }) =>
      api.call("listApprovals", { query: { status: "settled", limit: 20, cursor } }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextCursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
  });
  return (
    <Loaded query={settled}>
      {(approvals) =>
        approvals.length === 0 ? (
          <Empty icon={HistoryIcon} title="No history yet">
            <p>Requests that were approved, denied or left to expire are kept here.</p>
          </Empty>
        ) : (
          <div className="space-y-6">
            {approvals.map((approval) => (
              <Item key={approval.id} call={approval} at={approval.createdAt}>
                <ApprovalCard approval={approval} />
              </Item>
            ))}
            <More query={settled}>Show older requests</More>
          </div>
        )
      }
    </Loaded>
  );
}
