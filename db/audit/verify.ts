import { HEAD_PATTERN, type Verification } from "../../core/audit.ts";
import { Refusal } from "../../core/errors.ts";
import type { Db } from "../database.ts";
import { auditKey, digestContent, hashEntry, signHead } from "./chain.ts";
import { eachEntry, formatHead, type Head, readHead } from "./entries.ts";

function parseHead(key: Buffer, text: string): Head {
  const [, seq, hash = "", signature = ""] = HEAD_PATTERN.exec(text) ?? [];
  const head = { seq: Number(seq), hash, signature };
  if (signHead(key, head) !== signature) {
    throw new Refusal(
      400,
      "head: Its signature is wrong, so it was altered or comes from another Rove.",
    );
  }
  return head;
}

/** Walks the whole chain and names the first entry that is altered or missing. */
export async function verifyChain(
  db: Db,
  secret: string,
  earlierHead: string | undefined,
): Promise<Verification> {
  const key = auditKey(secret);
  const earlier = earlierHead === undefined ? undefined : parseHead(key, earlierHead);
  const stored = await readHead(db);
  let head: Head = { seq: 0, hash: "", signature: "" };
  let erased = 0;
  const broken = (what: string, seq = head.seq + 1): Verification => ({
    ok: false,
    entries: head.seq,
    problem: { seq, message: `Entry ${seq} ${what}.` },
  });

  for await (const { salt, content, ...entry } of eachEntry(db, {}, stored.lastSeq)) {
    const { seq, hash } = entry;
    if (seq > head.seq + 1) return broken("is missing");
    if (hashEntry(key, head.signature, entry) !== hash)
      return broken("was altered, or does not follow the one before it", seq);
    if (content !== null && digestContent(key, salt ?? "", content) !== entry.contentDigest)
      return broken("has had its content altered");
    if (content === null && entry.contentDigest !== null) erased++;
    if (seq === earlier?.seq && hash !== earlier.hash) {
      return broken(
        "is not the one that the earlier head signed: the log was cut back at or before it, and written on",
      );
    }
    head = { seq, hash, signature: signHead(key, entry) };
  }
  if (earlier && earlier.seq > head.seq)
    return broken(
      `is missing: the earlier head shows that the log had reached entry ${earlier.seq}`,
    );
  if (stored.seq !== head.seq || stored.signature !== head.signature)
    return broken("is missing: the log does not end where its head says");
  return { ok: true, entries: head.seq, ...(erased > 0 && { erased }), head: formatHead(head) };
}
