import type { Actor } from "../../core/people.ts";
import type { Periods } from "../../core/retention.ts";
import { plural } from "../../core/text.ts";
import type { Db } from "../database.ts";
import { lockRules } from "./conditions.ts";

export function readPeriods(db: Db): Promise<Periods> {
  return db.selectFrom("retention").select(["privateDays", "publicDays"]).executeTakeFirstOrThrow();
}

export function savePeriods(db: Db, by: Actor, periods: Periods): Promise<Periods> {
  const { privateDays, publicDays } = periods;
  return db.transact(async (tx) => {
    await lockRules(tx);
    const before = await readPeriods(tx);
    if (before.privateDays === privateDays && before.publicDays === publicDays) return periods;
    await tx.updateTable("retention").set(periods).execute();
    const change = `set retention to ${plural(privateDays, "day")}, and ${plural(publicDays, "day")} in public channels`;
    tx.audit({ kind: "settings.retention", by, details: { change, from: before, to: periods } });
    return periods;
  });
}
