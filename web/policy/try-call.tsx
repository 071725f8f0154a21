import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { isJsonObject, parseJson } from "../../core/json.ts";
import { Channel, Role } from "../../core/people.ts";
import type { Verdict } from "../../core/policy/judge.ts";
import { describeRequirement } from "../../core/policy/requirements.ts";
import { nextOpening, type Window } from "../../core/policy/windows.ts";
import { api, explain } from "../app/api.ts";
import { When } from "../approvals/when.tsx";
import { serversQuery } from "../mcp/queries.ts";
import { Choice } from "../ui/choice.tsx";
import { Field, TextArea } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Segments } from "../ui/segments.tsx";
import { Decision, describeReminders, duration } from "./decision.tsx";
import { pause, type Source } from "./draft.ts";
import { SHELL_TOOL } from "./rule-fields.ts";

const ACCESS = ["sandbox", "network", "host"];
const KINDS = { command: "A command", tool: "Any tool" };
const CODE = { spellCheck: false, autoCapitalize: "off", className: "font-mono sm:text-[13px]" };

/** `version` is the saved policy's, so that a save judges the call again. */
export function TryCall({
  draft,
  version,
}: {
  draft: Source | undefined;
  version: number;
}): ReactNode {
  const [kind, setKind] = useState<keyof typeof KINDS>("command");
  const [tool, setTool] = useState("");
  const [json, setJson] = useState("");
  const [command, setCommand] = useState("");
  const [access, setAccess] = useState("sandbox");
  const [role, setRole] = useState<Role>("member");
  const [channel, setChannel] = useState<Channel>("web");
  const isCommand = kind === "command";
  const given = isCommand ? { command, access } : parseJson(json.trim() || "{}");
  const input = isJsonObject(given) ? given : undefined;
  const body = {
    tool: isCommand ? SHELL_TOOL : tool.trim(),
    input: input ?? {},
    role,
    channel,
    draft,
  };
  const typed = (isCommand ? command : tool).trim() !== "";
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["policy-try", version, body],
    enabled: typed && input !== undefined,
    gcTime: 0,
    placeholderData: keepPreviousData,
    queryFn: async ({ signal }) => {
      await pause();
      return api.call("checkPolicy", { body, signal });
    },
  });
  const problem = input ? error && explain(error) : "the arguments must be one JSON object.";
  return (
    <section
      aria-label="Try a call"
      className="space-y-4 rounded-xl border bg-panel p-4 xl:sticky xl:top-6"
    >
      <div>
        <h2 className="font-semibold text-base">Try a call</h2>
        <p className="mt-0.5 text-[13px] text-muted">
          Uses {draft ? "your unsaved changes" : "the saved policy"}. Nothing runs.
        </p>
      </div>
      <Segments name="kind" label="What to try" options={KINDS} value={kind} onChange={setKind} />
      {isCommand ? (
        <TextArea
          name="command"
          label="Command"
          rows={2}
          placeholder="df -h"
          {...CODE}
          value={command}
          onChange={(event) => setCommand(event.target.value)}
        />
      ) : (
        <>
          <Field
            name="tool"
            label="Tool name"
            placeholder="github/create_issue"
            list="known-tools"
            {...CODE}
            value={tool}
            onChange={(event) => setTool(event.target.value)}
          />
          <KnownTools id="known-tools" />
          <TextArea
            name="input"
            label="Arguments, as JSON"
            rows={3}
            placeholder='{"repo": "acme/site"}'
            {...CODE}
            value={json}
            onChange={(event) => setJson(event.target.value)}
          />
        </>
      )}
      <div
        className={`grid gap-1.5 text-[13px] [&_select]:px-1 ${isCommand ? "grid-cols-[4fr_4fr_3fr]" : "grid-cols-2"}`}
      >
        {isCommand && <OneOf label="Access" options={ACCESS} value={access} onChange={setAccess} />}
        <OneOf label="Role" options={Role.options} value={role} onChange={setRole} />
        <OneOf label="Channel" options={Channel.options} value={channel} onChange={setChannel} />
      </div>
      <div
        role="status"
        aria-label="Verdict"
        aria-busy={isPlaceholderData}
        className="empty:-mt-4 aria-busy:opacity-60"
      >
        {typed &&
          (problem ? (
            <Notice tone="warn">No verdict: {problem}</Notice>
          ) : (
            data && <Result verdict={data} />
          ))}
      </div>
    </section>
  );
}

/** Only suggestions: a rule can be tried before its tool is connected. */
function KnownTools({ id }: { id: string }): ReactNode {
  const { data } = useQuery(serversQuery);
  const names = data?.items.flatMap((server) =>
    server.tools.filter(({ enabled }) => enabled).map(({ name }) => `${server.name}/${name}`),
  );
  return (
    <datalist id={id}>
      {names?.map((name) => (
        <option key={name} value={name} />
      ))}
    </datalist>
  );
}

type OneOfProps<T> = { label: string; options: T[]; value: T; onChange: (value: T) => void };

function OneOf<T extends string>({ label, options, value, onChange }: OneOfProps<T>): ReactNode {
  return (
    <Choice label={label} value={value} onChange={(event) => onChange(event.target.value as T)}>
      {options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </Choice>
  );
}

function Result({ verdict }: { verdict: Verdict }): ReactNode {
  const { decision, rule, explanation, requirements, expiresInSeconds, windows = [] } = verdict;
  return (
    <div className="wrap-anywhere space-y-2.5 rounded-lg border bg-card p-3">
      <Decision decision={decision} />
      <p>{explanation}</p>
      <dl className="border-t text-[13px] [&_dt]:mt-2.5 [&_dt]:text-muted">
        <dt>Rule</dt>
        <dd>{rule ?? "None, so Rove asks"}</dd>
        {requirements.length > 0 && <dt>Who must approve</dt>}
        {requirements.map((requirement, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two rules may share a name
          <dd key={index} className="mb-1">
            {index > 0 && "and "}
            {[describeRequirement(requirement), ...describeReminders(requirement)].join(" · ")}
            {(requirements.length > 1 || requirement.rule === "unsandboxed") && (
              <span className="block text-muted">{requirement.reason ?? requirement.rule}</span>
            )}
          </dd>
        ))}
        {expiresInSeconds !== undefined && (
          <>
            <dt>Deadline</dt>
            <dd>{duration(expiresInSeconds)}</dd>
          </>
        )}
        {windows.length > 0 && (
          <>
            <dt>Change window</dt>
            <dd>
              <Opening windows={windows} />
            </dd>
          </>
        )}
      </dl>
    </div>
  );
}

/** The explanation has the windows in words. This says where they stand now, on the reader's clock. */
function Opening({ windows }: { windows: Window[] }): ReactNode {
  const now = new Date();
  const next = nextOpening(windows, now);
  if (!next) return "Never open, so the call cannot run";
  return next.opensAt > now ? (
    <>
      Closed until <When at={next.opensAt} />
    </>
  ) : (
    <>
      Open until <When at={next.closesAt} />
    </>
  );
}
