/** The services that Rove starts without, and whose faults otherwise show only when they are needed. */
import type { Railway } from "../../../activities/shell/railway.ts";
import { type Finding, failed, ok } from "../../../core/operations.ts";
import type { Settings } from "../../../core/settings.ts";
import type { Examine } from "../../commands/doctor-report.ts";
import { tracesHeadersOf, tracesUrlOf } from "../observe/otlp.ts";

/** Undefined if it answers well. The address is left out, since it may hold a key. */
async function faultAt(url: string, init: RequestInit = {}): Promise<string | undefined> {
  try {
    const signal = AbortSignal.timeout(10_000);
    const response = await fetch(url, { ...init, signal, redirect: "manual" });
    await response.body?.cancel();
    return response.ok ? undefined : `answers with status ${response.status}`;
  } catch {
    return "does not answer";
  }
}

export async function checkExtras(examine: Examine, settings: Settings): Promise<void> {
  const { TEMPORAL_UI_URL: ui, TEMPORAL_ADDRESS: isOutside, ROVE_ROLE: role } = settings;
  if (ui && isOutside && role !== "worker") {
    await examine("Temporal UI", async () => {
      const fault = await faultAt(`${new URL(ui).origin}/temporal/`);
      return fault
        ? failed(
            `It ${fault}; check TEMPORAL_UI_URL, and start the UI with TEMPORAL_UI_PUBLIC_PATH=/temporal.`,
          )
        : ok("It answers.");
    });
  }
  const collector = tracesUrlOf(settings);
  if (collector) {
    await examine("Traces", async () => {
      // No bytes are a batch of no spans.
      const headers = { ...tracesHeadersOf(settings), "content-type": "application/x-protobuf" };
      const fault = await faultAt(collector, { method: "POST", headers });
      return fault
        ? failed(
            `The collector ${fault}; check OTEL_EXPORTER_OTLP_HEADERS, and that the endpoint is its port for HTTP, usually 4318.`,
          )
        : ok("The collector takes them.");
    });
  }
}

/** It makes no machine, which would be paid for. */
export async function checkRailway(railway: Railway): Promise<Finding> {
  const { Sandbox } = await import("railway");
  return Sandbox.list({ ...railway, first: 1 }).then(
    () => ok("Commands go to Railway Sandboxes, which accept the token."),
    () =>
      failed(
        "Railway does not list this environment's sandboxes; check that RAILWAY_TOKEN is a project token for it, and that the account has Sandboxes.",
      ),
  );
}
