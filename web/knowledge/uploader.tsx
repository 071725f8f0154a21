import { useMutation } from "@tanstack/react-query";
import { useBlocker } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import type { Upload } from "../../core/api/knowledge.ts";
import { FORMATS, formatOf, MAX_DOCUMENT_BYTES, TOO_LARGE } from "../../core/knowledge.ts";
import { plural } from "../../core/text.ts";
import { api, explain, leaveIfSignedOut } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { FilePicker, type PickedFile } from "../ui/file-picker.tsx";
import { Field } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { exact } from "../ui/numbers.ts";
import { Progress } from "./progress.tsx";
import { refreshKnowledge } from "./queries.ts";

type Result = PickedFile & { change: Upload["change"] | "skipped" | "failed"; problem?: string };

async function send({ path, file }: PickedFile, replace: boolean): Promise<Result> {
  if (!formatOf(path)) return { path, file, change: "skipped" };
  if (file.size > MAX_DOCUMENT_BYTES) return { path, file, change: "failed", problem: TOO_LARGE };
  try {
    const query = { path, replace: `${replace}` } as const;
    return { path, file, change: (await api.call("uploadDocument", { query, file })).change };
  } catch (error) {
    leaveIfSignedOut(error);
    return { path, file, change: "failed", problem: explain(error) };
  }
}

const MAX_NAMED = 8;

function Files({ results }: { results: Result[] }): ReactNode {
  return (
    <ul className="mt-1 text-[13px]">
      {results.slice(0, MAX_NAMED).map(({ path, problem }) => (
        <li key={path}>{problem ? `${path}: ${problem}` : path}</li>
      ))}
      {results.length > MAX_NAMED && <li>and {exact(results.length - MAX_NAMED)} more</li>}
    </ul>
  );
}

/** A browser tells nothing of where a file came from, so one with a known name replaces only when asked to. */
export function Uploader(): ReactNode {
  const [into, setInto] = useState("");
  const [done, setDone] = useState(0);
  const upload = useMutation({
    async mutationFn({ files, replace }: { files: PickedFile[]; replace: boolean }) {
      const results: Result[] = [];
      for (const file of files) {
        setDone(results.length);
        results.push(await send(file, replace));
      }
      return results;
    },
    onSettled: refreshKnowledge,
  });
  // Uploads go on while another of Rove's screens shows, but not once the tab has closed.
  useBlocker({ shouldBlockFn: () => false, enableBeforeUnload: upload.isPending });

  const having = (change: Result["change"]): Result[] =>
    upload.data?.filter((result) => result.change === change) ?? [];
  const [kept, skipped, failed] = [having("kept"), having("skipped"), having("failed")];
  const summary = (["added", "replaced", "unchanged"] as const)
    .filter((change) => having(change).length > 0)
    .map((change) => `${exact(having(change).length)} ${change}`);
  const total = upload.variables?.files.length ?? 0;

  function onPick(picked: PickedFile[]): void {
    const prefix = into.trim() && `${into.trim()}/`;
    const files = picked.map(({ path, file }) => ({ path: prefix + path, file }));
    upload.mutate({ files, replace: false });
  }

  return (
    <div className="space-y-3">
      <Field
        name="into"
        label="Folder for new files (optional)"
        className="sm:max-w-xs"
        hint="Keeps them apart from others of the same name."
        required={false}
        value={into}
        onChange={({ target }) => setInto(target.value)}
      />
      <FilePicker onPick={onPick} accept={[...FORMATS.keys()].join()} busy={upload.isPending}>
        Drop Markdown, text, HTML or PDF files here, or a folder of them.
      </FilePicker>
      {upload.isPending && (
        <Progress
          label={`Uploaded ${exact(done)} of ${plural(total, "file")}`}
          done={done}
          total={total}
        />
      )}
      {summary.length > 0 && <Notice tone="neutral">Uploaded: {summary.join(", ")}.</Notice>}
      {kept.length > 0 && (
        <Notice
          tone="warn"
          action={
            <div className="flex gap-2">
              <Button size="small" onClick={() => upload.mutate({ files: kept, replace: true })}>
                Replace {plural(kept.length, "document")}
              </Button>
              <Button size="small" onClick={upload.reset}>
                Keep the old
              </Button>
            </div>
          }
        >
          Already here, with other content:
          <Files results={kept} />
        </Notice>
      )}
      {failed.length > 0 && (
        <Notice tone="bad">
          Not uploaded:
          <Files results={failed} />
        </Notice>
      )}
      {skipped.length > 0 && (
        <Notice tone="neutral">
          Skipped, as not Markdown, text, HTML or PDF:
          <Files results={skipped} />
        </Notice>
      )}
    </div>
  );
}
