import { Fragment, type ReactNode } from "react";
import { Key } from "../approvals/keys.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Checkbox } from "../ui/form.tsx";
import { plainKeys, SHORTCUTS } from "./shortcuts.ts";

const GROUPS: Record<string, Record<string, string>> = {
  Anywhere: SHORTCUTS,
  "In the message box": {
    Enter: "Send",
    "Shift+Enter": "Add a line",
    Esc: "Leave the box, to use the keys above",
  },
  "In the inbox": {
    j: "Next card",
    k: "Previous card",
    "a Enter": "Approve",
    d: "Deny",
    e: "Edit",
  },
};

export function ShortcutsDialog({ onClose }: { onClose: () => void }): ReactNode {
  return (
    <Modal title="Keyboard shortcuts" onClose={onClose}>
      <div className="space-y-4">
        <Checkbox
          label="Allow the shortcuts that start with g, a bracket or ?"
          defaultChecked={plainKeys.areOn()}
          onChange={({ target }) => plainKeys.set(target.checked)}
        />
        {Object.entries(GROUPS).map(([title, shortcuts]) => (
          <section key={title} className="border-t pt-3">
            <h3 className="mb-1 font-semibold text-muted text-xs">{title}</h3>
            <dl>
              {Object.entries(shortcuts).map(([keys, action]) => (
                <div key={keys} className="flex items-center justify-between gap-4 py-0.75">
                  <dt>{action}</dt>
                  <dd className="shrink-0 text-muted text-xs">
                    <Keys keys={keys} />
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Modal>
  );
}

function Keys({ keys }: { keys: string }): ReactNode {
  const joint = keys.includes("+") ? " + " : " then ";
  return keys.split(/[+ ]/).map((key, index) => (
    <Fragment key={key}>
      {index > 0 && joint}
      <Key>{key}</Key>
    </Fragment>
  ));
}
