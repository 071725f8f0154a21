import { useMutation, useMutationState } from "@tanstack/react-query";
import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { McpServer, McpTool } from "../../core/mcp.ts";
import { excerpt, plural, printable, revealed } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { CONTROL, Failure } from "../ui/form.tsx";
import { Badge } from "../ui/notice.tsx";
import { Switch } from "../ui/switch.tsx";
import { showServer } from "./queries.ts";

const PAGE_SIZE = 50;
const SHORT_LENGTH = 180;

type Change = { names: string[]; enabled: boolean };

export function Tools({ server }: { server: McpServer }): ReactNode {
  const [open, setOpen] = useState(false);
  const { tools, health } = server;
  if (tools.length === 0)
    return (
      health.status === "ok" && <p className="border-t px-4 py-3 text-muted">It offers no tools.</p>
    );
  const unusable = tools.filter(({ problem }) => problem).length;
  return (
    <div className="border-t">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="flex w-full items-center gap-2 rounded-b-xl px-4 py-3 text-left -outline-offset-2"
      >
        <ChevronRight className={`size-3.5 text-muted ${open ? "rotate-90" : ""}`} />
        {tools.filter(({ enabled }) => enabled).length.toLocaleString("en")} of{" "}
        {plural(tools.length, "tool")} on
        {unusable > 0 && <Badge tone="warn">{unusable} unusable</Badge>}
      </button>
      {open && <ToolList server={server} />}
    </div>
  );
}

function ToolList({ server: { id, tools } }: { server: McpServer }): ReactNode {
  const [query, setQuery] = useState("");
  const [count, setCount] = useState(PAGE_SIZE);
  // Changes go out one at a time, and each shows from the moment that it is made.
  const mutationKey = ["mcp-tools", id];
  const change = useMutation({
    mutationKey,
    scope: { id },
    mutationFn: (body: Change) => api.call("switchMcpTools", { params: { id }, body }),
    onSuccess: showServer,
  });
  const pending = useMutationState({
    filters: { mutationKey, status: "pending" },
    select: ({ state }) => state.variables as Change,
  });
  const isOn = ({ name, enabled }: McpTool): boolean =>
    pending.findLast(({ names }) => names.includes(name))?.enabled ?? enabled;

  const words = query.toLowerCase().split(/\s+/);
  const found = tools
    .filter(({ name, description }) =>
      words.every((word) => `${name} ${description}`.toLowerCase().includes(word)),
    )
    .toSorted((a, b) => Number(!a.problem) - Number(!b.problem));
  const names = found.filter(({ problem }) => !problem).map(({ name }) => name);

  return (
    <>
      <div className="space-y-3 px-4 pb-3">
        <div className="flex flex-wrap items-center gap-2">
          <input
            type="search"
            aria-label="Search tools"
            placeholder="Search tools"
            value={query}
            onChange={({ target }) => setQuery(target.value)}
            className={`${CONTROL} flex-1 basis-56`}
          />
          {[true, false].map((enabled) => {
            const state = enabled ? "on" : "off";
            return query.trim() ? (
              <Button
                key={state}
                disabled={names.length === 0}
                onClick={() => change.mutate({ names, enabled })}
              >
                Switch {names.length} {state}
              </Button>
            ) : (
              names.length > 0 && (
                <Confirm
                  key={state}
                  standalone
                  verb="Switch all"
                  subject={state}
                  onConfirm={() => change.mutateAsync({ names, enabled })}
                >
                  The model {enabled ? "gets" : "loses"} {plural(names.length, "tool")}, and Rove
                  forgets which of them you had picked.
                </Confirm>
              )
            );
          })}
        </div>
        <Failure error={change.error} />
        {found.length === 0 && (
          <p role="status" className="text-muted">
            No tool matches.
          </p>
        )}
      </div>
      <ul aria-label="Tools" className="divide-y border-t empty:hidden">
        {found.slice(0, count).map((tool, index) => (
          <Row key={tool.problem ? index : `tool ${tool.name}`} tool={tool}>
            <Switch
              aria-label={tool.name}
              on={isOn(tool)}
              onClick={() => change.mutate({ names: [tool.name], enabled: !isOn(tool) })}
            />
          </Row>
        ))}
      </ul>
      {found.length > count && (
        <div className="border-t p-3 text-center">
          <Button size="small" onClick={() => setCount(Number.POSITIVE_INFINITY)}>
            Show all {found.length.toLocaleString("en")}
          </Button>
        </div>
      )}
    </>
  );
}

/** The whole description is within reach, since the model reads it too. */
function Row({ tool, children }: { tool: McpTool; children: ReactNode }): ReactNode {
  const [whole, setWhole] = useState(false);
  const { name, description, readOnlyHint, problem } = tool;
  const isCut = !whole && description.length > SHORT_LENGTH;
  return (
    <li className="flex items-start gap-4 px-4 py-2.5 text-[13px]">
      <div className="min-w-0 flex-1 space-y-0.5">
        <p className="flex flex-wrap items-center gap-x-2">
          <code className="font-medium">{revealed(name) || "(no name)"}</code>
          {readOnlyHint && <span className="text-muted text-xs">says it only reads</span>}
        </p>
        {problem ? (
          <p className="text-warn">{printable(problem)}</p>
        ) : (
          <p className="whitespace-pre-line text-muted">
            {revealed(isCut ? excerpt(description, SHORT_LENGTH) : description)}{" "}
            {description.length > SHORT_LENGTH && (
              <button type="button" className="link" onClick={() => setWhole(!whole)}>
                {whole ? "Less" : "More"}
              </button>
            )}
          </p>
        )}
      </div>
      {problem ? <Badge tone="warn">Unusable</Badge> : children}
    </li>
  );
}
