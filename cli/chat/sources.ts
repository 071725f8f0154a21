import { describeUnavailable, knowledgeUrl } from "../../core/sources.ts";
import { excerpt } from "../../core/text.ts";
import { paragraph } from "../terminal/wrap.ts";
import type { Chat } from "./chat.ts";
import type { Ending } from "./turn.ts";

/** What an answer drew on, and what it had to do without. An address is never broken, so that it can be opened. */
export function showSources({ screen, server }: Chat, ending: Ending): void {
  if (ending.reason !== "answered") return;
  const { sources, unavailable = [] } = ending;
  if (sources.length > 0) screen.line(["dim", "Sources"]);
  for (const { title, path } of sources) {
    screen.line(`  ${excerpt(title, 100)}  `, [
      "dim",
      knowledgeUrl(path, server.origin)?.href ?? "",
    ]);
  }
  if (unavailable.length > 0) paragraph(screen, "dim", describeUnavailable(unavailable));
  if (sources.length + unavailable.length > 0) screen.line();
}
