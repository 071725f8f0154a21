import { useMutation } from "@tanstack/react-query";
import { FileUp, FolderUp } from "lucide-react";
import {
  type ChangeEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useRef,
  useState,
} from "react";
import { isClutter, MAX_FOLDER_ENTRIES } from "../../core/folders.ts";
import { Button } from "./button.tsx";
import { Notice } from "./notice.tsx";
import { exact } from "./numbers.ts";

/** `path` starts with the name of the folder that was picked, if one was. */
export type PickedFile = { path: string; file: File };

const TOO_MANY = `That is over the limit of ${exact(MAX_FOLDER_ENTRIES)} files and folders.`;

async function readDropped(entries: FileSystemEntry[]): Promise<PickedFile[]> {
  const picked: PickedFile[] = [];
  for (const entry of entries) {
    if (entries.length > MAX_FOLDER_ENTRIES) throw new Error(TOO_MANY);
    if (entry.isFile) {
      const file = await new Promise<File>((...settle) =>
        (entry as FileSystemFileEntry).file(...settle),
      );
      picked.push({ path: entry.fullPath.slice(1), file });
      continue;
    }
    // A reader gives a folder's entries a hundred at a time, and then none.
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    const next = (): Promise<FileSystemEntry[]> =>
      new Promise((...settle) => reader.readEntries(...settle));
    for (let batch = await next(); batch.length > 0; batch = await next())
      entries.push(...batch.filter(({ name }) => !isClutter(name)));
  }
  return picked;
}

function readChosen(files: File[]): PickedFile[] {
  const picked = files
    .map((file) => ({ path: file.webkitRelativePath || file.name, file }))
    // What was picked may itself be hidden, as `.claude` is.
    .filter(({ path }) => !isClutter(path.replace(/^[^/]*/, "")));
  if (picked.length > MAX_FOLDER_ENTRIES) throw new Error(TOO_MANY);
  return picked;
}

type Props = {
  /** Gets at least one file, sorted by path, without a folder's hidden entries and node_modules. */
  onPick: (files: PickedFile[]) => void;
  /** What the dialog for files offers first, such as `.md,.zip`. */
  accept?: string;
  busy?: boolean;
  /** What may be dropped here. */
  children: ReactNode;
};

/** Takes files or a folder, chosen or dropped anywhere: a near miss would open one in place of the page. */
export function FilePicker({ onPick, accept, busy, children }: Props): ReactNode {
  const files = useRef<HTMLInputElement>(null);
  const folder = useRef<HTMLInputElement>(null);
  const [over, setOver] = useState(false);
  const reading = useMutation({
    async mutationFn({ chosen, dropped }: { chosen: File[]; dropped: FileSystemEntry[] }) {
      const picked = dropped.length > 0 ? await readDropped(dropped) : readChosen(chosen);
      if (picked.length === 0) throw new Error("That folder holds no files.");
      onPick(picked.sort((a, b) => (a.path < b.path ? -1 : 1)));
    },
  });
  const isBusy = busy || reading.isPending;

  const onDrag = useEffectEvent((event: DragEvent) => {
    const { dataTransfer } = event;
    if (!dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (isBusy) dataTransfer.dropEffect = "none";
    setOver(!isBusy && (event.type === "dragover" || event.relatedTarget !== null));
    if (event.type !== "drop" || isBusy) return;
    const dropped = [...dataTransfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
    reading.mutate({ chosen: [...dataTransfer.files], dropped });
  });
  useEffect(() => {
    const done = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const)
      window.addEventListener(type, (event) => onDrag(event), { signal: done.signal });
    return () => done.abort();
  }, []);

  function onChange({ target }: ChangeEvent<HTMLInputElement>): void {
    reading.mutate({ chosen: [...(target.files ?? [])], dropped: [] });
    // Or picking the same file again would be no change.
    target.value = "";
  }

  return (
    <div className="space-y-3">
      <div
        className={`flex flex-wrap items-center gap-x-4 gap-y-3 rounded-xl border border-dashed px-4 py-3.5 ${over ? "border-accent bg-accent-soft" : "border-edge"}`}
      >
        <p className="flex-1 basis-52 text-muted">{children}</p>
        <div className="flex flex-wrap gap-2">
          <Button busy={isBusy} onClick={() => files.current?.click()}>
            <FileUp /> Choose files
          </Button>
          <Button disabled={isBusy} onClick={() => folder.current?.click()}>
            <FolderUp /> Choose a folder
          </Button>
        </div>
        <input ref={files} type="file" multiple hidden accept={accept} onChange={onChange} />
        <input ref={folder} type="file" hidden {...{ webkitdirectory: "" }} onChange={onChange} />
      </div>
      {reading.error && <Notice tone="bad">{reading.error.message}</Notice>}
    </div>
  );
}
