import { Refusal } from "../core/errors.ts";
import { type Found, findSkills, type SourceFile, toTreePath } from "../core/skills/find.ts";
import { MAX_UNPACKED_BYTES, MAX_UPLOAD_ENTRIES } from "../core/skills/skill.ts";
import { checkUpload } from "../core/skills/upload.ts";
import { readZip } from "./zip.ts";

const NEITHER = "Send a zip, or a multipart form whose parts are files named `file` or `folder`.";

function isZip(bytes: Buffer): boolean {
  return ["504b0304", "504b0506"].includes(bytes.toString("hex", 0, 4));
}

/** A form's first line is its boundary, so whatever type the client called it makes no difference. */
async function readForm(body: Buffer<ArrayBuffer>): Promise<FormData> {
  const boundary = /^--([\w'()+,./:=?-]{1,70})\r\n/.exec(body.toString("latin1", 0, 80))?.[1];
  if (!boundary) throw new Refusal(400, NEITHER);
  const next = `\r\n--${boundary}`;
  for (let at = body.indexOf(next), count = 1; at >= 0; at = body.indexOf(next, at + 1))
    checkUpload(count++, body.length);
  const headers = { "content-type": `multipart/form-data; boundary="${boundary}"` };
  return new Response(body, { headers }).formData().catch(() => {
    throw new Refusal(400, NEITHER);
  });
}

/** The skills in a zip, or in a form of Markdown files, zips and folders. */
export async function readUpload(
  body: Buffer<ArrayBuffer>,
  mask: (text: string) => string,
): Promise<Found> {
  const left = { entries: MAX_UPLOAD_ENTRIES, bytes: MAX_UNPACKED_BYTES };
  if (isZip(body)) return findSkills({ trees: [await readZip("", body, left)] }, mask);

  const lone: SourceFile[] = [];
  const inFolders: SourceFile[] = [];
  const trees: SourceFile[][] = [];
  for (const [kind, part] of await readForm(body)) {
    if (typeof part === "string" || !["file", "folder"].includes(kind))
      throw new Refusal(400, NEITHER);
    const file = { path: toTreePath(part.name), bytes: Buffer.from(await part.arrayBuffer()) };
    if (kind === "folder") inFolders.push(file);
    else if (isZip(file.bytes)) trees.push(await readZip(file.path, file.bytes, left));
    else lone.push(file);
  }
  const folders = Map.groupBy(inFolders, ({ path }) => path.slice(0, path.indexOf("/") + 1));
  // Files at the very top make all of it one tree.
  trees.push(...(folders.has("") ? [inFolders] : folders.values()));
  return findSkills({ lone, trees }, mask);
}

/** One Markdown file, which takes `name` unless it has its own. */
export function readMarkdown(
  bytes: Buffer,
  name: string | undefined,
  mask: (text: string) => string,
): Found {
  if (isZip(bytes)) throw new Refusal(415, "Send a zip to POST /api/skill-library/upload.");
  return findSkills({ lone: [{ path: "SKILL.md", bytes, name }] }, mask);
}
