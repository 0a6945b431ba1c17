import type { InsightFigures, RefusedParameter } from '#contracts';
import { type JsonNumber, parseStoredJson } from '#json';
import type { Ending } from './ending';
import { type Histogram, histogramOf, latencyOf, mergeHistogram } from './histogram';

/** Bounds a rolled-up row, however many parameters a tool has. */
const STORED_REFUSALS = 200;
const SHOWN_REFUSALS = 20;

type Counts = [name: string, count: number][];

/** Sums over some ended work, in the form in which they are stored. */
export interface Sums {
  outcomes: Counts;
  errorCodes: Counts;
  /** By a tool's name, a space and a parameter's path. No tool's name holds a space. */
  refusals: Counts;
  /** Digits, as it may pass 2^53. */
  costMicros: string;
  latency?: Histogram;
}

export function sumsOf(ending: Ending): Sums {
  const { tool, status, errorCode, refusedParameters = [], costMicros = 0, latencyMs } = ending;
  return {
    outcomes: [[status, 1]],
    errorCodes: errorCode === undefined ? [] : [[errorCode, 1]],
    refusals: refusedParameters.map((parameter) => [`${tool} ${parameter}`, 1]),
    costMicros: String(costMicros),
    latency: latencyMs === undefined ? undefined : histogramOf(latencyMs),
  };
}

/** Adds up sums. */
export class Tally {
  private readonly outcomes = new Map<string, number>();
  private readonly errorCodes = new Map<string, number>();
  private readonly refusals = new Map<string, number>();
  private costMicros = 0n;
  private latency?: Histogram;

  add(sums: Sums): void {
    addCounts(this.outcomes, sums.outcomes);
    addCounts(this.errorCodes, sums.errorCodes);
    addCounts(this.refusals, sums.refusals);
    this.costMicros += BigInt(sums.costMicros);
    if (sums.latency) this.latency = mergeHistogram(this.latency, sums.latency);
  }

  sums(): Sums {
    return {
      outcomes: [...this.outcomes],
      errorCodes: [...this.errorCodes],
      refusals: mostFrequent(this.refusals, STORED_REFUSALS),
      costMicros: String(this.costMicros),
      latency: this.latency,
    };
  }

  figures(): InsightFigures {
    return {
      count: [...this.outcomes.values()].reduce((sum, count) => sum + count, 0),
      outcomes: Object.fromEntries(mostFrequent(this.outcomes)),
      error_codes: Object.fromEntries(mostFrequent(this.errorCodes)),
      latency_ms: this.latency ? latencyOf(this.latency) : null,
      cost_micros: parseStoredJson<JsonNumber>(String(this.costMicros)),
    };
  }

  refusedParameters(): RefusedParameter[] {
    return mostFrequent(this.refusals, SHOWN_REFUSALS).map(([name, count]) => {
      const space = name.indexOf(' ');
      return { tool: name.slice(0, space), parameter: name.slice(space + 1), count };
    });
  }
}

function addCounts(into: Map<string, number>, counts: Counts): void {
  for (const [name, count] of counts) into.set(name, (into.get(name) ?? 0) + count);
}

function mostFrequent(counts: Map<string, number>, limit = Infinity): Counts {
  return [...counts].sort(([a, ofA], [b, ofB]) => ofB - ofA || (a < b ? -1 : 1)).slice(0, limit);
}
