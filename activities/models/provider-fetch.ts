import { Agent, fetch } from "undici";
import { parseJson } from "../../core/json.ts";
import type { ModelConnection } from "../../core/models.ts";
import { providerError } from "./faults.ts";

// Rove's idle timer is the only limit. The default would end a slow local model's silence at 300 s.
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

/**
 * The `fetch` that a provider's SDK is given. It sends these headers and no others, follows no
 * redirect, and reads a failure itself, because the SDKs drop bodies that are not in their own shape.
 */
export function providerFetch(
  model: ModelConnection,
  headers: Record<string, string>,
): typeof globalThis.fetch {
  return async (url, { method, body, signal } = {}) => {
    const response = await fetch(String(url), {
      ...{ method, signal, dispatcher, redirect: "manual" },
      body: typeof body === "string" ? body : undefined,
      headers: { "content-type": "application/json", ...headers },
    });
    if (response.ok) return response as Response;
    const text = await response.text();
    throw providerError(model, {
      status: response.status,
      body: parseJson(text) ?? text,
      retryAfter: response.headers.get("retry-after"),
    });
  };
}
