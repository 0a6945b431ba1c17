export type WorkKind = 'calls' | 'turns' | 'model_calls';

/** What insights know of a call, a turn or a request to a model that has ended. It names no user and no id. */
export interface Ending {
  kind: WorkKind;
  /** In milliseconds since 1970. */
  createdAt: number;
  isTest?: boolean;
  tool?: string;
  agent?: string;
  model?: string;
  status: string;
  errorCode?: string;
  /** Absent for work that is not timed. */
  latencyMs?: number;
  costMicros?: number;
  refusedParameters?: string[];
}

/** For the column `insight_endings.endings`, which is written in the statement that commits the work's end. */
export function writeEndings(endings: Ending[]): string {
  return JSON.stringify(endings);
}

export function readEndings(text: string): Ending[] {
  return JSON.parse(text) as Ending[];
}
