import type { ReactNode } from "react";
import { Modal } from "../ui/dialog.tsx";
import { ShownOnce } from "../ui/secret.tsx";

export function NewSecret({ secret, onClose }: { secret: string; onClose: () => void }): ReactNode {
  return (
    <Modal title="Copy the trigger's secret" onClose={onClose}>
      <ShownOnce label="Secret" value={secret} onDone={onClose}>
        It is shown only now. Whoever has it can start runs as you. Give it to Alertmanager or
        Grafana as a bearer token.
      </ShownOnce>
    </Modal>
  );
}
