import { randomInt } from "node:crypto";
import type { Output } from "../core/api/client.ts";
import type { Actor } from "../core/people.ts";
import { fingerprint, newKey } from "./crypto.ts";
import { type Db, now, secondsFromNow } from "./database.ts";
import { createToken } from "./tokens.ts";

const LIFETIME_SECONDS = 600;
/** No vowels or look-alikes, as RFC 8628 advises. */
const ALPHABET = "BCDFGHJKLMNPQRSTVWXZ";

export async function startDeviceSignIn(
  db: Db,
  name: string,
): Promise<{ deviceCode: string; userCode: string }> {
  const deviceCode = newKey("rove_device");
  const userCode = Array.from({ length: 8 }, () => ALPHABET[randomInt(ALPHABET.length)]).join("");
  await db
    .insertInto("deviceSignIns")
    .values({
      deviceCodeHash: fingerprint(deviceCode),
      userCode,
      name,
      expiresAt: secondsFromNow(LIFETIME_SECONDS),
    })
    .execute();
  return { deviceCode, userCode: `${userCode.slice(0, 4)}-${userCode.slice(4)}` };
}

export async function decideDeviceSignIn(
  db: Db,
  by: Actor,
  typedCode: string,
  status: "approved" | "denied",
): Promise<{ name: string } | undefined> {
  return db.transact(async (tx) => {
    const device = await tx
      .updateTable("deviceSignIns")
      .set({ status, personId: by.id })
      .where("userCode", "=", typedCode.toUpperCase().replace(/[^A-Z]/g, ""))
      .where("status", "=", "pending")
      .where("expiresAt", ">", now)
      .returning("name")
      .executeTakeFirst();
    if (device) tx.audit({ kind: "sign-in.terminal", by, details: { status, name: device.name } });
    return device;
  });
}

/** An approved sign-in gives its token once. */
export async function collectDeviceSignIn(
  db: Db,
  deviceCode: string,
): Promise<Output<"pollDeviceSignIn">> {
  const hash = fingerprint(deviceCode);
  return db.transact(async (tx) => {
    const row = await tx
      .selectFrom("deviceSignIns")
      .selectAll()
      .where("deviceCodeHash", "=", hash)
      .where("expiresAt", ">", now)
      .forUpdate()
      .executeTakeFirst();
    if (!row) return { status: "expired" };
    if (row.personId === null) return { status: "pending" };
    if (row.status !== "approved") return { status: "denied" };
    await tx.deleteFrom("deviceSignIns").where("deviceCodeHash", "=", hash).execute();
    const by = { id: row.personId, channel: "cli" } as const;
    tx.audit({ kind: "sign-in.succeeded", by, details: { method: "device code" } });
    const { token } = await createToken(tx, by, { name: row.name, channel: "cli" });
    return { status: "approved", token };
  });
}
