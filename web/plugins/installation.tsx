import { useNavigate } from "@tanstack/react-router";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Installation, PluginVersion } from "../../core/plugins/installation.ts";
import { FORMAT_NAMES, findVersion, lastPrepared } from "../../core/plugins/review.ts";
import { printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { BackLink } from "../ui/back-link.tsx";
import { Button } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Badge, Notice } from "../ui/notice.tsx";
import { List, ListItem, Section } from "../ui/page.tsx";
import { Time } from "../ui/time.tsx";
import { PrepareForm } from "./prepare-form.tsx";
import { changing } from "./queries.ts";
import { VersionReview } from "./review.tsx";

const VERSIONS_AT_FIRST = 4;

type Props = { installation: Installation };

export function Standing({ installation }: Props): ReactNode {
  const active = findVersion(installation, installation.activeDigest);
  if (!installation.isSourceApproved) return <Badge tone="warn">Repository revoked</Badge>;
  if (!active) return <Badge tone="neutral">Not active</Badge>;
  return (
    <>
      <Badge tone="good">{active.version} active</Badge>
      {installation.hasPendingChanges && <Badge tone="warn">Changes not applied</Badge>}
    </>
  );
}

export function OneInstallation({ installation }: Partial<Props>): ReactNode {
  return (
    <div className="wrap-anywhere space-y-4">
      <BackLink to="/settings/plugins">All plugins</BackLink>
      {installation ? (
        <Details installation={installation} />
      ) : (
        <Notice tone="warn">There is no such plugin. It may have been removed.</Notice>
      )}
    </div>
  );
}

function Details({ installation }: Props): ReactNode {
  const { id, revision, name, repo, activeDigest, isSourceApproved, versions } = installation;
  const navigate = useNavigate();
  // Held here, so that a version which someone else prepares meanwhile never takes this one's place.
  const [chosen, choose] = useState(lastPrepared(installation)?.digest);
  const [isPreparing, setPreparing] = useState(false);
  const [showsAll, setShowsAll] = useState(false);
  const shown = findVersion(installation, chosen);
  const earlier = findVersion(installation, installation.rollbackDigest);
  const body = { id, revision };

  async function rollBack(digest: string): Promise<void> {
    await changing(api.call("activatePlugin", { body: { ...body, digest } }));
    choose(digest);
  }

  async function remove(): Promise<void> {
    await changing(
      api
        .call("removePlugin", { body })
        .then(() => navigate({ to: "/settings/plugins", replace: true })),
    );
  }

  const listed = versions.filter(
    ({ digest }, index) =>
      showsAll || index < VERSIONS_AT_FIRST || digest === activeDigest || digest === chosen,
  );
  const actions = (
    <div className="-mx-2.5 flex flex-wrap gap-1">
      {activeDigest && (
        <Confirm
          verb="Deactivate"
          subject={printable(name)}
          onConfirm={() => changing(api.call("deactivatePlugin", { body }))}
        >
          Everything that it brings is withdrawn, and its requests that wait for approval become
          void. Its versions and configuration are kept.
        </Confirm>
      )}
      <Confirm verb="Remove" subject={printable(name)} onConfirm={remove}>
        It is deactivated, and its versions, settings and secrets are erased for good.
      </Confirm>
    </div>
  );
  return (
    <div className="space-y-10">
      <Section title={printable(name)} description={`From ${repo}`} action={actions}>
        <div className="flex flex-wrap items-center gap-2">
          <div role="status" className="mr-auto flex flex-wrap gap-2">
            <Standing installation={installation} />
          </div>
          {earlier && (
            <Confirm
              standalone
              verb="Roll back"
              subject={`to ${earlier.version}`}
              onConfirm={() => rollBack(earlier.digest)}
            >
              Everyone gets that version at once, and the plugin's requests that wait for approval
              become void.
            </Confirm>
          )}
          {isSourceApproved && (
            <Button onClick={() => setPreparing(true)}>
              <Plus />
              Prepare a release
            </Button>
          )}
        </div>
        <List>
          {listed.map((version) => (
            <VersionRow
              key={version.digest}
              installation={installation}
              version={version}
              onChoose={version === shown ? undefined : () => choose(version.digest)}
            />
          ))}
        </List>
        {listed.length < versions.length && (
          <Button look="quiet" size="small" onClick={() => setShowsAll(true)}>
            Show all {versions.length} versions
          </Button>
        )}
      </Section>
      {shown && !shown.isPruned && <VersionReview key={chosen} id={id} digest={shown.digest} />}
      {isPreparing && (
        <PrepareForm
          repos={[repo]}
          format={versions[0]?.format}
          onClose={(digest) => {
            setPreparing(false);
            choose(digest ?? chosen);
          }}
        />
      )}
    </div>
  );
}

type RowProps = Props & {
  version: PluginVersion;
  /** Absent for the version that is shown. */
  onChoose?: () => void;
};

function VersionRow({ installation, version: each, onChoose }: RowProps): ReactNode {
  const { id, revision, activeDigest } = installation;
  const { digest, version, format, tag, preparedAt, activatedAt, isPruned } = each;
  const title = (
    <>
      {version}
      {digest === activeDigest && <Badge tone="good">Active</Badge>}
      {isPruned && <Badge tone="neutral">Pruned</Badge>}
      {!isPruned && !onChoose && <Badge tone="accent">Shown below</Badge>}
    </>
  );
  const detail = (
    <>
      {FORMAT_NAMES[format]} · tag {tag} · {activatedAt ? "activated" : "prepared"}{" "}
      <Time at={activatedAt ?? preparedAt} />
    </>
  );
  return (
    <ListItem title={title} detail={detail}>
      {!isPruned && onChoose && (
        <Button look="quiet" size="small" aria-label={`Review ${version}`} onClick={onChoose}>
          Review
        </Button>
      )}
      {!isPruned && !activatedAt && (
        <Confirm
          verb="Prune"
          subject={`version ${version}`}
          onConfirm={() => changing(api.call("prunePlugin", { body: { id, revision, digest } }))}
        >
          Its contents are dropped. The number stays tied to this very release, which you can
          prepare again.
        </Confirm>
      )}
    </ListItem>
  );
}
