import type { ReactNode } from "react";

/** `unsure` is for whatever needs a person: an approval, an unknown outcome or a failed turn. */
export type Expression = "idle" | "thinking" | "unsure";

// The drawing is also the favicon, where the theme's colours are out of reach. These suit both themes.
const SHELL = "#0ea5c4";
const VISOR = "#06303c";
const LIGHT = "#ecfeff";
const SIGNAL = "#f59e0b";

const FACES: Record<Expression, ReactNode> = {
  idle: (
    <>
      <path d="M11 17v2M21 17v2" strokeWidth="4" />
      <path d="M13.75 23q2.25 1.6 4.5 0" />
    </>
  ),
  thinking: (
    <>
      <path d="M13 16.5v.5M23 16.5v.5" strokeWidth="4" className="avatar-gaze" />
      <path d="M14 23h2.5" />
    </>
  ),
  unsure: (
    <>
      <path d="M11 17.25v.01" strokeWidth="5" />
      <path d="m19.25 17.5 3.5.75" strokeWidth="2.5" />
      <path d="M12.5 23.75q1.75-1.75 3.5-.5t3.5-.5" />
    </>
  ),
};

/** A rover whose aerial is the "r" of the wordmark. Words beside it must say what its face does. */
export function Avatar({
  expression = "idle",
  className = "size-7",
}: {
  expression?: Expression;
  className?: string;
}): ReactNode {
  const unsure = expression === "unsure";
  return (
    <svg
      xmlns="http://www.w3.org/2000/svg"
      viewBox="0 0 32 32"
      aria-hidden="true"
      data-expression={expression}
      className={`avatar shrink-0 overflow-visible ${className}`}
    >
      <g
        fill="none"
        strokeLinecap="round"
        transform={unsure ? "translate(16 19) rotate(-7) scale(.97) translate(-16 -19)" : undefined}
      >
        <path d="M12 10V8.5q0-4.5 6-4.5" stroke={SHELL} strokeWidth="2.5" />
        <circle cx="21" cy="4" r={unsure ? 3.5 : 3} fill={unsure ? SIGNAL : SHELL} />
        <rect x="1" y="9" width="30" height="22" rx="10" fill={SHELL} />
        <rect x="4" y="12" width="24" height="15" rx="7" fill={VISOR} />
        <g stroke={LIGHT} strokeWidth="1.5">
          {FACES[expression]}
        </g>
      </g>
    </svg>
  );
}
