import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { z } from "zod";
import type { Json, JsonObject } from "../../core/json.ts";
import type { PageAction } from "../../core/plugins/pages.ts";
import { printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Choice } from "../ui/choice.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Checkbox, Field, Fieldset, Form, Refused, TextArea } from "../ui/form.tsx";
import { fieldsOf, readFields, type SchemaField } from "./fields.ts";

function show(value: Json | undefined): string {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

function Control({ field }: { field: SchemaField }): ReactNode {
  const { name, required, initial } = field;
  const label = printable(field.label) + (required ? "" : " (optional)");
  const hint = field.hint && printable(field.hint);
  const noting = (note: string): string => (hint ? `${hint} ${note}` : note);
  switch (field.kind) {
    case "group":
      return (
        <Fieldset {...{ name, label, hint }}>
          <div className="space-y-4 border-l pl-4">
            {field.fields.map((each) => (
              <Control key={each.name} field={each} />
            ))}
          </div>
        </Fieldset>
      );
    case "checkbox":
      return (
        <div>
          <Checkbox name={name} label={label} defaultChecked={initial === true} />
          {hint && <p className="mt-1.5 text-[13px] text-muted">{hint}</p>}
        </div>
      );
    case "choice": {
      const options = field.options.map((option, index) => ({ value: String(index), option }));
      const chosen = options.find(({ option }) => option === initial)?.value ?? "";
      return (
        <Choice {...{ name, label, hint }} defaultValue={chosen}>
          <option value="">{required ? "Pick one" : "Not given"}</option>
          {options.map(({ value, option }) => (
            <option key={value} value={value}>
              {printable(show(option))}
            </option>
          ))}
        </Choice>
      );
    }
    case "list": {
      const lines = Array.isArray(initial) ? initial.map(show).join("\n") : "";
      return (
        <TextArea
          {...{ name, label }}
          hint={noting("One on each line.")}
          rows={3}
          defaultValue={lines}
        />
      );
    }
    case "json":
      return (
        <TextArea
          {...{ name, label }}
          hint={noting("As JSON.")}
          rows={3}
          className="font-mono"
          defaultValue={JSON.stringify(initial)}
        />
      );
    case "text":
      return (
        <TextArea
          {...{ name, label, hint }}
          rows={1}
          className="field-sizing-content"
          defaultValue={show(initial)}
        />
      );
    default:
      return (
        <Field
          {...{ name, label, hint }}
          required={false}
          inputMode="decimal"
          defaultValue={show(initial)}
        />
      );
  }
}

type Props = { pluginId: string; action: PageAction; onClose: () => void };

export function ActionForm({ pluginId, action, onClose }: Props): ReactNode {
  const fields = fieldsOf(action.inputSchema);
  const schema = z.record(z.string(), z.string()).transform((typed, context) =>
    readFields(fields, typed, (name, message) => {
      context.addIssue({ code: "custom", path: [name], message });
      return undefined;
    }),
  );
  const run = useMutation({
    mutationFn: (input: JsonObject) =>
      api.call("runAction", { body: { pluginId, action: action.id, input } }),
    onSuccess: onClose,
  });
  return (
    <Modal title={printable(action.name)} onClose={onClose}>
      <Form schema={schema} onSubmit={(input) => run.mutate(input)} error={run.error}>
        <p className="whitespace-pre-wrap text-muted">{printable(action.description)}</p>
        {fields.map((field) => (
          <Control key={field.name} field={field} />
        ))}
        <Refused />
        <Button type="submit" look="primary" className="self-start" busy={run.isPending}>
          Ask to run
        </Button>
      </Form>
    </Modal>
  );
}
