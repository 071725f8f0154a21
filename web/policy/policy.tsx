import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { isRefusal } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/page.tsx";
import { Segments } from "../ui/segments.tsx";
import { Loaded } from "../ui/states.tsx";
import { hasComments, policyQuery, type Saved, useChecked, usePolicyDraft } from "./draft.ts";
import { Rules } from "./rules.tsx";
import { SaveBar } from "./save-bar.tsx";
import { TryCall } from "./try-call.tsx";
import { YamlEditor } from "./yaml-editor.tsx";

const VIEWS = { rules: "Rules", yaml: "YAML" };

export function PolicyEditor(): ReactNode {
  return <Loaded query={useQuery(policyQuery)}>{(saved) => <Editor saved={saved} />}</Loaded>;
}

function Editor({ saved }: { saved: Saved }): ReactNode {
  const { draft, change, settle, discard } = usePolicyDraft(saved);
  const source = draft?.source;
  const check = useChecked(source);
  const [view, setView] = useState<keyof typeof VIEWS>(
    source && "yaml" in source ? "yaml" : "rules",
  );

  // The form that was edited is at hand. The other one comes from the server.
  const checked = source ? check.data : saved;
  const policy = source && "rules" in source ? source : checked;
  const yaml = source && "yaml" in source ? source.yaml : checked?.yaml;
  const invalid = isRefusal(check.error, 400) ? check.error?.message : undefined;
  const { error, refetch } = check;

  const toYaml = (
    <Button size="small" onClick={() => setView("yaml")}>
      Edit as YAML
    </Button>
  );
  const rules =
    invalid && !policy ? (
      <Notice tone="bad" action={toYaml}>
        The YAML cannot be shown as rules until this is mended: {invalid}
      </Notice>
    ) : (
      <Loaded query={{ data: policy, error, refetch }}>
        {({ presets, rules }) => (
          <>
            {hasComments(yaml ?? "") && (
              <Notice tone="neutral" action={toYaml}>
                This policy has comments, which a change made here removes. To keep them, edit it as
                YAML.
              </Notice>
            )}
            <Rules policy={{ presets, rules }} saved={saved.rules} onChange={change} />
          </>
        )}
      </Loaded>
    );
  return (
    <div className="grid items-start gap-x-8 gap-y-10 xl:grid-cols-[minmax(0,1fr)_20rem]">
      <div className="min-w-0">
        <Section
          title="Policy"
          description="The strictest matching rule wins. With no rule, Rove asks."
          action={
            <Segments name="view" label="View" options={VIEWS} value={view} onChange={setView} />
          }
        >
          {view === "rules" ? (
            rules
          ) : (
            <Loaded query={{ data: yaml, error, refetch }}>
              {(text) => (
                <YamlEditor text={text} problem={invalid} onChange={(yaml) => change({ yaml })} />
              )}
            </Loaded>
          )}
          <Warnings warnings={checked?.warnings ?? []} />
          <SaveBar
            saved={saved}
            draft={draft}
            problem={policy || view === "yaml" ? invalid : undefined}
            checked={checked}
            onSaved={settle}
            onDiscard={discard}
          />
        </Section>
      </div>
      <TryCall draft={source} version={saved.version} />
    </div>
  );
}

function Warnings({ warnings }: { warnings: string[] }): ReactNode {
  if (warnings.length === 0) return null;
  return (
    <Notice tone="warn">
      <ul aria-label="Warnings" className="space-y-1.5">
        {[...new Set(warnings)].map((warning) => (
          <li key={warning}>{warning}</li>
        ))}
      </ul>
    </Notice>
  );
}
