import type { ChangeKind } from '#contracts';

export interface Watch {
  /** The hints that outdate it. */
  kinds: ChangeKind[];
  /** The least time between two reads, for what is costly to read. */
  gapMs?: number;
}

const WORK: ChangeKind[] = ['calls', 'conversations', 'workflow_runs'];
const LIST_MS = 1000;

/** The first that matches a query's path holds. A path that matches none is never read again unasked. */
const WATCHES: [RegExp, Watch][] = [
  [/\/versions\/\d+$/, { kinds: [] }],
  [/^account$/, { kinds: ['account', 'definitions'] }],
  [/^calls\//, { kinds: ['calls'] }],
  [/^calls$/, { kinds: ['calls'], gapMs: LIST_MS }],
  [/^turns\//, { kinds: WORK }],
  [/^conversations\//, { kinds: ['conversations', 'workflow_runs'] }],
  [/^(turns|conversations)$/, { kinds: ['conversations', 'workflow_runs'], gapMs: LIST_MS }],
  [/^workflow-runs\//, { kinds: ['workflow_runs', 'calls'] }],
  [/^workflow-runs$/, { kinds: ['workflow_runs'], gapMs: LIST_MS }],
  [/^schedules\b/, { kinds: ['definitions', 'schedules', ...WORK], gapMs: LIST_MS }],
  [/^suite-runs\b/, { kinds: ['suite_runs'], gapMs: LIST_MS }],
  [/^insights$/, { kinds: WORK, gapMs: 30_000 }],
  // Tools make files too, and files expire with their conversations.
  [/^(files|usage\/files)$/, { kinds: ['files', ...WORK], gapMs: 5000 }],
  [/^(usage|statements|meter-events)\b/, { kinds: ['usage', 'account', 'users'], gapMs: 5000 }],
  [/^(users|user-defaults)\b/, { kinds: ['users', 'definitions', 'usage'] }],
  [/^notifications\b/, { kinds: ['notifications'] }],
  [/^subscriptions\b/, { kinds: ['definitions', 'notifications'] }],
  [/^audit$/, { kinds: ['definitions', 'users', 'account', 'usage'], gapMs: 5000 }],
  [
    /^(tools|agents|workflows|models|connectors|suites|suite-summaries|phone-lines)\b/,
    { kinds: ['definitions'] },
  ],
  [/^(imports|catalog|secrets|keys|tool-search\/settings)\b/, { kinds: ['definitions'] }],
  // The operator gets no hints, so only the timer reads these.
  [/^tenants\/.+\/(usage|statements)\b/, { kinds: ['usage'], gapMs: 5000 }],
  [/^(tenants|dead-letters)\b/, { kinds: ['account'] }],
];

export function watchOf(path: unknown): Watch {
  const resource = typeof path === 'string' && /^\/v1\/([^?]*)/.exec(path)?.[1];
  return (resource && WATCHES.find(([pattern]) => pattern.test(resource))?.[1]) || { kinds: [] };
}
