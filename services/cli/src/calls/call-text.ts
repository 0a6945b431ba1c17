import {
  type Attempt,
  type Call,
  type Decision,
  type Failure,
  type FileSummary,
  filesIn,
  pendingApprovalsOf,
  pendingConnectionsOf,
} from '#contracts';
import { stringifyJson } from '#json';
import { excerpt, table } from '../client/printing';

const ARGUMENT_CHARS = 60;
const FAILURE_CHARS = 1000;

export function failureText({ code, message }: Failure): string {
  return excerpt(`${code}: ${message}`, FAILURE_CHARS);
}

export function fileText({ id, media_type, size, name }: FileSummary): string {
  const about = [name, media_type, `${size} bytes`].filter(Boolean).join(', ');
  return `file ${id} (${excerpt(about, FAILURE_CHARS)})`;
}

/** What the user can do next, where the call leaves something to decide. */
export function adviceFor(call: Call): string | undefined {
  const { id, status } = call;
  const decisions = pendingApprovalsOf(call).map(
    (pending) => `Decide with: toolbus calls approve ${pending.id} (or reject)`,
  );
  const steps = [...decisions, ...pendingConnectionsOf(call).map(connectionText)];
  if (steps.length > 0) return steps.join('\n');
  if (status === 'unknown' && !call.resolution)
    return `It may have taken effect. Check, and if it has not: toolbus calls retry ${id}\nIf it has: toolbus calls resolve ${id} succeeded`;
  return undefined;
}

/** A key without the scope `run` gets no link. */
export function connectionText({ connector, connect_url }: Call): string {
  return `It goes on once the user connects ${connector ?? 'their account'}${connect_url ? `: ${connect_url}` : ''}`;
}

export function statusLine(call: Call): string {
  const line = `Call ${call.id} ${call.status}${call.error ? ` (${failureText(call.error)})` : ''}`;
  const repeat = call.repeat_of && `It repeats the call ${call.repeat_of}, and sent nothing.`;
  const resolved = call.resolution && `Resolved as ${call.resolution.outcome}.`;
  return [line, repeat, resolved, adviceFor(call)].filter(Boolean).join('\n');
}

export function callTable(calls: Call[]): string {
  const rows = calls.map(({ id, created_at, status, tool, arguments: args, repeat_of }) => [
    id,
    created_at,
    repeat_of ? `${status} (repeat)` : status,
    excerpt(tool, ARGUMENT_CHARS),
    excerpt(stringifyJson(args), ARGUMENT_CHARS),
  ]);
  return table([['ID', 'CREATED', 'STATUS', 'TOOL', 'ARGUMENTS'], ...rows]);
}

export function callDetails(call: Call): string {
  const rows = [
    ['Call', call.id],
    [
      'Tool',
      `${excerpt(call.tool, FAILURE_CHARS)}${call.tool_version ? `, version ${call.tool_version}` : ''}`,
    ],
    ['User', call.user],
    ['Status', call.status],
    ...pendingConnectionsOf(call).map((pending) => ['Connection', connectionText(pending)]),
    ['Error', call.error && failureText(call.error)],
    ['Arguments', stringifyJson(call.arguments)],
    ...(call.repairs ?? []).map(({ path, message }) => [
      'Repaired',
      excerpt(path ? `${path}: ${message}` : message, FAILURE_CHARS),
    ]),
    ['Output', call.output === null ? undefined : stringifyJson(call.output)],
    ...filesIn(call.output).map((file) => ['Gave', fileText(file)]),
    ...call.attempts.map((attempt) => [`Attempt ${attempt.number}`, attemptText(attempt)]),
    ['Decision', call.decision && decisionText(call.decision)],
    ['Repeat of', call.repeat_of],
    ['Resolved as', call.resolution?.outcome],
    ['Note', call.resolution?.note && excerpt(call.resolution.note, FAILURE_CHARS)],
    ['Retry of', call.retry_of],
    ['Retried as', call.retried_as],
    ['Conversation', call.conversation_id],
    ['Trace', call.trace_id],
  ];
  return table(rows.filter((row): row is string[] => row[1] !== undefined));
}

function decisionText({ approved, at, actor, key_name, key_id, reason }: Decision): string {
  const key = `the key ${key_name ?? key_id}`;
  const decided = `${approved ? 'approved' : 'rejected'} at ${at} by ${actor ? `${actor}, with ${key}` : key}`;
  return reason ? `${decided}: ${excerpt(reason, FAILURE_CHARS)}` : decided;
}

function attemptText({ started_at, outcome, http_status, error }: Attempt): string {
  const parts = [
    started_at,
    outcome ?? 'running',
    http_status && `HTTP ${http_status}`,
    error && failureText(error),
  ];
  return parts.filter(Boolean).join(', ');
}
