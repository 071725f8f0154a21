import { unescape as unescapeUrl } from "node:querystring";
import type { Settings } from "../../../core/settings.ts";

/** Where traces go, by OpenTelemetry's standard settings. Undefined while they are off. */
export function tracesUrlOf(settings: Settings): string | undefined {
  if (settings.OTEL_SDK_DISABLED) return undefined;
  const base = settings.OTEL_EXPORTER_OTLP_ENDPOINT?.replace(/\/?$/, "/v1/traces");
  return settings.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ?? base;
}

export function tracesHeadersOf(settings: Settings): Record<string, string> {
  const pairs = settings.OTEL_EXPORTER_OTLP_HEADERS?.matchAll(/([^\s,=]+)\s*=([^,]*)/g) ?? [];
  return Object.fromEntries(
    [...pairs].map(([, name, value = ""]) => [name, unescapeUrl(value.trim())]),
  );
}

/** To be masked like any other. A collector's other headers hold everyday words, such as a data set's name. */
export function operatorSecrets(settings: Settings): string[] {
  const keys = Object.entries(tracesHeadersOf(settings))
    .filter(([name]) => /auth|key|token|secret|team/i.test(name))
    .map(([, value]) => value.replace(/^(Bearer|Basic) +/i, ""));
  return [settings.ROVE_METRICS_TOKEN ?? "", ...keys];
}
