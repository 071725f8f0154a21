import { ExternalLink } from "lucide-react";
import type { ReactNode } from "react";
import type { DeliveryKind, Undelivered } from "../../core/channels.ts";
import { isDirect, type Workspace } from "../../core/slack.ts";
import { api, queryClient } from "../app/api.ts";
import { buttonStyle } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { More } from "../ui/more.tsx";
import { None } from "../ui/none.tsx";
import { Badge } from "../ui/notice.tsx";
import { List, ListItem, Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { useUndelivered } from "./queries.ts";

const KINDS: Record<DeliveryKind, string> = {
  reply: "Reply",
  progress: "Progress note",
  approval: "Approval card",
  notice: "Notice",
};

/** A Slack workspace's or, without one, the channel plugins', which show only while there are some. */
export function UndeliveredPosts({ workspace }: { workspace?: Workspace }): ReactNode {
  const posts = useUndelivered(workspace ? "slack" : "plugin");
  if (!workspace && !posts.data?.pages[0]?.total) return null;
  return (
    <Section
      title="Undelivered posts"
      description="What failed or may not have arrived in the last seven days. Rove does not send these again."
    >
      <Loaded query={posts}>
        {({ pages }) => {
          const items = pages.flatMap((page) => page.items);
          if (items.length === 0) return <None>There are none.</None>;
          return (
            <List>
              {items.map((post) => (
                <Post key={post.id} post={post} workspace={workspace} />
              ))}
            </List>
          );
        }}
      </Loaded>
      <More query={posts}>Show older</More>
    </Section>
  );
}

function Post({ post, workspace }: { post: Undelivered; workspace?: Workspace }): ReactNode {
  const { id, destination, destinationName, thread } = post;
  const direct = workspace && isDirect(destination);
  const channel = destinationName ? `#${destinationName}` : `channel ${destination}`;
  const title = `${KINDS[post.kind]} in ${direct ? "a direct message" : channel}`;
  const path = `archives/${destination}${thread ? `/p${thread.replace(".", "")}` : ""}`;

  async function dismiss(): Promise<void> {
    await api.call("dismissUndelivered", { params: { id } });
    await queryClient.invalidateQueries({ queryKey: ["undelivered"] });
  }

  const heading = (
    <>
      {title}
      {post.status === "failed" ? (
        <Badge tone="bad">Failed</Badge>
      ) : (
        <Badge tone="warn">May not have arrived</Badge>
      )}
    </>
  );
  const detail = (
    <>
      <Time at={post.at} /> · {!workspace && `Thread ${thread} · `}
      {post.problem}
    </>
  );
  return (
    <ListItem title={heading} detail={detail}>
      {/* An admin cannot open someone else's direct messages. */}
      {workspace && !direct && (
        <a
          href={URL.parse(path, workspace.url)?.href}
          target="_blank"
          rel="noreferrer"
          className={buttonStyle("quiet", "small")}
        >
          {thread ? "Open thread" : "Open channel"}
          <ExternalLink className="size-3.5" />
        </a>
      )}
      <Confirm verb="Dismiss" subject={title.toLowerCase()} onConfirm={dismiss}>
        It leaves this list for every admin, and is not sent again.
      </Confirm>
    </ListItem>
  );
}
