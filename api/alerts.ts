/** Reads what a monitoring system sends to a trigger. */
import { createHmac } from "node:crypto";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { Refusal } from "../core/errors.ts";
import { parseJson } from "../core/json.ts";
import { mask } from "../core/masking.ts";
import { readTextFile } from "../core/text-file.ts";
import { deriveKey, fingerprint } from "../db/crypto.ts";
import type { Alert } from "../db/schedules/alerts.ts";
import { readTriggerSecret } from "../db/schedules/change.ts";
import { readSecrets } from "../db/secrets.ts";
import { bytesOf } from "./handlers.ts";
import type { Services } from "./services.ts";

/** The same words next week are a new incident. */
const SAME_TEXT_SECONDS = 3600;

/** Alertmanager's and Grafana's. Values and annotations change from one reminder to the next, and these do not. */
const Group = z.object({
  alerts: z
    .array(z.object({ fingerprint: z.string().min(1), status: z.string(), startsAt: z.string() }))
    .min(1),
});

/** A bearer token, or the password of basic authentication with any user name. */
function secretOf(authorization = ""): string {
  const [, scheme = "", value = ""] = authorization.match(/^(Bearer|Basic) +(.*)$/i) ?? [];
  return /basic/i.test(scheme)
    ? Buffer.from(value, "base64")
        .toString()
        .replace(/^[^:]*:/, "")
    : value;
}

/** An encoder's escapes, such as Go's `\u0026`, would hide a secret from masking. Numbers stay as written. */
function unescapeStrings(json: string): string {
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"/g, (text) => JSON.stringify(JSON.parse(text)));
}

export async function readAlert(
  { db, keys }: Services,
  id: string,
  request: FastifyRequest,
): Promise<Alert> {
  const { authorization, "idempotency-key": named } = request.headers;
  const secret = await readTriggerSecret(db, keys, id);
  if (!secret || fingerprint(secretOf(authorization)) !== fingerprint(secret))
    throw new Refusal(
      401,
      "Send the trigger's secret as a bearer token, or as the password of basic authentication.",
    );

  const body = readTextFile("The alert", bytesOf(request), { allowStrayBytes: true }).trim();
  if (!body) throw new Refusal(400, "The alert is empty. Send it as the request's body.");
  const json = parseJson(body);
  const text = mask(json === undefined ? body : unescapeStrings(body), await readSecrets(db, keys));

  // Keyed, so that a stored key confirms no guess at a payload.
  const keyOf = (...parts: unknown[]): string =>
    createHmac("sha256", deriveKey(keys.secret, "alert"))
      .update(JSON.stringify(parts))
      .digest("hex");
  if (named) return { text, key: keyOf("named", named) };
  const alerts = Group.safeParse(json).data?.alerts;
  if (alerts)
    return { text, key: keyOf("group", alerts.map((each) => JSON.stringify(each)).sort()) };
  return { text, key: keyOf("text", body), keySeconds: SAME_TEXT_SECONDS };
}
