import { showArguments } from "../../core/arguments.ts";
import type { AuditEntry } from "../../core/audit.ts";
import { isJsonObject } from "../../core/json.ts";
import { excerpt, revealed } from "../../core/text.ts";

const MAX_LENGTH = 160;

type Gist = { text: string; code: boolean };

/** One line on what the entry is about: its command, its tool and arguments, and the reason that came with it. */
export function gistOf({ content, details }: AuditEntry): Gist | undefined {
  const input = content?.input;
  if (isJsonObject(input)) {
    const tool = details.tool ?? content?.tool;
    const { command, fields } = showArguments(input);
    const parts =
      command && (tool === "run_command" || !tool)
        ? [command]
        : [
            typeof tool === "string" && revealed(tool),
            command && `command: ${command}`,
            ...fields.map(([name, value]) => `${name}: ${value}`),
          ];
    const call = excerpt(parts.filter(Boolean).join(" · "), MAX_LENGTH);
    const reason = typeof content?.reason === "string" && content.reason;
    return {
      text: reason ? `${call} · “${excerpt(revealed(reason), MAX_LENGTH)}”` : call,
      code: true,
    };
  }
  const text =
    content?.reason ?? content?.note ?? content?.cause ?? content?.email ?? details.cause;
  return typeof text === "string" && text
    ? { text: excerpt(revealed(text), MAX_LENGTH), code: false }
    : undefined;
}
