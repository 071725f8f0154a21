import { Link } from "@tanstack/react-router";
import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { showArguments } from "../../core/arguments.ts";
import type { AuditEntry } from "../../core/audit.ts";
import { isJsonObject, type JsonObject } from "../../core/json.ts";
import { revealed } from "../../core/text.ts";
import { Literal } from "../approvals/action.tsx";
import { CHANNELS } from "./channels.ts";
import { gistOf } from "./gist.ts";
import { sentenceOf } from "./sentences.ts";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

const CELL = "px-3 py-2.5 align-top";
/** These columns move under the sentence where there is no room for them. */
const WIDE = `${CELL} wrap-anywhere text-[13px]/5 text-muted max-xl:hidden`;

export function Entries({ entries }: { entries: AuditEntry[] }): ReactNode {
  return (
    <div className="overflow-hidden rounded-xl border bg-card">
      <table className="w-full xl:table-fixed text-left">
        <thead className="bg-well text-[13px] text-muted **:font-medium max-xl:sr-only">
          <tr>
            <th className={`${CELL} pl-9`}>What happened</th>
            <th className={`${WIDE} w-48`}>When</th>
            <th className={`${WIDE} w-40`}>Who</th>
            <th className={`${WIDE} w-22`}>Channel</th>
            <th className={`${WIDE} w-32`}>Rule</th>
          </tr>
        </thead>
        <tbody>
          {entries.map((entry) => (
            <Row key={entry.seq} entry={entry} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Row({ entry }: { entry: AuditEntry }): ReactNode {
  const [open, setOpen] = useState(false);
  const { at, actor, channel, rule } = entry;
  const gist = gistOf(entry);
  const when = WHEN.format(new Date(at));
  // Someone who is not signed in still comes through a channel. Rove itself does not.
  const who = actor ? revealed(actor.name) : channel ? "Not signed in" : "Rove";
  const facts = [who, channel && CHANNELS[channel], rule && revealed(rule)];
  return (
    <>
      <tr className="border-t max-xl:first:border-t-0">
        <td className="p-0 align-top">
          <button
            type="button"
            aria-expanded={open}
            onClick={() => setOpen(!open)}
            className={`${CELL} group flex w-full gap-2 text-left -outline-offset-2`}
          >
            <ChevronRight
              className={`mt-0.5 text-muted group-hover:text-ink ${open ? "rotate-90" : ""}`}
            />
            <span className="wrap-anywhere min-w-0 overflow-hidden">
              <span className="decoration-edge underline-offset-3 group-hover:underline">
                {sentenceOf(entry)}
              </span>
              {gist && (
                <span className="block text-[13px]/5 text-muted">
                  {gist.code ? <Literal text={gist.text} /> : gist.text}
                </span>
              )}
              <span className="mt-0.5 block text-muted text-xs xl:hidden">
                {[when, ...facts].filter(Boolean).join(" · ")}
              </span>
            </span>
          </button>
        </td>
        <td className={`${WIDE} tabular-nums`}>
          <time dateTime={at}>{when}</time>
        </td>
        <td className={WIDE}>{facts[0]}</td>
        <td className={WIDE}>{facts[1]}</td>
        <td className={WIDE}>{facts[2]}</td>
      </tr>
      {open && (
        <tr>
          <td colSpan={5} className="px-3 pb-3 sm:pl-9">
            <Details entry={entry} />
          </td>
        </tr>
      )}
    </>
  );
}

function Details({ entry }: { entry: AuditEntry }): ReactNode {
  const { seq, kind, at, actor, callId, conversationId, details, content, contentDigest, hash } =
    entry;
  const { input, ...others } = content ?? {};
  const record = {
    Entry: seq,
    Kind: kind,
    "Time (UTC)": at,
    Email: actor?.email,
    Call: callId,
    Conversation: conversationId,
    Hash: hash,
  };
  return (
    <div className="space-y-3 overflow-hidden rounded-lg border bg-well p-3">
      <Values title="Arguments" rows={rowsOf(isJsonObject(input) ? input : {})} />
      <Values title="Content" rows={rowsOf(others)} />
      {contentDigest && !content && (
        <p className="text-[13px] text-muted">
          This entry's content has been erased. Its digest is still in the chain.
        </p>
      )}
      <Values title="Details" rows={rowsOf(details)} />
      <Values
        title="Record"
        rows={Object.entries(record).flatMap(
          ([name, value]): Rows => (value ? [[name, revealed(String(value))]] : []),
        )}
      />
      {callId && (
        <Link to="/audit" search={{ callId }} className="link inline-block text-[13px]">
          Show this call's trail
        </Link>
      )}
    </div>
  );
}

type Rows = [name: string, value: string][];

/** A row for each value, however deeply it is nested. */
function rowsOf(values: JsonObject): Rows {
  const { command, fields } = showArguments(values);
  return command === undefined ? fields : [["command", command], ...fields];
}

function Values({ title, rows }: { title: string; rows: Rows }): ReactNode {
  if (rows.length === 0) return null;
  return (
    <div>
      <p className="mb-1 font-semibold text-xs">{title}</p>
      <dl className="grid gap-x-4 gap-y-0.5 sm:grid-cols-[11rem_1fr]">
        {rows.map(([name, value]) => (
          <div key={name} className="contents">
            <dt className="wrap-anywhere text-[13px]/5 text-muted">{name}</dt>
            <dd className="min-w-0">
              <Literal text={value} />
            </dd>
          </div>
        ))}
      </dl>
    </div>
  );
}
