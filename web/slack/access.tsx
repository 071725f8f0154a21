import { type ReactNode, useState } from "react";
import { Checkbox, Field, Labels } from "../ui/form.tsx";
import { Step } from "../ui/step.tsx";
import { idsIn } from "./fields.ts";
import type { SlackView } from "./queries.ts";

export function Access({ view }: { view: SlackView }): ReactNode {
  const users = new Map(view.users.map(({ userId, name }) => [userId, name]));
  const channels = new Map(view.channels.map(({ id, name }) => [id, `#${name}`]));
  const [approvalsChannel, setApprovalsChannel] = useState(view.approvalsChannel ?? "");
  const approvalsName = channels.get(idsIn(approvalsChannel)[0] ?? "");
  return (
    <>
      <Step
        title="Who can ask, and where"
        text="Paste IDs or links. A name appears once Rove has met its owner. Bots, other workspaces and externally shared channels are always ignored."
      >
        <IdList
          name="allowedUsers"
          label="Allowed users"
          hint="Empty means nobody. In a person's Slack profile, open the menu and choose Copy member ID."
          ids={view.allowedUsers}
          names={users}
        />
        <IdList
          name="allowedChannels"
          label="Allowed channels"
          hint="Empty means none. Copy a channel's link, and invite the app to that channel."
          ids={view.allowedChannels}
          names={channels}
        />
        <Checkbox
          name="allowDM"
          label="Answer allowed users in direct messages"
          defaultChecked={view.allowDM}
        />
      </Step>
      <Step
        title="Who can approve"
        text="Someone who links their Rove account has its role in Slack. Rules that need several approvers, or someone other than the requester, count only linked accounts."
      >
        <IdList
          name="adminUsers"
          label="Admin users"
          hint="They can approve without linking an account. Each must also be an allowed user."
          ids={view.adminUsers}
          names={users}
        />
        <Field
          name="approvalsChannel"
          label="Approvals channel"
          required={false}
          autoComplete="off"
          className="font-mono"
          value={approvalsChannel}
          onChange={(event) => setApprovalsChannel(event.target.value)}
          hint={`${approvalsName ?? "Optional. It"} gets reminders, and the requests made in direct messages. Everyone in it can read them. Invite the app to it.`}
        />
      </Step>
    </>
  );
}

type Props = {
  name: string;
  label: string;
  hint: string;
  ids: string[];
  names: Map<string, string>;
};

/** One id a line, with its name in a column that scrolls with it. */
function IdList({ name, label, hint, ids, names }: Props): ReactNode {
  const [text, setText] = useState(ids.join("\n"));
  const lines = text.split("\n");
  return (
    <Labels name={name} label={label} hint={hint}>
      {(props) => (
        <div className="relative flex max-h-56 items-start overflow-y-auto rounded-lg border border-edge bg-card leading-6 -outline-offset-1 outline-brand focus-within:outline-2 has-aria-invalid:border-bad has-aria-invalid:outline-bad">
          <textarea
            {...props}
            name={name}
            rows={lines.length + 1}
            wrap="off"
            spellCheck={false}
            autoCapitalize="characters"
            value={text}
            onChange={({ target: { value }, nativeEvent }) => {
              const isPasted = (nativeEvent as InputEvent).inputType === "insertFromPaste";
              setText(isPasted ? `${idsIn(value).join("\n")}\n` : value);
            }}
            className="min-w-0 flex-1 resize-none overflow-hidden px-3 py-2 font-mono outline-none max-sm:text-base/6"
          />
          <div className="pointer-events-none absolute top-2 right-3 left-36 overflow-hidden text-ellipsis whitespace-pre text-muted">
            {lines.map((line) => names.get(line.trim()) ?? "").join("\n")}
          </div>
        </div>
      )}
    </Labels>
  );
}
