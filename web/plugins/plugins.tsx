import { useQuery } from "@tanstack/react-query";
import { Link, useSearch } from "@tanstack/react-router";
import { Blocks, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Installation, PluginSource } from "../../core/plugins/installation.ts";
import { findVersion } from "../../core/plugins/review.ts";
import { printable } from "../../core/text.ts";
import { UndeliveredPosts } from "../slack/undelivered.tsx";
import { Button } from "../ui/button.tsx";
import { Badge } from "../ui/notice.tsx";
import { List, ListItem, Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { OneInstallation, Standing } from "./installation.tsx";
import { PrepareForm } from "./prepare-form.tsx";
import { pluginsQuery } from "./queries.ts";
import { Sources } from "./sources.tsx";

export function Plugins(): ReactNode {
  const plugins = useQuery(pluginsQuery);
  const { id } = useSearch({ strict: false });
  if (!plugins.data) {
    return (
      <Section title="Plugins">
        <Loaded query={plugins}>{() => null}</Loaded>
      </Section>
    );
  }
  const { sources, installations } = plugins.data;
  if (id)
    return <OneInstallation key={id} installation={installations.find((each) => each.id === id)} />;
  return (
    <>
      <Installations installations={installations} sources={sources} />
      <UndeliveredPosts />
      <Sources sources={sources} />
    </>
  );
}

type Props = { installations: Installation[]; sources: PluginSource[] };

function Installations({ installations, sources }: Props): ReactNode {
  const [isPreparing, setPreparing] = useState(false);
  const repos = sources.filter(({ approved }) => approved).map(({ repo }) => repo);
  const prepare = repos.length > 0 && (
    <Button onClick={() => setPreparing(true)}>
      <Plus />
      Prepare a release
    </Button>
  );
  return (
    <Section
      title="Plugins"
      description="Skills, tools, pages and channels from GitHub releases. Nothing in a release is used until you have reviewed and activated it."
      action={prepare}
    >
      {installations.length === 0 ? (
        <Empty icon={Blocks} title="No plugins yet">
          {repos.length === 0 ? "Approve a repository below, then prepare" : "Prepare"} a release:
          Rove's own kind, or one made for Claude Code, Cursor or Codex.
        </Empty>
      ) : (
        <List>
          {installations.map((installation) => (
            <Row key={installation.id} installation={installation} />
          ))}
        </List>
      )}
      {isPreparing && <PrepareForm repos={repos} onClose={() => setPreparing(false)} />}
    </Section>
  );
}

function Row({ installation }: { installation: Installation }): ReactNode {
  const { id, name, repo, activeDigest, versions } = installation;
  const [highest] = versions.filter(({ isPruned }) => !isPruned);
  const isWaiting = findVersion(installation, activeDigest) && highest && !highest.activatedAt;
  const title = (
    <>
      <Link to="/settings/plugins" search={{ id }} className="link">
        {printable(name)}
      </Link>
      <Standing installation={installation} />
      {isWaiting && <Badge tone="accent">{highest.version} to review</Badge>}
    </>
  );
  return (
    <ListItem title={title} detail={repo}>
      {null}
    </ListItem>
  );
}
