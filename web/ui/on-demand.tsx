import { type ComponentType, type ReactNode, useEffect, useState } from "react";
import { Button } from "./button.tsx";
import { Modal } from "./dialog.tsx";

type Closable = { onClose: () => void };

/** A dialog whose code is fetched when it first opens. If that fails, the screen under it stays. */
export function onDemand<Props extends Closable>(
  load: () => Promise<ComponentType<Props>>,
): ComponentType<Props> {
  let known: ComponentType<Props> | undefined;
  // biome-ignore lint/correctness/noComponentHookFactories: like React's `lazy`, it is called once, at the top of a module
  return function OnDemand(props: Props): ReactNode {
    const [Dialog, setDialog] = useState<ComponentType<Props> | undefined>(() => known);
    useEffect(() => {
      load().then(
        (loaded) => {
          known = loaded;
          setDialog(() => loaded);
        },
        () => setDialog(() => Unavailable),
      );
    }, []);
    return Dialog && <Dialog {...props} />;
  };
}

function Unavailable({ onClose }: Closable): ReactNode {
  return (
    <Modal title="This could not be loaded" onClose={onClose}>
      <p className="mb-4 text-muted">
        Rove could not be reached, or has been upgraded. Your drafts are kept.
      </p>
      <Button onClick={() => location.reload()}>Reload</Button>
    </Modal>
  );
}
