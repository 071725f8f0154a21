import { useMutation } from "@tanstack/react-query";
import { Boxes, Plus } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { z } from "zod";
import type { Bundle, ListedSkill } from "../../core/api/skills.ts";
import { createSkillSearch } from "../../core/skills/search.ts";
import { Name } from "../../core/skills/skill.ts";
import { excerpt, plural } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Confirm, Modal } from "../ui/dialog.tsx";
import { Checkbox, Failure, Field, Form, Refused } from "../ui/form.tsx";
import { exact } from "../ui/numbers.ts";
import { List, ListItem } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { changing, type Library } from "./queries.ts";
import { Toggle } from "./toggle.tsx";

const Named = z.object({ name: Name });

export function Bundles({ skills, bundles }: Library): ReactNode {
  const [editing, setEditing] = useState<{ bundle?: Bundle }>();
  const [error, setError] = useState<Error | null>(null);
  return (
    <>
      <div className="flex flex-wrap items-center gap-x-4 gap-y-3">
        <p className="flex-1 basis-48 text-muted">
          A skill in bundles is active only while at least one of them is enabled.
        </p>
        <Button onClick={() => setEditing({})}>
          <Plus />
          New bundle
        </Button>
      </div>
      <Failure error={error} />
      {bundles.length === 0 ? (
        <Empty icon={Boxes} title="No bundles yet">
          <p>Group skills to switch them on and off together.</p>
        </Empty>
      ) : (
        <List>
          {bundles.map((bundle) => {
            const { name, enabled, skills: members } = bundle;
            const params = { name };
            const detail = [plural(members.length, "skill"), excerpt(members.join(", "), 140)];
            return (
              <ListItem key={name} title={name} detail={detail.filter(Boolean).join(": ")}>
                <Toggle
                  label="Enabled"
                  subject={name}
                  on={enabled}
                  onSwitch={(on) =>
                    changing(api.call("changeBundle", { params, body: { enabled: on } }))
                  }
                  onError={setError}
                />
                <Button
                  look="quiet"
                  size="small"
                  aria-label={`Edit ${name}`}
                  onClick={() => setEditing({ bundle })}
                >
                  Edit
                </Button>
                <Confirm
                  verb="Remove"
                  subject={name}
                  onConfirm={() => changing(api.call("removeBundle", { params }))}
                >
                  Its skills stay. Any that only this bundle kept off are disabled, so none becomes
                  active.
                </Confirm>
              </ListItem>
            );
          })}
        </List>
      )}
      {editing && <BundleForm {...editing} skills={skills} onClose={() => setEditing(undefined)} />}
    </>
  );
}

type FormProps = { bundle?: Bundle; skills: ListedSkill[]; onClose: () => void };

function BundleForm({ bundle, skills, onClose }: FormProps): ReactNode {
  const [chosen, setChosen] = useState(new Set(bundle?.skills));
  const [words, setWords] = useState("");
  const found = useMemo(() => createSkillSearch(skills), [skills])(words).map(({ name }) => name);
  const save = useMutation({
    mutationFn({ name }: { name: string }) {
      const existing = skills.map((skill) => skill.name);
      const wanted = existing.filter((each) => chosen.has(each));
      if (!bundle) return changing(api.call("createBundle", { body: { name, skills: wanted } }));
      const before = new Set(bundle.skills);
      const add = wanted.filter((each) => !before.has(each));
      const drop = existing.filter((each) => before.has(each) && !chosen.has(each));
      return changing(api.call("changeBundle", { params: { name }, body: { add, drop } }));
    },
    onSuccess: onClose,
  });

  function choose(names: string[], on: boolean): void {
    const next = new Set(chosen);
    for (const name of names) next[on ? "add" : "delete"](name);
    setChosen(next);
  }

  return (
    <Modal title={bundle ? "Edit bundle" : "New bundle"} onClose={onClose}>
      <Form schema={Named} onSubmit={(values) => save.mutate(values)} error={save.error}>
        <Field
          name="name"
          label="Name"
          autoComplete="off"
          defaultValue={bundle?.name}
          readOnly={Boolean(bundle)}
        />
        <Field
          name="words"
          label="Find skills"
          type="search"
          required={false}
          value={words}
          onChange={({ target }) => setWords(target.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
        <fieldset
          aria-label="Skills in the bundle"
          className="h-56 min-w-0 space-y-2.5 overflow-y-auto rounded-lg border p-3"
        >
          {found.length === 0 && <p className="text-muted">No skill matches.</p>}
          {found.length > 1 && (
            <div className="border-b pb-2.5 font-medium">
              <Checkbox
                label={`All ${exact(found.length)}`}
                checked={found.every((name) => chosen.has(name))}
                onChange={({ target }) => choose(found, target.checked)}
              />
            </div>
          )}
          {found.map((name) => (
            <Checkbox
              key={name}
              label={name}
              checked={chosen.has(name)}
              onChange={({ target }) => choose([name], target.checked)}
            />
          ))}
        </fieldset>
        <Refused />
        <div className="flex items-center gap-3">
          <Button type="submit" look="primary" busy={save.isPending}>
            Save bundle
          </Button>
          <span role="status" className="text-muted">
            {plural(chosen.size, "skill")}
          </span>
        </div>
      </Form>
    </Modal>
  );
}
