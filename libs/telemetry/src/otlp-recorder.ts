import { randomUUID } from 'node:crypto';
import { Metadata } from '@grpc/grpc-js';
import { INVALID_SPAN_CONTEXT, ROOT_CONTEXT, type Span, trace, type Tracer } from '@opentelemetry/api';
import { OTLPTraceExporter as GrpcExporter } from '@opentelemetry/exporter-trace-otlp-grpc';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { defaultResource, type Resource, resourceFromAttributes } from '@opentelemetry/resources';
import {
  BasicTracerProvider,
  BatchSpanProcessor,
  ParentBasedSampler,
  type Sampler,
  type SpanExporter,
  TraceIdRatioBasedSampler,
} from '@opentelemetry/sdk-trace-node';
import type { Config } from '#config';
import type { ServiceName } from '#contracts';
import type { Log } from './log';
import type { SpanRecorder, SpanStart } from './tracing';

/** Sends one service's spans to an OpenTelemetry collector. Nothing is registered globally, so services can share a process. */
export class OtlpRecorder implements SpanRecorder {
  private readonly provider: BasicTracerProvider;
  private readonly tracer: Tracer;
  private nextIds = INVALID_SPAN_CONTEXT;

  constructor(service: ServiceName, url: string, config: Config, log: Log) {
    const exporter = reportingFailures(exporterOf(url, config), log);
    this.provider = new BasicTracerProvider({
      resource: resourceOf(service, config),
      sampler: samplerOf(config),
      // The SDK has no other way to start a span whose ids were handed out earlier.
      idGenerator: { generateTraceId: () => this.nextIds.traceId, generateSpanId: () => this.nextIds.spanId },
      spanProcessors: [new BatchSpanProcessor(exporter, { scheduledDelayMillis: config.exportDelayMs })],
    });
    this.tracer = this.provider.getTracer('toolbus');
  }

  start(name: string, { ids, parent, ...options }: SpanStart): Span {
    this.nextIds = ids;
    return this.tracer.startSpan(
      name,
      options,
      parent ? trace.setSpanContext(ROOT_CONTEXT, parent) : ROOT_CONTEXT,
    );
  }

  async close(): Promise<void> {
    // The exporter has logged the failure.
    await this.provider.shutdown().catch(() => undefined);
  }
}

function exporterOf(url: string, config: Config): SpanExporter {
  const headers = { ...config.otlpHeaders, ...config.otlpTracesHeaders };
  switch (config.otlpTracesProtocol ?? config.otlpProtocol) {
    case 'http/protobuf':
      return new ProtobufExporter({ url, headers });
    case 'http/json':
      return new JsonExporter({ url, headers });
    case 'grpc':
      return new GrpcExporter({ url, metadata: Metadata.fromHttp2Headers(headers) });
  }
}

/** The SDK does not report a failed export. This logs once for each run of failures. */
function reportingFailures(exporter: SpanExporter, log: Log): SpanExporter {
  let failing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        if (result.error && !failing) log.warn({ err: result.error }, 'Cannot export spans');
        failing = result.error !== undefined;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}

function resourceOf(service: ServiceName, { otelServiceName, resourceAttributes }: Config): Resource {
  const prefix = otelServiceName ?? resourceAttributes['service.name'] ?? 'toolbus';
  return defaultResource().merge(
    resourceFromAttributes({
      'service.instance.id': randomUUID(),
      ...resourceAttributes,
      'service.name': `${prefix}-${service}`,
    }),
  );
}

function samplerOf({ sampler, samplerRatio }: Config): Sampler {
  const ratio = sampler.endsWith('traceidratio') ? samplerRatio : Number(sampler.endsWith('always_on'));
  const root = new TraceIdRatioBasedSampler(ratio);
  return sampler.startsWith('parentbased_') ? new ParentBasedSampler({ root }) : root;
}
