import type { AuditFilter } from "../../core/api/audit.ts";

const NAMES = ["kind", "actorId", "channel", "from", "to", "text", "callId"] as const;

/** The filters as the address has them. `from` and `to` are whole days in the reader's own zone. */
export type Search = { [Name in (typeof NAMES)[number]]?: string | undefined };

export function filtersIn(search: Search): Search {
  return Object.fromEntries(NAMES.flatMap((name) => (search[name] ? [[name, search[name]]] : [])));
}

/** Anything that is no day goes on as it is, for the server to name. */
function startOf(day: string, daysLater: number): string {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return date.toJSON() ?? day;
}

export function toFilter(search: Search): AuditFilter {
  const { from, to, ...rest } = filtersIn(search);
  return {
    ...(rest as AuditFilter),
    ...(from && { from: startOf(from, 0) }),
    ...(to && { to: startOf(to, 1) }),
  };
}
