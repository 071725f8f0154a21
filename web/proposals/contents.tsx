import type { ReactNode } from "react";
import { type Change, type Draft, skillPathOf } from "../../core/proposals.ts";
import { revealed } from "../../core/text.ts";
import { Diff } from "../ui/diff.tsx";

export function Part({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="wrap-anywhere overflow-hidden">
      <dt className="mb-0.5 text-[13px] text-muted">{label}</dt>
      <dd className="whitespace-pre-wrap">{children}</dd>
    </div>
  );
}

function File({ text }: { text: string }): ReactNode {
  return (
    <pre className="whitespace-pre-wrap rounded-lg border bg-well px-3 py-2.5 text-[12.5px]/5">
      {revealed(text.replaceAll("\r\n", "\n"))}
    </pre>
  );
}

/** Every word that is published, as plain text, so that nothing in it can fetch, link or hide. */
export function DraftText({
  draft,
  withFiles = true,
}: {
  draft: Draft;
  withFiles?: boolean;
}): ReactNode {
  const { summary, bullets, rationale, validation, packageVersion, pluginPackage } = draft;
  return (
    <>
      <Part label="Summary">
        {revealed(summary)}
        <ul className="mt-1 list-disc pl-5 empty:hidden">
          {[...bullets.entries()].map(([place, bullet]) => (
            <li key={place}>{revealed(bullet)}</li>
          ))}
        </ul>
      </Part>
      <Part label="Rationale">{revealed(rationale)}</Part>
      <Part label="Validation">{revealed(validation)}</Part>
      {withFiles && (
        <>
          <Part label={skillPathOf(draft)}>
            <File text={draft.skillContent} />
          </Part>
          {pluginPackage ? (
            <Part label="rove-plugin.json, replaced whole">
              <File text={JSON.stringify(pluginPackage, null, 2)} />
            </Part>
          ) : (
            <Part label="Version">{packageVersion ?? "The next after the repository's"}</Part>
          )}
        </>
      )}
    </>
  );
}

export function Changes({ changes }: { changes: Change[] }): ReactNode {
  return [...changes.entries()].map(([place, { name, diff }]) => (
    <Part key={place} label={revealed(name)}>
      {diff && <Diff label={name} diff={diff} />}
    </Part>
  ));
}
