import { useQuery } from "@tanstack/react-query";
import { Check } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Review } from "../../core/plugins/installation.ts";
import { findVersion, PART_NAMES } from "../../core/plugins/review.ts";
import { plural, printable, revealed } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Diff } from "../ui/diff.tsx";
import { Fold } from "../ui/fold.tsx";
import { Badge } from "../ui/notice.tsx";
import { List, Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { UnfoldingRow } from "../ui/unfolding-row.tsx";
import { Configuration } from "./configuration.tsx";

const ROWS_AT_FIRST = 20;
const CHANGES = { added: "good", removed: "bad", changed: "warn" } as const;

type Place = { id: string; digest: string };
type Props = { review: Review };

export function VersionReview(params: Place): ReactNode {
  const query = useQuery({
    queryKey: ["plugins", params],
    queryFn: ({ signal }) => api.call("reviewPlugin", { params, signal }),
    gcTime: 0,
  });
  return (
    <Loaded query={query}>
      {(review) => (
        <>
          <Evidence review={review} />
          <LeftOut review={review} />
          <Differences review={review} />
          {review.contents.length > 0 && (
            <Section title="Contents" description="Exactly as released, and shown as plain text.">
              <Rows>
                {review.contents.map(({ kind, name }, index) => (
                  // biome-ignore lint/suspicious/noArrayIndexKey: a release never changes
                  <Part key={index} kind={kind} name={name}>
                    <Text params={{ ...params, index }} />
                  </Part>
                ))}
              </Rows>
            </Section>
          )}
          <Configuration review={review} />
        </>
      )}
    </Loaded>
  );
}

function Evidence({ review }: Props): ReactNode {
  const { version, description, checks, publisher, files } = review;
  return (
    <Section title={`Version ${version.version}`} description={printable(description)}>
      <ul aria-label="What Rove verified" className="space-y-1 text-[13px]">
        {checks.map(({ check, found }) => (
          <li key={check + found} className="flex gap-2">
            <Check className="mt-0.5 text-good" />
            <span className="min-w-0">{printable(found)}</span>
          </li>
        ))}
      </ul>
      {publisher.length > 0 && (
        <Fold label="What its publisher says, unverified">
          {printable(publisher.map(({ label, value }) => `${label}: ${value}`).join("\n"))}
        </Fold>
      )}
      <Fold label={`Commit and SHA-256 of ${plural(files.length, "file")}`}>
        <code>
          {`Commit ${version.commit}\nDigest ${version.digest}\n\n`}
          {printable(files.map(({ path, sha256 }) => `${sha256}  ${path}`).join("\n"))}
        </code>
      </Fold>
    </Section>
  );
}

function LeftOut({ review: { leftOut } }: Props): ReactNode {
  if (leftOut.length === 0) return null;
  return (
    <Section title="Left out" description="Rove does not use these parts of the release.">
      <Rows>
        {leftOut.map(({ what, why }) => (
          <li key={what + why} className="px-4 py-2.5">
            <p className="font-medium">{printable(what)}</p>
            <p className="text-[13px] text-muted">{printable(why)}</p>
          </li>
        ))}
      </Rows>
    </Section>
  );
}

function Differences({ review: { differences, installation } }: Props): ReactNode {
  if (!differences) return null;
  const active = findVersion(installation, installation.activeDigest);
  const description = differences.some(({ isPermission }) => isPermission)
    ? "It changes what the plugin may reach or hold. Those changes come first."
    : "What the plugin may reach or hold stays the same.";
  return (
    <Section title={`Changes from ${active?.version}`} description={description}>
      <Rows>
        {differences.map(({ part, name, change, isPermission, diff }) => (
          <Part
            key={`${part} ${name}`}
            kind={PART_NAMES[part] ?? part}
            name={name}
            badge={<Badge tone={CHANGES[change]}>{change}</Badge>}
            startsOpen={isPermission || (differences.length <= 4 && part !== "about")}
          >
            {diff && <Diff label={`Changes to ${printable(name) || part}`} diff={diff} />}
          </Part>
        ))}
      </Rows>
    </Section>
  );
}

function Rows({ children }: { children: ReactNode[] }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? children : children.slice(0, ROWS_AT_FIRST);
  return (
    <>
      <List>{shown}</List>
      {shown.length < children.length && (
        <Button onClick={() => setShowsAll(true)}>
          Show {children.length - shown.length} more
        </Button>
      )}
    </>
  );
}

type PartProps = {
  kind: string;
  name: string;
  badge?: ReactNode;
  startsOpen?: boolean;
  children: ReactNode;
};

function Part({ kind, name, badge, ...row }: PartProps): ReactNode {
  const line = (
    <>
      <span className="font-medium">{kind}</span> <span className="mx-1">{revealed(name)}</span>{" "}
      {badge}
    </>
  );
  return <UnfoldingRow line={line} {...row} />;
}

function Text({ params }: { params: Place & { index: number } }): ReactNode {
  const query = useQuery({
    queryKey: ["plugin text", params],
    queryFn: () => api.call("getPluginText", { params }),
    staleTime: Number.POSITIVE_INFINITY,
  });
  return (
    <Loaded query={query}>
      {({ text }) => (
        <pre className="whitespace-pre-wrap rounded-lg bg-well p-3 text-[13px]">
          {revealed(text.replaceAll("\r\n", "\n")) || "This is empty."}
        </pre>
      )}
    </Loaded>
  );
}
