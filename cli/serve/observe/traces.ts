/** A turn's id is its trace's id, so every process finds the trace with nothing passed along. */
import { hostname } from "node:os";
import {
  type Attributes,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  TraceFlags,
  trace,
} from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import {
  BatchSpanProcessor,
  RandomIdGenerator,
  type SpanExporter,
  TracerProvider,
} from "@opentelemetry/sdk-trace";
import { errorOutline } from "../../../core/errors.ts";
import type { Log } from "../../../core/log.ts";
import type { FinishedActivity, FinishedRequest } from "../../../core/operations.ts";
import type { Settings } from "../../../core/settings.ts";
import type { Timeline } from "../../../db/timelines.ts";
import manifest from "../../../package.json" with { type: "json" };
import { tracesHeadersOf } from "./otlp.ts";

export type Traces = {
  addRequest(request: FinishedRequest): void;
  addActivity(activity: FinishedActivity): void;
  addTurn(timeline: Timeline): void;
  close(): Promise<void>;
};

type Part = { startMs: number; endMs: number; hasFailed?: boolean; kind?: SpanKind };
type Place = { rootOf: string } | { childOf: string | undefined };

function idsOf(turnId: string): { traceId: string; spanId: string } {
  const traceId = turnId.replaceAll("-", "");
  return { traceId, spanId: traceId.slice(16) };
}

function justEnded(ms: number): Part {
  return { startMs: Date.now() - ms, endMs: Date.now() };
}

/** The SDK drops a batch in silence. */
function reportingFaults(exporter: SpanExporter, log: Log): SpanExporter {
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        if (result.error)
          log.warn(
            { spans: spans.length, error: errorOutline(result.error) },
            "Traces were not delivered",
          );
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}

export function startTraces(url: string, settings: Settings, log: Log): Traces {
  const exporter = new OTLPTraceExporter({ url, headers: tracesHeadersOf(settings) });
  const random = new RandomIdGenerator();
  let chosen: ReturnType<typeof idsOf> | undefined;
  const provider = new TracerProvider({
    resource: resourceFromAttributes({
      "service.name": settings.OTEL_SERVICE_NAME,
      "service.version": manifest.version,
      "service.instance.id": `${process.pid}@${hostname()}`,
    }).merge(detectResources({ detectors: [envDetector] })),
    idGenerator: {
      generateTraceId: () => chosen?.traceId ?? random.generateTraceId(),
      generateSpanId: () => chosen?.spanId ?? random.generateSpanId(),
    },
    spanProcessors: [
      new BatchSpanProcessor({
        exporter: reportingFaults(exporter, log),
        scheduledDelayMillis: 2000,
      }),
    ],
  });
  const tracer = provider.getTracer("rove", manifest.version);

  function add(name: string, place: Place, part: Part, attributes: Attributes): void {
    chosen = "rootOf" in place ? idsOf(place.rootOf) : undefined;
    const parent =
      "childOf" in place && place.childOf
        ? trace.setSpanContext(ROOT_CONTEXT, {
            ...idsOf(place.childOf),
            traceFlags: TraceFlags.SAMPLED,
          })
        : ROOT_CONTEXT;
    const span = tracer.startSpan(
      name,
      { startTime: new Date(part.startMs), kind: part.kind, attributes },
      parent,
    );
    if (part.hasFailed) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end(new Date(Math.max(part.startMs, part.endMs)));
  }

  return {
    addRequest({ method, route, status, ms, turnId }) {
      if (!turnId) return;
      add(
        `${method} ${route}`,
        { childOf: turnId },
        { ...justEnded(ms), kind: SpanKind.SERVER },
        {
          "http.request.method": method,
          "http.route": route,
          "http.response.status_code": status,
        },
      );
    },

    addActivity({ activityType, workflowId, attempt, outcome, ms, turn }) {
      // The rows tell of calls and approvals, with the turn; and reconcile's rounds would drown the rest.
      if (turn ? activityType !== "askModel" : /^(approval|reconcile|probe)-/.test(workflowId))
        return;
      add(
        turn ? "model" : activityType,
        { childOf: turn?.id },
        { ...justEnded(ms), hasFailed: outcome !== "done" },
        {
          "rove.workflow.id": workflowId,
          "rove.attempt": attempt,
          "rove.status": outcome,
        },
      );
    },

    addTurn(turn) {
      const childOf = turn.turnId;
      add(
        "turn",
        { rootOf: turn.turnId },
        { ...turn, hasFailed: turn.reason === "failed" },
        {
          "rove.turn.id": turn.turnId,
          "rove.conversation.id": turn.conversationId,
          "rove.channel": turn.channel,
          "rove.status": turn.reason,
          "rove.steps": turn.steps,
          "gen_ai.usage.input_tokens": turn.inputTokens,
          "gen_ai.usage.output_tokens": turn.outputTokens,
        },
      );
      for (const { approvalId, callId, status, ...part } of turn.waits) {
        add("approval", { childOf }, part, {
          "rove.approval.id": approvalId,
          "rove.call.id": callId,
          "rove.status": status,
        });
      }
      for (const { callId, tool, status, ...part } of turn.runs) {
        add(
          "tool",
          { childOf },
          { ...part, hasFailed: status === "failed" || status === "unknown" },
          {
            "rove.call.id": callId,
            "gen_ai.tool.name": tool,
            "rove.status": status,
          },
        );
      }
    },

    // A failure has been logged, and must not fail the stop.
    close: () => provider.shutdown().catch(() => {}),
  };
}
