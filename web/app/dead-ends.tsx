import { Link } from "@tanstack/react-router";
import { Compass, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { Button, buttonStyle } from "../ui/button.tsx";
import { Empty } from "../ui/states.tsx";
import { useTitle } from "../ui/tab.ts";

export function NotFound(): ReactNode {
  useTitle("Not found");
  return (
    <Empty icon={Compass} title="There is nothing here">
      <p>The address may be mistyped, or belong to someone else's conversation.</p>
      <Link to="/" className={buttonStyle()}>
        Go to the chat
      </Link>
    </Empty>
  );
}

export function Crashed(): ReactNode {
  return (
    <Empty icon={Unplug} title="This page could not be loaded">
      <p>Rove may be restarting, or you may be offline. Your drafts are kept.</p>
      <Button onClick={() => location.reload()}>Reload</Button>
    </Empty>
  );
}
