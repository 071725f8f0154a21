import { Dialog } from "@base-ui/react/dialog";
import { Link, Outlet, useRouter } from "@tanstack/react-router";
import { Menu, WifiOff } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { FreezeBanner } from "../approvals/freeze-banner.tsx";
import { useLiveApprovals, usePendingCount } from "../approvals/live.ts";
import { buttonStyle } from "../ui/button.tsx";
import { onDemand } from "../ui/on-demand.tsx";
import { Wordmark } from "../ui/page.tsx";
import { usePendingInTab } from "../ui/tab.ts";
import { queryClient } from "./api.ts";
import { type ShellDialog, useShortcuts } from "./shortcuts.ts";
import { ApprovalsLink, Sidebar } from "./sidebar.tsx";
import { useConnectionDown } from "./stream.ts";

const SearchDialog = onDemand(async () => (await import("../chat/search-dialog.tsx")).SearchDialog);
const ShortcutsDialog = onDemand(
  async () => (await import("./shortcuts-dialog.tsx")).ShortcutsDialog,
);

/** The frame around every screen of a signed-in person. */
export function Shell(): ReactNode {
  const [dialog, setDialog] = useState<ShellDialog>();
  const close = (): void => setDialog(undefined);
  useLiveApprovals();
  usePendingInTab(usePendingCount());
  useShortcuts(setDialog);
  return (
    <div className="flex h-dvh">
      <a
        href="#main"
        className={`${buttonStyle("primary")} fixed top-2 left-2 z-10 not-focus:-translate-y-20`}
      >
        Skip to content
      </a>
      <div className="w-66 shrink-0 border-r max-md:hidden">
        <Sidebar onOpen={setDialog} />
      </div>
      <div className="flex min-w-0 flex-1 flex-col">
        <PhoneBar onOpen={setDialog} />
        <main id="main" tabIndex={-1} className="flex min-h-0 flex-1 flex-col outline-none">
          <ConnectionNotice />
          <FreezeBanner />
          <Outlet />
        </main>
      </div>
      {dialog === "search" && <SearchDialog onClose={close} />}
      {dialog === "shortcuts" && <ShortcutsDialog onClose={close} />}
    </div>
  );
}

function PhoneBar({ onOpen }: { onOpen: (dialog: ShellDialog) => void }): ReactNode {
  const router = useRouter();
  const [open, setOpen] = useState(false);
  useEffect(() => router.subscribe("onResolved", () => setOpen(false)), [router]);
  return (
    <header className="flex h-13 shrink-0 items-center gap-1 border-b bg-panel px-2 md:hidden">
      <Dialog.Root open={open} onOpenChange={setOpen}>
        <Dialog.Trigger aria-label="Open navigation" className={buttonStyle("quiet", "icon")}>
          <Menu className="size-5" />
        </Dialog.Trigger>
        <Dialog.Portal>
          <Dialog.Backdrop className="fixed inset-0 bg-scrim" />
          <Dialog.Popup
            aria-label="Navigation"
            className="fixed inset-y-0 left-0 w-72 shadow-float outline-none data-starting-style:-translate-x-full motion-safe:transition-transform"
          >
            <Sidebar
              onOpen={(dialog) => {
                setOpen(false);
                onOpen(dialog);
              }}
            />
            <Dialog.Close className="sr-only">Close navigation</Dialog.Close>
          </Dialog.Popup>
        </Dialog.Portal>
      </Dialog.Root>
      <Link to="/" className="mr-auto">
        <Wordmark />
      </Link>
      <div>
        <ApprovalsLink />
      </div>
    </header>
  );
}

function ConnectionNotice(): ReactNode {
  const down = useConnectionDown();
  useEffect(() => {
    // Whatever failed or changed during the gap is read again when it ends.
    return down ? () => void queryClient.invalidateQueries() : undefined;
  }, [down]);
  return (
    <div role="status">
      {down && (
        <p className="flex items-center justify-center gap-2 bg-warn-soft px-4 py-2 text-warn">
          <WifiOff />
          Connection lost. {navigator.onLine ? "Reconnecting…" : "You seem to be offline."}
        </p>
      )}
    </div>
  );
}
