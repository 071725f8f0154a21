import { Refusal } from "../errors.ts";
import { overLimit } from "../text.ts";
import { MAX_UPLOAD_BYTES, MAX_UPLOAD_ENTRIES } from "./skill.ts";

/** A `file` stands alone: Markdown or a zip. The `folder` parts make trees, by their paths. */
export type Part = { kind: "file" | "folder"; path: string; content: Blob };

/** Refuses what the server would, before anything is read. */
export function checkUpload(count: number, bytes: number): void {
  if (count > MAX_UPLOAD_ENTRIES)
    throw new Refusal(413, overLimit("This upload", MAX_UPLOAD_ENTRIES, "files"));
  if (bytes > MAX_UPLOAD_BYTES)
    throw new Refusal(413, overLimit("This upload", MAX_UPLOAD_BYTES, "MB"));
}

/** The body for `uploadSkills`. */
export async function packUpload(parts: Part[]): Promise<Blob> {
  checkUpload(
    parts.length,
    parts.reduce((sum, { content }) => sum + content.size, 0),
  );
  const form = new FormData();
  for (const { kind, path, content } of parts) form.append(kind, content, path);
  return new Response(form).blob();
}
