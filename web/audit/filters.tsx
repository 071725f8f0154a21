import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { type ChangeEvent, type ReactNode, useEffect, useState } from "react";
import type { AuditKind } from "../../core/audit.ts";
import { Channel } from "../../core/people.ts";
import { accountsQuery } from "../settings/people-queries.ts";
import { Choice } from "../ui/choice.tsx";
import { Field } from "../ui/form.tsx";
import { CHANNELS } from "./channels.ts";
import { filtersIn, type Search } from "./filter.ts";
import { KINDS } from "./sentences.ts";

type GroupOf<Kind> = Kind extends `${infer Group}.${string}` ? Group : never;

const GROUPS: Record<GroupOf<AuditKind>, string> = {
  call: "Calls",
  approval: "Requests",
  vote: "Votes",
  "sign-in": "Sign-ins",
  token: "Tokens",
  person: "People",
  invitation: "Invitations",
  settings: "Settings",
  guard: "Guarded changes",
  schedule: "Schedules",
  proposal: "Proposals",
  case: "Test cases",
  conversation: "Erasures",
  backup: "Backups",
  audit: "Exports",
};

type Bound = {
  name: string;
  value: string;
  onChange: (event: ChangeEvent<HTMLInputElement | HTMLSelectElement>) => void;
};

export function Filters({ search }: { search: Search }): ReactNode {
  const navigate = useNavigate();
  const people = useQuery(accountsQuery);
  // What was typed reaches the address after a pause, so that each letter is not a search.
  const [typed, setTyped] = useState<Search>();
  useEffect(() => {
    if (!typed) return;
    const timer = setTimeout(async () => {
      await navigate({ to: "/audit", search: filtersIn(typed), replace: true });
      setTyped((latest) => (latest === typed ? undefined : latest));
    }, 250);
    return () => clearTimeout(timer);
  }, [typed, navigate]);

  const shown = typed ?? search;
  const bind = (name: keyof Search): Bound => ({
    name,
    value: shown[name] ?? "",
    onChange: ({ target }) => setTyped({ ...shown, [name]: target.value }),
  });

  return (
    <search className="grid grid-cols-2 gap-3 *:min-w-0 sm:grid-cols-3 xl:grid-cols-[3fr_3fr_3fr_2fr_auto_auto] sm:[&_input]:h-9.5">
      <Field {...bind("text")} label="Text" type="search" required={false} maxLength={200} />
      <Choice {...bind("kind")} label="Kind">
        <option value="">Any</option>
        {Object.entries(GROUPS).map(([group, title]) => (
          <optgroup key={group} label={title}>
            <option value={group}>All {title.toLowerCase()}</option>
            {Object.entries(KINDS)
              .filter(([kind]) => kind.startsWith(`${group}.`))
              .map(([kind, [label]]) => (
                <option key={kind} value={kind}>
                  {label}
                </option>
              ))}
          </optgroup>
        ))}
      </Choice>
      <Choice {...bind("actorId")} label="Person">
        <option value="">Anyone</option>
        {people.data?.map(({ id, name, email }) => (
          <option key={id} value={id}>
            {name} ({email})
          </option>
        ))}
      </Choice>
      <Choice {...bind("channel")} label="Channel">
        <option value="">Any</option>
        {Channel.options.map((channel) => (
          <option key={channel} value={channel}>
            {CHANNELS[channel]}
          </option>
        ))}
      </Choice>
      <Field {...bind("from")} label="From" type="date" max="9999-12-30" required={false} />
      <Field {...bind("to")} label="To" type="date" max="9999-12-30" required={false} />
    </search>
  );
}
