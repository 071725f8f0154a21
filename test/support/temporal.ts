import { Client, Connection } from "@temporalio/client";
import { inject } from "vitest";
import { cleanups } from "./rove.ts";

/** An operator's view of the tests' Temporal server. */
export async function connectTemporal(): Promise<Client> {
  const connection = await Connection.connect({ address: inject("services").temporalAddress });
  cleanups.push(() => connection.close());
  return new Client({ connection });
}

/** Everything that Temporal holds about a value, with its payloads' bytes read as text. */
export function decoded(value: unknown): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  if (typeof value !== "object" || value === null) return String(value);
  return Object.values(value).map(decoded).join(" ");
}
