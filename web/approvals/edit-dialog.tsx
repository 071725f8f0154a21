import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { z } from "zod";
import type { Approval } from "../../core/approvals.ts";
import type { JsonObject } from "../../core/json.ts";
import { api, patience } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Choice } from "../ui/choice.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Failure, Field, Form, TextArea } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { applyEdits, type EditField, fieldsOf, readField } from "./edits.ts";

type Props = { approval: Approval; onSaved: (stored: Approval) => void; onClose: () => void };

export function EditDialog({ approval, onSaved, onClose }: Props): ReactNode {
  // The edit names the action that it began from, so that it cannot overwrite someone else's.
  const [{ id, tool, input, digest }] = useState(approval);
  const fields = fieldsOf(tool, input);
  const save = useMutation({
    mutationFn: (edited: JsonObject) =>
      api.call("editApproval", {
        params: { id },
        body: { digest, input: edited },
        signal: patience(),
      }),
    onSuccess: onSaved,
  });
  const schema = z.object(Object.fromEntries(fields.map(textSchema).entries()));
  const overtaken = approval.digest !== digest || approval.status !== "pending";

  return (
    <Modal title="Edit this request" onClose={onClose}>
      <Form
        schema={schema}
        onSubmit={(typed) => save.mutate(applyEdits(input, fields, Object.values(typed)))}
      >
        <p className="text-muted">
          Saving makes a new action: policy is checked again and earlier votes are void. It is not
          an approval.
        </p>
        {fields.map((field, index) => (
          <Control key={`${field.part} ${field.name}`} name={String(index)} field={field} />
        ))}
        {overtaken && save.isIdle && (
          <Notice tone="warn">
            This request was changed or settled while you were editing. Close this to see how it
            stands.
          </Notice>
        )}
        <Failure error={save.error} />
        <div className="flex gap-2">
          <Button type="submit" look="primary" busy={save.isPending}>
            Save as new action
          </Button>
          <Button look="quiet" onClick={onClose}>
            Cancel
          </Button>
        </div>
      </Form>
    </Modal>
  );
}

function textSchema(field: EditField): z.ZodString {
  return z
    .string()
    .refine(
      (text) => (field.optional && !text.trim()) || readField(field, text) !== undefined,
      field.optional ? "Expected a number" : "Expected a number, true, false or other JSON",
    );
}

function Control({ name, field }: { name: string; field: EditField }): ReactNode {
  const { label, kind, text, optional, options } = field;
  const shared = { name, label, defaultValue: text };
  if (options) {
    return (
      <Choice {...shared}>
        <option value="">Default</option>
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </Choice>
    );
  }
  if (kind === "value")
    return <Field {...shared} required={!optional} placeholder={optional && "Default"} />;
  return (
    <div className="[&_textarea]:field-sizing-content [&_textarea]:min-h-20 [&_textarea]:font-mono [&_textarea]:[unicode-bidi:bidi-override]">
      <TextArea
        {...shared}
        dir="ltr"
        spellCheck={false}
        autoCapitalize="off"
        autoCorrect="off"
        hint={
          text.includes("⟨") &&
          "Each ⟨U+…⟩ stands for one hidden character, which stays unless you delete it."
        }
      />
    </div>
  );
}
