import { type ComponentProps, isValidElement, type ReactNode } from "react";
import { type Components, Streamdown } from "streamdown/core";
import { knowledgeUrl } from "../../core/sources.ts";
import { CopyButton } from "../ui/button.tsx";
import { Highlighted } from "../ui/highlighted.tsx";

// Streamdown's own components are replaced by bare elements, which markdown.css styles.
const BARE = (
  "p h1 h2 h3 h4 h5 h6 ul ol li blockquote hr br strong em del code sup section " +
  "thead tbody tr th td"
).split(" ") as (keyof HTMLElementTagNameMap)[];

const COMPONENTS = {
  ...Object.fromEntries(BARE.map((tag) => [tag, tag])),
  a: Anchor,
  img: ImageLink,
  input: TaskBox,
  pre: CodeBlock,
  table: Table,
} as Components;

const ALLOWED = Object.keys(COMPONENTS);

// With no plugin to parse it, raw HTML is shown as text.
const NO_PLUGINS: [] = [];

const HALF_WRITTEN = { linkMode: "text-only" } as const;

/** A model's text. It loads nothing, and can hold no control but a link and a Copy button. */
export function Markdown({ text, arriving }: { text: string; arriving: boolean }): ReactNode {
  return (
    <Streamdown
      mode={arriving ? "streaming" : "static"}
      remend={HALF_WRITTEN}
      rehypePlugins={NO_PLUGINS}
      components={COMPONENTS}
      allowedElements={ALLOWED}
      unwrapDisallowed
    >
      {text}
    </Streamdown>
  );
}

function Anchor({ href = "", children }: ComponentProps<"a">): ReactNode {
  const url = URL.parse(href) ?? knowledgeUrl(href, location.origin);
  if (!url || !["http:", "https:", "mailto:"].includes(url.protocol)) return children;
  return (
    <a href={url.href} title={url.href} target="_blank" rel="noreferrer" className="link">
      {children}
    </a>
  );
}

/** Loading an image would send its address, and whatever the model put in it, to another host. */
function ImageLink({ src, alt }: ComponentProps<"img">): ReactNode {
  return <Anchor href={src}>{alt ? `Image: ${alt}` : "Image"}</Anchor>;
}

function TaskBox({ checked }: ComponentProps<"input">): ReactNode {
  return checked ? "☑" : "☐";
}

// biome-ignore-start lint/a11y/noNoninteractiveTabindex: these scroll, so the keyboard has to reach them

function CodeBlock({ children }: ComponentProps<"pre">): ReactNode {
  const code = isValidElement<ComponentProps<"code">>(children) ? children.props : {};
  const text = typeof code.children === "string" ? code.children.replace(/\n$/, "") : "";
  const language = code.className?.match(/language-([\w#+.-]{1,20})/)?.[1]?.toLowerCase();
  return (
    <div className="rounded-lg border bg-well">
      <div className="flex items-center justify-between pt-1 pr-1 pl-4 text-muted text-xs">
        <span className="select-none">{language}</span>
        <CopyButton text={text} subject="code" />
      </div>
      <pre tabIndex={0} className="overflow-x-auto rounded-b-lg px-4 pt-0.5 pb-3 text-[13px]/5">
        <Highlighted text={text} language={language} />
      </pre>
    </div>
  );
}

function Table({ children }: ComponentProps<"table">): ReactNode {
  return (
    <div tabIndex={0} className="overflow-x-auto">
      <table>{children}</table>
    </div>
  );
}

// biome-ignore-end lint/a11y/noNoninteractiveTabindex: as above
