import {
  type Call,
  type CallStatus,
  type ErrorCode,
  pendingApprovalsOf,
  pendingConnectionsOf,
} from '#contracts';

export interface Fault {
  file?: string;
  line?: number;
  field?: string;
  message: string;
}

/** A refusal that is printed as it is, and whose code decides the exit code. */
export class CommandError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly errors?: Fault[],
  ) {
    super(message);
    this.name = 'CommandError';
  }
}

/** One line for each error, as `file:line:column`, which editors can open. */
export function faultsInFiles(faults: Fault[], code: ErrorCode = 'invalid_request'): CommandError {
  const lines = faults.map(({ file, line, field, message }) => {
    const place = [file, line].filter(Boolean).join(':');
    return `${place && `${place}: `}${field ? `${field} ` : ''}${message}`;
  });
  return new CommandError(code, lines.join('\n'), faults);
}

/** docs/cli.md lists them for users. */
export const EXIT = {
  done: 0,
  failed: 1,
  badInput: 2,
  denied: 3,
  unreachable: 4,
  limited: 5,
  awaitingApproval: 6,
  outcomeUnknown: 7,
  awaitingConnection: 8,
  interrupted: 130,
  unread: 141,
} as const;

export const EXIT_FOR_ERROR: Record<ErrorCode, number> = {
  invalid_request: EXIT.badInput,
  invalid_arguments: EXIT.badInput,
  idempotency_mismatch: EXIT.badInput,
  not_found: EXIT.badInput,
  conflict: EXIT.badInput,
  version_conflict: EXIT.badInput,
  too_large: EXIT.badInput,
  unauthenticated: EXIT.denied,
  forbidden: EXIT.denied,
  budget_exceeded: EXIT.limited,
  plan_limit: EXIT.limited,
  rate_limited: EXIT.limited,
  unavailable: EXIT.unreachable,
  internal: EXIT.failed,
};

/** For calls that wait for a person. An approval comes first, as it does in a run's status. */
export function exitForWaiting(calls: Call[]): number {
  const awaitsOnlyConnections =
    calls.flatMap(pendingApprovalsOf).length === 0 && calls.flatMap(pendingConnectionsOf).length > 0;
  return awaitsOnlyConnections ? EXIT.awaitingConnection : EXIT.awaitingApproval;
}

export const EXIT_FOR_CALL: Record<CallStatus, number> = {
  queued: EXIT.done,
  running: EXIT.done,
  succeeded: EXIT.done,
  dry_run: EXIT.done,
  awaiting_approval: EXIT.awaitingApproval,
  awaiting_connection: EXIT.awaitingConnection,
  failed: EXIT.failed,
  rejected: EXIT.failed,
  cancelled: EXIT.failed,
  unknown: EXIT.outcomeUnknown,
};
