import { GUARD_TOOL, PART_LABELS, PARTS, type PartName, planOf } from "../../core/guards.ts";
import { type Json, type JsonObject, parseJson } from "../../core/json.ts";
import { revealed } from "../../core/text.ts";

/** A command's `reason` explains it to the approver. Another tool's may be part of what it does. */
export function isStatedReason(tool: string, name: string): boolean {
  return (tool === "run_command" || tool === GUARD_TOOL) && name === "reason";
}

/**
 * Text for a form, with each invisible character as its marker. A browser would otherwise rewrite
 * line endings, and hide from the editor what the card had shown. Padding is left as it is.
 */
export function spellOut(text: string): string {
  return Array.from(text, revealed).join("");
}

/** Undoes `spellOut`. */
export function unspell(text: string): string {
  return text.replace(/⟨U\+((?:10|[0-9A-F])?[0-9A-F]{4})⟩/g, (_, hex: string) =>
    String.fromCodePoint(Number.parseInt(hex, 16)),
  );
}

export type EditField = {
  name: string;
  label: string;
  kind: "text" | "value";
  text: string;
  /** Left empty, it is left out. */
  optional?: true;
  options?: string[];
  /** Set for an argument of one of a guarded change's calls. */
  part?: PartName;
};

const COMMAND_FIELDS: Omit<EditField, "text">[] = [
  { name: "command", label: "Command", kind: "text" },
  {
    name: "access",
    label: "Access",
    kind: "text",
    optional: true,
    options: ["sandbox", "network", "host"],
  },
  { name: "timeoutSeconds", label: "Time limit in seconds", kind: "value", optional: true },
];

const GUARD_FIELDS: Omit<EditField, "text">[] = [
  { name: "periodSeconds", label: "Seconds to go on checking", kind: "value" },
  { name: "intervalSeconds", label: "Seconds between checks", kind: "value" },
];

/** The stated reason gets no field: an editor's words do not belong in the model's mouth. */
export function fieldsOf(tool: string, input: JsonObject): EditField[] {
  const plan = planOf({ tool, input });
  if (plan) {
    const { periodSeconds, intervalSeconds } = plan;
    const parts = PARTS.flatMap((part) =>
      fieldsOf(plan[part].tool, plan[part].input).map((field) => ({
        ...field,
        part,
        label: `${PART_LABELS[part]}: ${field.label}`,
      })),
    );
    return [...parts, ...ownFields(GUARD_FIELDS, tool, { periodSeconds, intervalSeconds })];
  }
  return ownFields(tool === "run_command" ? COMMAND_FIELDS : [], tool, input);
}

function ownFields(known: Omit<EditField, "text">[], tool: string, input: JsonObject): EditField[] {
  const others = Object.entries(input)
    .filter(([name]) => !isStatedReason(tool, name) && !known.some((each) => each.name === name))
    .map(([name, value]) => ({
      name,
      label: revealed(name),
      kind: typeof value === "string" ? ("text" as const) : ("value" as const),
    }));
  return [...known, ...others].map((field) => {
    const value = input[field.name];
    if (value === undefined) return { ...field, text: "" };
    return { ...field, text: spellOut(typeof value === "string" ? value : JSON.stringify(value)) };
  });
}

/** The argument that was typed into a field, or undefined if it cannot be read. */
export function readField({ kind }: EditField, typed: string): Json | undefined {
  return kind === "text" ? unspell(typed) : parseJson(unspell(typed));
}

/** `typed` has one text for each field. Arguments whose fields were not touched stay as they are. */
export function applyEdits(input: JsonObject, fields: EditField[], typed: string[]): JsonObject {
  function editsTo(given: JsonObject, part?: PartName): JsonObject {
    const edited = new Map(Object.entries(given));
    for (const [index, field] of fields.entries()) {
      const text = typed[index] ?? field.text;
      if (field.part !== part || text === field.text) continue;
      const value = field.optional && !text.trim() ? undefined : readField(field, text);
      if (value === undefined) edited.delete(field.name);
      else edited.set(field.name, value);
    }
    return Object.fromEntries(edited);
  }

  const edited = editsTo(input);
  const plan = fields.some(({ part }) => part) && planOf({ tool: GUARD_TOOL, input });
  if (!plan) return edited;
  for (const part of PARTS)
    edited[part] = { ...plan[part], input: editsTo(plan[part].input, part) };
  return edited;
}
