import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { gistOf, type Recording } from "../../core/cases.ts";
import { printable } from "../../core/text.ts";
import { Arguments } from "../approvals/action.tsx";
import { Button } from "../ui/button.tsx";
import { Checkbox, Fieldset, TextArea } from "../ui/form.tsx";
import { Badge } from "../ui/notice.tsx";
import { List } from "../ui/page.tsx";

/** Keyed by where each first stood, so that removing one disturbs no other. */
export type Keyed = [key: number, recording: Recording][];

type RowProps = {
  recording: Recording;
  isFixed: boolean;
  /** With nothing, it is removed. */
  onChange(recording?: Recording): void;
};

function Row({ recording, isFixed, onChange }: RowProps): ReactNode {
  const { tool, input, anyInput, status, output } = recording;
  return (
    <li>
      <details className="group">
        <summary className="flex list-none items-center gap-2 rounded-xl px-3 py-2 text-[13px]">
          <ChevronRight className="size-3.5 text-muted group-open:rotate-90" />
          <span className="min-w-0 flex-1 truncate">
            <span className="font-medium">{printable(tool)}</span>{" "}
            <span className="text-muted">{printable(gistOf(recording))}</span>
          </span>
          {status !== "succeeded" && <Badge tone="warn">{status}</Badge>}
        </summary>
        <div className="space-y-3 px-3 pb-3">
          <Arguments tool={tool} input={input} />
          <TextArea
            name="output"
            label="Result"
            rows={5}
            spellCheck={false}
            readOnly={isFixed}
            className="font-mono text-[12.5px]"
            value={output}
            onChange={({ target }) => onChange({ ...recording, output: target.value })}
          />
          <div className="flex flex-wrap items-center justify-between gap-2">
            <Checkbox
              label="Use it for any arguments"
              checked={anyInput}
              disabled={isFixed}
              onChange={({ target }) => onChange({ ...recording, anyInput: target.checked })}
            />
            {!isFixed && (
              <Button look="quiet" size="small" onClick={() => onChange()}>
                Leave out
              </Button>
            )}
          </div>
        </div>
      </details>
    </li>
  );
}

type Props = { recordings: Keyed; isFixed: boolean; onChange(recordings: Keyed): void };

export function Recordings({ recordings, isFixed, onChange }: Props): ReactNode {
  const replace = (key: number, changed?: Recording): Keyed =>
    recordings.flatMap(
      (each): Keyed => (each[0] !== key ? [each] : changed ? [[key, changed]] : []),
    );
  return (
    <Fieldset
      name="recordings"
      label="Recorded tool results"
      hint="No tool really runs. A call gets its recorded result, or is told that there is none."
    >
      {recordings.length === 0 ? (
        <p className="text-muted">None.</p>
      ) : (
        <List>
          {recordings.map(([key, recording]) => (
            <Row
              key={key}
              {...{ recording, isFixed }}
              onChange={(changed) => onChange(replace(key, changed))}
            />
          ))}
        </List>
      )}
    </Fieldset>
  );
}
