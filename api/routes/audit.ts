import { Readable } from "node:stream";
import type { auditRoutes } from "../../core/api/audit.ts";
import { eachEntry, formatHead, listEntries, readHead } from "../../db/audit/entries.ts";
import { verifyChain } from "../../db/audit/verify.ts";
import { EXPORT_FORMATS } from "../audit-export.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function auditHandlers({ db, keys }: Services): Handlers<typeof auditRoutes> {
  return {
    listAudit: ({ query }) => listEntries(db, query),

    async exportAudit({ caller, query: { format: name, ...filter }, reply }) {
      const format = EXPORT_FORMATS[name];
      await db.transact(async (tx) =>
        tx.audit({
          kind: "audit.exported",
          by: caller,
          details: { format: name },
          content: filter,
        }),
      );
      const head = await readHead(db);
      async function* lines(): AsyncGenerator<string> {
        yield format.start;
        for await (const { salt: _, ...entry } of eachEntry(db, filter, head.seq))
          yield format.entry(entry);
        yield format.end(formatHead(head));
      }
      const file = `rove-audit-${new Date().toISOString().slice(0, 10)}.${name}`;
      return reply
        .type(format.type)
        .header("content-disposition", `attachment; filename="${file}"`)
        .send(Readable.from(lines(), { objectMode: false }));
    },

    verifyAudit: ({ query }) => verifyChain(db, keys.secret, query.head),
  };
}
