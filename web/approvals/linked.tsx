import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { api, isRefusal } from "../app/api.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { ApprovalCard } from "./approval-card.tsx";
import { Item } from "./item.tsx";

/** The one request that a link from elsewhere names, whether it waits or is settled. */
export function Linked({ id }: { id: string }): ReactNode {
  const query = useQuery({
    queryKey: ["approvals", "linked", id],
    queryFn: () => api.call("getApproval", { params: { id } }),
  });
  return (
    <div className="space-y-6">
      {isRefusal(query.error, 404) || isRefusal(query.error, 400) ? (
        <Empty icon={SearchX} title="No such request">
          <p>It has been deleted, or it is not yours to see.</p>
        </Empty>
      ) : (
        <Loaded query={query}>
          {(approval) => (
            <Item call={approval} at={approval.createdAt}>
              <ApprovalCard approval={approval} />
            </Item>
          )}
        </Loaded>
      )}
      <p className="text-center">
        <Link to="/approvals" className="link">
          See all waiting requests
        </Link>
      </p>
    </div>
  );
}
