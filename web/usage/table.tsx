import type { ReactNode } from "react";
import type { Totals } from "../../core/usage.ts";
import { compact, exact } from "../ui/numbers.ts";
import { describeCost, spentOf } from "./figures.ts";

/** Each row is a heading and `TotalsCells`. */
export function TotalsTable({
  subject,
  children,
}: {
  subject: string;
  children: ReactNode;
}): ReactNode {
  return (
    <table
      aria-label={`By ${subject.toLowerCase()}`}
      className="w-full table-fixed text-right tabular-nums [&_tr>*]:py-2 [&_tr>*]:pr-4 [&_tr>:first-child]:pl-4 [&_tr>:first-child]:text-left"
    >
      <thead className="text-[13px] text-muted">
        <tr className="*:font-medium">
          <th scope="col">{subject}</th>
          <th scope="col" className="w-28 max-sm:hidden">
            Requests
          </th>
          <th scope="col" className="w-28 max-lg:hidden">
            Input
          </th>
          <th scope="col" className="w-28 max-lg:hidden">
            Output
          </th>
          <th scope="col" className="w-18 sm:w-28">
            Tokens
          </th>
          <th scope="col" className="w-28 sm:w-32">
            Cost
          </th>
        </tr>
      </thead>
      <tbody className="*:border-t">{children}</tbody>
    </table>
  );
}

export function TotalsCells({ totals }: { totals: Totals }): ReactNode {
  const { requests, inputTokens, outputTokens, cost } = totals;
  return (
    <>
      <td className="text-muted max-sm:hidden">{exact(requests)}</td>
      <td className="text-muted max-lg:hidden">{compact(inputTokens)}</td>
      <td className="text-muted max-lg:hidden">{compact(outputTokens)}</td>
      <td>{compact(spentOf(totals).tokens)}</td>
      <td className={cost > 0 ? "font-medium" : "text-muted"}>{describeCost(totals)}</td>
    </>
  );
}
