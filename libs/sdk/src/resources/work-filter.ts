import type { Query } from '../http/transport';

/** What the lists of calls and turns share with insights. */
export interface WorkFilter {
  agent?: string;
  model?: string;
  /** What the work lacks: `tool`, `agent` or `model`, or several with commas between. */
  without?: string;
  error_code?: string;
  /** A text is an RFC 3339 time, or a day in UTC. */
  from?: string | Date;
  to?: string | Date;
  /** Also the work of suites' runs. */
  include_tests?: boolean;
}

export function queryOf({ from, to, ...others }: WorkFilter): Query {
  return { ...others, from: textOfTime(from), to: textOfTime(to) };
}

export function textOfTime(time: string | Date | undefined): string | undefined {
  return time instanceof Date ? time.toISOString() : time;
}
