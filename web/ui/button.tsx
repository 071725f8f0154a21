import { Check, Copy, LoaderCircle } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useState } from "react";

const LOOKS = {
  primary: "bg-accent text-on-accent enabled:hover:bg-accent-strong [a]:hover:bg-accent-strong",
  plain: "border border-edge bg-card text-ink hover:bg-hover",
  quiet: "text-muted hover:bg-hover hover:text-ink",
  danger: "bg-bad text-canvas hover:opacity-90",
};

const SIZES = { regular: "h-9 px-3.5", small: "h-8 px-2.5 text-[13px]", icon: "size-9" };

type Look = keyof typeof LOOKS;
type Size = keyof typeof SIZES;

/** A button's classes, for links and triggers that should look like one. */
export function buttonStyle(look: Look = "plain", size: Size = "regular"): string {
  return `inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-lg font-medium disabled:opacity-45 aria-disabled:opacity-70 ${LOOKS[look]} ${SIZES[size]}`;
}

type Props = ComponentProps<"button"> & { look?: Look; size?: Size; busy?: boolean };

/** A `busy` button ignores presses but, unlike a disabled one, keeps the keyboard's focus. */
export function Button({ look, size, busy, className = "", children, ...rest }: Props): ReactNode {
  return (
    <button
      type="button"
      {...rest}
      {...(busy && { "aria-disabled": true, onClick: (event) => event.preventDefault() })}
      className={`${buttonStyle(look, size)} ${className}`}
    >
      {busy ? (
        <>
          <Spinner />
          <span className="contents [&>svg]:hidden">{children}</span>
        </>
      ) : (
        children
      )}
    </button>
  );
}

export function Spinner({ className = "" }: { className?: string }): ReactNode {
  return <LoaderCircle className={`motion-safe:animate-spin ${className}`} />;
}

type CopyProps = {
  text: string;
  look?: Look;
  /** What is copied, for someone who cannot see what the button stands beside. */
  subject?: string;
};

export function CopyButton({ text, look = "quiet", subject }: CopyProps): ReactNode {
  const [result, setResult] = useState<"Copied" | "Not copied">();
  useEffect(() => {
    if (!result) return;
    const timer = setTimeout(() => setResult(undefined), 2000);
    return () => clearTimeout(timer);
  }, [result]);

  function copy(): void {
    navigator.clipboard.writeText(text).then(
      () => setResult("Copied"),
      () => setResult("Not copied"),
    );
  }

  return (
    <Button look={look} size="small" onClick={copy} aria-live="polite" className="relative">
      {result === "Copied" ? <Check className="size-3.5" /> : <Copy className="size-3.5" />}
      {result ?? "Copy"}
      {subject && <span className="sr-only"> {subject}</span>}
    </Button>
  );
}
