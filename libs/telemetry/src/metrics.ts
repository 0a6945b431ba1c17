import { setTimeout as sleep } from 'node:timers/promises';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { OpenMetricsContentType } from 'prom-client';
import type { Config } from '#config';
import type { Log } from './log';
import { tracesUrl } from './span-export';
import { traceIdOf } from './traceparent';

const READ_TIMEOUT_MS = 2500;
/** Seconds, wide enough for both a mock tool and a long wait for approval. */
const BUCKETS = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 3600];

/** The gauges whose values are in PostgreSQL or NATS, and are read for each scrape. */
const STORED_GAUGES = {
  toolbus_backlog: { help: 'Work that is due and not done.', labelNames: ['service', 'queue'] },
  toolbus_backlog_age_seconds: { help: 'The longest wait in the backlog.', labelNames: ['service', 'queue'] },
  toolbus_dead_letters: { help: 'Events that no service could handle.', labelNames: [] },
  toolbus_open_calls: { help: 'Calls that run or wait for a person.', labelNames: ['status'] },
  toolbus_stored_file_bytes: { help: "The size of all tenants' files.", labelNames: [] },
  toolbus_service_ready: { help: 'Whether /readyz would answer 200.', labelNames: ['service'] },
};

export interface Reading {
  gauge: keyof typeof STORED_GAUGES;
  labels?: Record<string, string>;
  value: number;
}

export interface Durations<Label extends string> {
  /** The trace, if it is exported, becomes the exemplar of its bucket. */
  observe(labels: Record<Label, string>, ms: number, traceparent?: string): void;
}

interface GaugeSource {
  read(): Promise<Reading[]>;
  running?: Promise<Reading[]>;
}

export function backlogReadings(service: string, queue: string, size: number, ageSeconds: number): Reading[] {
  const labels = { service, queue };
  return [
    { gauge: 'toolbus_backlog', labels, value: size },
    { gauge: 'toolbus_backlog_age_seconds', labels, value: Math.max(ageSeconds, 0) },
  ];
}

/** The metrics of one process, which its services share. Nothing is registered globally. */
export class Metrics {
  readonly contentType = Registry.OPENMETRICS_CONTENT_TYPE;
  private readonly registry = new Registry<OpenMetricsContentType>();
  private readonly sources = new Map<string, GaugeSource>();
  private readonly stored = new Map<string, Gauge>();
  private readonly failedReads: Counter<'source'>;
  private readonly linksTraces: boolean;
  private scraping?: Promise<string>;

  constructor(
    private readonly config: Config,
    private readonly log: Log,
  ) {
    this.registry.setContentType(Registry.OPENMETRICS_CONTENT_TYPE);
    this.linksTraces = tracesUrl(config) !== undefined;
    for (const [name, { help, labelNames }] of Object.entries(STORED_GAUGES))
      this.stored.set(name, this.gauge<string>(name, help, labelNames));
    const help = 'Scrapes that lack the gauges of a source.';
    this.failedReads = this.counter('toolbus_failed_gauge_reads_total', help, ['source']);
  }

  /** Gives the existing counter if one has this name. */
  counter<Label extends string>(name: string, help: string, labelNames: Label[]): Counter<Label> {
    const known = this.registry.getSingleMetric(name) as Counter<Label> | undefined;
    return known ?? new Counter({ name, help, labelNames, registers: [this.registry] });
  }

  gauge<Label extends string>(name: string, help: string, labelNames: Label[]): Gauge<Label> {
    return new Gauge({ name, help, labelNames, registers: [this.registry] });
  }

  durations<Label extends string>(name: string, help: string, labelNames: Label[]): Durations<Label> {
    const layout = { name, help, labelNames, buckets: BUCKETS, enableExemplars: true };
    const histogram = new Histogram<string>({ ...layout, registers: [this.registry] });
    return {
      observe: (labels, ms, traceparent) => {
        const isExported = this.linksTraces && traceparent?.endsWith('1');
        const exemplarLabels = isExported && traceparent ? { trace_id: traceIdOf(traceparent) } : {};
        // Clocks of two replicas may differ.
        histogram.observe({ labels, value: Math.max(ms, 0) / 1000, exemplarLabels });
      },
    };
  }

  /** Every label whose values come from users goes through one of these. */
  labelLimiter(onNew?: (label: string) => void): LabelLimiter {
    return new LabelLimiter(this.config.metricsNames, onNew);
  }

  /** Of several sources with one name, only the last is read. */
  readAtScrape(name: string, read: () => Promise<Reading[]>): void {
    this.sources.set(name, { read });
    this.failedReads.inc({ source: name }, 0);
  }

  /** Adds CPU, memory and the event loop's delay. They run timers for as long as the process lives. */
  watchProcess(): void {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
  }

  /** Concurrent scrapes share one collection, so that they cannot use up the database pool. */
  scrape(): Promise<string> {
    return (this.scraping ??= this.collect().finally(() => (this.scraping = undefined)));
  }

  private async collect(): Promise<string> {
    const readings = await Promise.all([...this.sources].map(([name, source]) => this.read(name, source)));
    // `reset` would leave a 0 in a gauge without labels, which an autoscaler would act on.
    for (const gauge of this.stored.values()) {
      gauge.reset();
      gauge.remove({});
    }
    for (const { gauge, labels = {}, value } of readings.flat()) this.stored.get(gauge)?.set(labels, value);
    return this.registry.metrics();
  }

  /** A source that fails or hangs is left out, and is not asked again until it has answered. */
  private async read(name: string, source: GaugeSource): Promise<Reading[]> {
    const answered = new AbortController();
    try {
      source.running ??= source.read().finally(() => (source.running = undefined));
      const late = sleep(READ_TIMEOUT_MS, undefined, { signal: answered.signal }).then(() => {
        throw new Error('No answer in time.');
      });
      return await Promise.race([source.running, late]);
    } catch (error) {
      this.failedReads.inc({ source: name });
      this.log.warn({ source: name, reason: (error as Error).message }, 'Could not read gauges');
      return [];
    } finally {
      answered.abort();
    }
  }
}

/** The label of every name past the limit. It is not a valid tool name. */
const OTHER_NAMES = '(other)';

const MAX_LABEL_CHARS = 100;

/** Bounds the values of a label that users choose: the first names keep their own series, the rest share one. */
class LabelLimiter {
  private readonly labels = new Set<string>();

  constructor(
    private readonly size: number,
    /** Called once for each label, before it is first used. */
    private readonly onNew?: (label: string) => void,
  ) {}

  labelOf(name: string): string {
    if (this.labels.has(name)) return name;
    const own = name.slice(0, MAX_LABEL_CHARS).toWellFormed();
    const label = this.labels.has(own) || this.labels.size < this.size ? own : OTHER_NAMES;
    if (!this.labels.has(label)) {
      this.labels.add(label);
      this.onNew?.(label);
    }
    return label;
  }
}
