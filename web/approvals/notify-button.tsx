import { Bell, BellRing } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";
import { CAN_NOTIFY, useNotifying } from "./notifications.ts";

/** Says why notifications cannot be shown, or else shows one, so that the person sees what they get. */
async function tryNotifying(): Promise<string | undefined> {
  if ((await Notification.requestPermission()) !== "granted")
    return "This browser does not let Rove notify you. Allow notifications in its settings for this site, then try again.";
  try {
    new Notification("Notifications are on", { body: "They arrive while a tab of Rove is open." });
    return undefined;
  } catch {
    // Phones allow them only from a service worker.
    return "This browser cannot show Rove's notifications. A desktop browser can.";
  }
}

type Props = { onProblem: (problem: string | undefined) => void };

export function NotifyButton({ onProblem }: Props): ReactNode {
  const [isOn, set] = useNotifying();
  if (!CAN_NOTIFY) return null;

  async function toggle(): Promise<void> {
    const problem = isOn ? undefined : await tryNotifying();
    onProblem(problem);
    set(!isOn && !problem);
  }

  const Icon = isOn ? BellRing : Bell;
  return (
    <Button
      look="quiet"
      size="small"
      aria-pressed={isOn}
      className="aria-pressed:bg-accent-soft aria-pressed:text-accent"
      onClick={toggle}
    >
      <Icon className="size-3.5" />
      <span className="max-sm:sr-only">Notify me</span>
    </Button>
  );
}
