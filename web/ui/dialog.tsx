import { AlertDialog } from "@base-ui/react/alert-dialog";
import { Dialog } from "@base-ui/react/dialog";
import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Button, buttonStyle } from "./button.tsx";
import { Failure } from "./form.tsx";

const BACKDROP = "fixed inset-0 bg-scrim";
const POPUP =
  "wrap-anywhere fixed top-1/2 left-1/2 max-h-[calc(100dvh-2rem)] w-[calc(100vw-2rem)] -translate-1/2 space-y-4 overflow-y-auto rounded-2xl border bg-card p-6 shadow-float outline-none";
const TITLE = "font-semibold text-lg tracking-tight";

type ModalProps = { title: string; onClose: () => void; children: ReactNode };

/** Open for as long as it is rendered. A stray click outside does not discard what was typed. */
export function Modal({ title, onClose, children }: ModalProps): ReactNode {
  return (
    <Dialog.Root open onOpenChange={onClose} disablePointerDismissal>
      <Dialog.Portal>
        <Dialog.Backdrop className={BACKDROP} />
        <Dialog.Popup className={`${POPUP} max-w-lg`}>
          <Dialog.Title className={`${TITLE} pr-8`}>{title}</Dialog.Title>
          <div className="mb-0">{children}</div>
          <Dialog.Close
            aria-label="Close"
            className={`${buttonStyle("quiet", "icon")} absolute top-5 right-4`}
          >
            <X />
          </Dialog.Close>
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

type ConfirmProps = {
  verb: string;
  subject: string;
  onConfirm: () => Promise<unknown>;
  /** For a button that stands alone, and not in a row that names its subject. */
  standalone?: boolean;
  /** What will follow. */
  children: ReactNode;
};

/** A button for something that cannot be undone. It asks first. */
export function Confirm(props: ConfirmProps): ReactNode {
  const { verb, subject, standalone } = props;
  const [open, setOpen] = useState(false);
  const trigger = useRef<HTMLButtonElement>(null);
  // The button often goes with its row. The keyboard then carries on in the same section.
  const section = useRef<HTMLElement>(null);
  return (
    <AlertDialog.Root open={open} onOpenChange={setOpen}>
      <AlertDialog.Trigger
        ref={trigger}
        onClick={({ currentTarget }) => {
          section.current = currentTarget.closest("section");
        }}
        aria-label={`${verb} ${subject}`}
        className={standalone ? buttonStyle() : buttonStyle("quiet", "small")}
      >
        {standalone ? `${verb} ${subject}` : verb}
      </AlertDialog.Trigger>
      <AlertDialog.Portal>
        <Question
          {...props}
          onClose={() => setOpen(false)}
          finalFocus={() => trigger.current ?? section.current}
        />
      </AlertDialog.Portal>
    </AlertDialog.Root>
  );
}

type QuestionProps = ConfirmProps & { onClose: () => void; finalFocus?: () => HTMLElement | null };

/** `Confirm` without its button, as for a menu's item. Open for as long as it is rendered. */
export function ConfirmDialog(props: QuestionProps): ReactNode {
  return (
    <AlertDialog.Root open onOpenChange={props.onClose}>
      <AlertDialog.Portal>
        <Question {...props} />
      </AlertDialog.Portal>
    </AlertDialog.Root>
  );
}

function Question(props: QuestionProps): ReactNode {
  const { verb, subject, standalone, onConfirm, onClose, finalFocus, children } = props;
  const confirm = useMutation({ mutationFn: onConfirm, onSuccess: onClose });
  return (
    <>
      <AlertDialog.Backdrop className={BACKDROP} />
      <AlertDialog.Popup finalFocus={finalFocus} className={`${POPUP} max-w-md`}>
        <AlertDialog.Title className={TITLE}>
          {verb} {subject}?
        </AlertDialog.Title>
        <AlertDialog.Description className="text-muted">{children}</AlertDialog.Description>
        <Failure error={confirm.error} />
        <div className="flex justify-end gap-2 pt-1">
          <AlertDialog.Close className={buttonStyle()}>
            {verb === "Cancel" ? "Back" : "Cancel"}
          </AlertDialog.Close>
          <Button look="danger" busy={confirm.isPending} onClick={() => confirm.mutate()}>
            {standalone ? `${verb} ${subject}` : verb}
          </Button>
        </div>
      </AlertDialog.Popup>
    </>
  );
}
