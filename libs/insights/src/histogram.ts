import type { InsightFigures } from '#contracts';

/** Each bucket ends this many times later than it begins, which keeps its middle within 5% of any value in it. */
const GROWTH = 1.1;

/** Durations in whole milliseconds. Two of these merge without any further error. */
export interface Histogram {
  sum: number;
  min: number;
  max: number;
  /** From the bucket of `min` to that of `max`. */
  counts: number[];
}

export function histogramOf(durationMs: number): Histogram {
  // The clocks of two replicas can make a duration negative.
  const ms = Math.max(Math.round(durationMs), 0);
  return { sum: ms, min: ms, max: ms, counts: [1] };
}

/** Changes and gives `into`, or else gives a copy of `other`. */
export function mergeHistogram(into: Histogram | undefined, other: Histogram): Histogram {
  if (!into) return { ...other, counts: [...other.counts] };
  const { counts } = into;
  let offset = bucketOf(other.min) - bucketOf(into.min);
  for (; offset < 0; offset++) counts.unshift(0);
  while (counts.length < offset + other.counts.length) counts.push(0);
  other.counts.forEach((count, index) => (counts[offset + index]! += count));
  into.sum += other.sum;
  into.min = Math.min(into.min, other.min);
  into.max = Math.max(into.max, other.max);
  return into;
}

export function latencyOf({ sum, min, max, counts }: Histogram): InsightFigures['latency_ms'] {
  const total = counts.reduce((soFar, count) => soFar + count, 0);
  const percentile = (percent: number): number => {
    let rank = Math.ceil((percent * total) / 100);
    const index = counts.findIndex((count) => (rank -= count) <= 0);
    return Math.min(Math.max(middleOf(bucketOf(min) + index), min), max);
  };
  return { mean: Math.round(sum / total), p50: percentile(50), p95: percentile(95), p99: percentile(99) };
}

function bucketOf(ms: number): number {
  return ms === 0 ? 0 : 1 + Math.floor(Math.log(ms) / Math.log(GROWTH));
}

function middleOf(bucket: number): number {
  return bucket === 0 ? 0 : Math.round(GROWTH ** (bucket - 0.5));
}
