import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Output } from "../../core/api/client.ts";
import { Refusal } from "../../core/errors.ts";
import { type Part, packUpload } from "../../core/skills/upload.ts";
import { excerpt, plural, printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { FilePicker, type PickedFile } from "../ui/file-picker.tsx";
import { Failure } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { changing } from "./queries.ts";

/** Files picked along with a SKILL.md are its references. */
function toParts(picked: PickedFile[]): Part[] {
  const isOneSkill = picked.length > 1 && picked.some(({ path }) => /^skill\.md$/i.test(path));
  return picked.map(({ path, file }) => ({
    kind: isOneSkill || path.includes("/") ? "folder" : "file",
    path,
    content: file,
  }));
}

export function Upload(): ReactNode {
  const upload = useMutation({
    async mutationFn(picked: PickedFile[]) {
      const file = await packUpload(toParts(picked)).catch((error: unknown) => {
        throw error instanceof Refusal
          ? error
          : new Refusal(400, "One of the files could not be read.");
      });
      return changing(api.call("uploadSkills", { file }));
    },
  });
  return (
    <>
      <FilePicker onPick={upload.mutate} busy={upload.isPending}>
        Drop Markdown files, skill folders or zips. A skill replaces one of the same name.
      </FilePicker>
      <Failure error={upload.error} />
      {upload.data && <Result {...upload.data} />}
    </>
  );
}

function Result({ items, leftOut, masked }: Output<"uploadSkills">): ReactNode {
  function sentence(verb: string, replaced: boolean): string {
    const names = items.filter((item) => item.replaced === replaced).map(({ name }) => name);
    if (names.length <= 3) return names.length > 0 ? `${verb} ${names.join(", ")}. ` : "";
    return `${verb} ${plural(names.length, "skill")}: ${excerpt(names.join(", "), 200).replace(/(?<!…)$/, ".")} `;
  }
  return (
    <>
      <Notice tone="good">
        {sentence("Added", false)}
        {sentence("Replaced", true)}
        {items.some(({ replaced }) => replaced) && "Switches and bundles are as they were."}
      </Notice>
      {leftOut.length > 0 && (
        <Notice tone="warn">
          <details open={leftOut.length <= 5}>
            <summary>Left out {plural(leftOut.length, "file")}</summary>
            <ul className="mt-1 text-[13px]">
              {leftOut.map(({ path, reason }) => (
                <li key={path}>
                  <code>{printable(path)}</code>: {reason}
                </li>
              ))}
            </ul>
          </details>
        </Notice>
      )}
      {masked.length > 0 && (
        <Notice tone="warn">One of Rove's own secrets was masked in {masked.join(", ")}.</Notice>
      )}
    </>
  );
}
