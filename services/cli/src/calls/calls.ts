import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApproveCall,
  type Call,
  type CallStatus,
  CreateCall,
  GetCall,
  isWaitingForPerson,
  ListCalls,
  type Mode,
  RejectCall,
  ResolveCall,
  RetryCall,
} from '#contracts';
import { textOf } from '#json';
import type { Api } from '../client/api';
import type { Work } from '../client/client-command';
import { CommandError, EXIT_FOR_CALL, exitForWaiting } from '../client/command-error';
import { jsonObjectOf, readText, STANDARD_INPUT, type VariableOptions, variablesOf } from '../client/input';
import { print, printJson, printToStderr } from '../client/printing';
import { callDetails, callTable, statusLine } from './call-text';

const POLL_MS = 200;

interface Waiting {
  wait: boolean;
  json?: boolean;
}

type CreateOptions = Waiting & VariableOptions & { user?: string; mode?: Mode; idempotencyKey?: string };

export const create: Work<CreateOptions> = async (api, options, tool, given = '{}') => {
  const { user, mode, wait, idempotencyKey = randomUUID() } = options;
  const text = given === STANDARD_INPUT ? await readText(given) : given;
  const body = {
    tool,
    arguments: jsonObjectOf(text, 'The arguments'),
    variables: variablesOf(options),
    user,
    mode,
    wait,
  };
  try {
    return await conclude(
      api,
      await api.request<Call>(CreateCall, { body, idempotencyKey, waits: wait }),
      options,
    );
  } catch (error) {
    if (!(error instanceof CommandError) || error.code !== 'unavailable') throw error;
    const advice = `If the call was accepted, it still runs. To repeat it safely, add --idempotency-key ${idempotencyKey}`;
    throw new CommandError(error.code, `${error.message}\n${advice}`);
  }
};

export const retry: Work<Waiting> = async (api, options, id) =>
  conclude(
    api,
    await api.request<Call>(RetryCall, { params: { id }, body: { wait: options.wait }, waits: options.wait }),
    options,
  );

export const approve: Work<Waiting> = async (api, options, id) =>
  conclude(api, await api.request<Call>(ApproveCall, { params: { id } }), options);

export const reject: Work<{ reason?: string }> = async (api, { reason, json }, id) => {
  const call = await api.request<Call>(RejectCall, { params: { id }, body: { reason } });
  if (json) printJson(call);
  else printToStderr(statusLine(call));
};

export const resolve: Work<{ note?: string }> = async (api, { note, json }, id, outcome) => {
  const call = await api.request<Call>(ResolveCall, { params: { id }, body: { outcome, note } });
  if (json) printJson(call);
  else printToStderr(statusLine(call));
};

export const show: Work<object> = async (api, { json }, id) => {
  const call = await api.request<Call>(GetCall, { params: { id } });
  if (json) printJson(call);
  else print(callDetails(call));
};

interface ListOptions {
  status?: CallStatus;
  tool?: string;
  conversation?: string;
  user?: string;
  agent?: string;
  errorCode?: string;
  from?: string;
  to?: string;
  includeTests?: boolean;
  needsAttention?: boolean;
  limit: number;
}

export const list: Work<ListOptions> = async (
  api,
  { status, tool, conversation, user, agent, errorCode, from, to, includeTests, needsAttention, limit, json },
) => {
  const query = {
    status,
    tool,
    conversation_id: conversation,
    user,
    agent,
    error_code: errorCode,
    from,
    to,
    include_tests: includeTests,
    needs_attention: needsAttention ? 'true' : undefined,
  };
  const page = await api.list<Call>(ListCalls, query, limit);
  if (json) return printJson(page);
  if (page.data.length === 0) return printToStderr('There are no such calls.');
  print(callTable(page.data));
  if (page.next_cursor) printToStderr('There are more. Raise --limit to see them.');
};

/** Standard output gets the result alone, so that it can be piped. */
async function conclude(api: Api, given: Call, { wait, json }: Waiting): Promise<number> {
  let call = given;
  // A workflow's call is still running while its nodes await a person.
  while (wait && !isWaitingForPerson(call) && (call.status === 'queued' || call.status === 'running')) {
    await sleep(POLL_MS);
    call = await api.request<Call>(GetCall, { params: { id: call.id } });
  }
  if (json) printJson(call);
  else {
    printToStderr(statusLine(call));
    if (call.status === 'dry_run') printJson(call.arguments);
    else if (call.status === 'succeeded' || call.output !== null) print(call.text ?? textOf(call.output));
  }
  return isWaitingForPerson(call) ? exitForWaiting([call]) : EXIT_FOR_CALL[call.status];
}
