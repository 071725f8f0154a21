import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { Wanted } from "../../core/plugins/installation.ts";
import type { Format } from "../../core/plugins/release.ts";
import { FORMAT_NAMES } from "../../core/plugins/review.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Choice } from "../ui/choice.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Field, Form, Refused } from "../ui/form.tsx";
import { changing } from "./queries.ts";

type Props = {
  repos: string[];
  format?: Format;
  onClose: (preparedDigest?: string) => void;
};

export function PrepareForm({ repos, format, onClose }: Props): ReactNode {
  const navigate = useNavigate();
  const prepare = useMutation({
    mutationFn: (body: Wanted) => changing(api.call("preparePlugin", { body })),
    onSuccess({ id, digest }) {
      onClose(digest);
      return navigate({ to: "/settings/plugins", search: { id } });
    },
  });
  return (
    <Modal title="Prepare a release" onClose={() => onClose()}>
      <Form schema={Wanted} onSubmit={(body) => prepare.mutate(body)} error={prepare.error}>
        <p className="text-muted">
          Rove fetches and verifies it for you to review. Nothing of it runs, and an active version
          stays active.
        </p>
        <Choice name="repo" label="Repository">
          {repos.map((repo) => (
            <option key={repo}>{repo}</option>
          ))}
        </Choice>
        <Field name="tag" label="Tag" hint="Of a published release, such as v1.2.0." />
        <Choice name="format" label="Format" defaultValue={format}>
          {Object.entries(FORMAT_NAMES).map(([value, name]) => (
            <option key={value} value={value}>
              {name}
            </option>
          ))}
        </Choice>
        <Refused />
        <Button type="submit" look="primary" busy={prepare.isPending} className="self-start">
          Prepare
        </Button>
      </Form>
    </Modal>
  );
}
