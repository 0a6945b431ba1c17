import { fakeEndpoint } from './endpoint';

interface CollectedSpan {
  /** The `service.name` of its resource. */
  service: string;
  name: string;
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  kind: string;
  failed: boolean;
  attributes: Record<string, any>;
  events: { name: string; attributes: Record<string, any> }[];
}

export interface FakeCollector {
  url: string;
  /** The settings that make Toolbus export here, promptly. */
  env: Record<string, string>;
  spans: CollectedSpan[];
  trace(traceId: string): CollectedSpan[];
  /** Everything received, to search for what must not be in it. */
  text(): string;
  stop(): Promise<void>;
}

const KINDS = ['unspecified', 'internal', 'server', 'client', 'producer', 'consumer'];
const STATUS_ERROR = 2;

/** Receives spans by OTLP over HTTP, as JSON. */
export async function fakeCollector(): Promise<FakeCollector> {
  const spans: CollectedSpan[] = [];
  const endpoint = await fakeEndpoint(({ path, body }) => {
    if (path !== '/v1/traces') return { status: 404 };
    if (!body) return { status: 415 };
    for (const { resource, scopeSpans } of body.resourceSpans) {
      const service = attributesOf(resource.attributes)['service.name'];
      for (const span of scopeSpans.flatMap((scope: any) => scope.spans)) spans.push(spanOf(span, service));
    }
    return { body: {} };
  });
  return {
    url: endpoint.url,
    env: {
      OTEL_EXPORTER_OTLP_ENDPOINT: endpoint.url,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
      OTEL_BSP_SCHEDULE_DELAY: '50',
    },
    spans,
    trace: (traceId) => spans.filter((span) => span.traceId === traceId),
    text: () => endpoint.requests.map((request) => request.text).join('\n'),
    stop: endpoint.stop,
  };
}

function spanOf(span: any, service: string): CollectedSpan {
  return {
    service,
    name: span.name,
    traceId: span.traceId,
    spanId: span.spanId,
    parentSpanId: span.parentSpanId || undefined,
    kind: KINDS[span.kind ?? 0]!,
    failed: span.status?.code === STATUS_ERROR,
    attributes: attributesOf(span.attributes),
    events: (span.events ?? []).map(({ name, attributes }: any) => ({
      name,
      attributes: attributesOf(attributes),
    })),
  };
}

function attributesOf(pairs: any[] = []): Record<string, any> {
  return Object.fromEntries(pairs.map(({ key, value }) => [key, valueOf(value)]));
}

function valueOf(value: any): unknown {
  if (value.arrayValue) return value.arrayValue.values.map(valueOf);
  if (value.intValue !== undefined) return Number(value.intValue);
  return value.stringValue ?? value.boolValue ?? value.doubleValue;
}
