import { basename } from "node:path";
import { attachmentRoutes } from "../../core/api/conversations.ts";
import { MAX_ATTACHMENTS, MAX_TEXT_BYTES, readAttachment } from "../../core/attachments.ts";
import { CommandError } from "../errors.ts";
import { readStart } from "../files.ts";
import { checked } from "../options.ts";

/** A file as it was when it was attached. */
export type LocalFile = { name: string; bytes: Buffer<ArrayBuffer> };

/** The files that wait for the next message. */
export class Attachments {
  #files: LocalFile[] = [];

  get files(): readonly LocalFile[] {
    return this.#files;
  }

  /** Refuses at once what the server would refuse later. A file given twice is attached once. */
  async add(path: string): Promise<void> {
    const bytes = await readStart(path, MAX_TEXT_BYTES + 1);
    readAttachment(path, bytes);
    const name = checked(path, attachmentRoutes.uploadAttachment.query.shape.name, basename(path));
    if (this.#files.some((file) => file.name === name && file.bytes.equals(bytes))) return;
    if (this.#files.length === MAX_ATTACHMENTS)
      throw new CommandError(`${path}: A message takes at most ${MAX_ATTACHMENTS} files.`);
    this.#files = [...this.#files, { name, bytes }];
  }

  remove(files: readonly LocalFile[]): void {
    this.#files = this.#files.filter((file) => !files.includes(file));
  }

  describe(): string {
    if (this.#files.length === 0) return "No file is attached; /file PATH attaches one.";
    return `Your next message takes ${this.#files.map(({ name }) => name).join(", ")}.`;
  }
}
