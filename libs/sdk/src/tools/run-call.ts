import type { WorkerCall, WorkerResult } from '#contracts';
import { ToolbusError } from '../errors';
import { Files } from '../files/files';
import { withUploadedFiles } from '../files/output-files';
import type { Transport } from '../http/transport';
import { argumentsFor, type FunctionTool, ToolError } from './function-tool';

const MESSAGE_CHARS = 10_000;
const UNSENDABLE = ['too_large', 'invalid_request'];
const REFUSALS = [...UNSENDABLE, 'conflict', 'not_found'];

export interface Outcome {
  /** Bytes in it are uploaded. */
  output?: unknown;
  /** The files that were uploaded for it. If this is given, the call takes no other that `output` names. */
  files?: string[];
  error?: WorkerResult['error'];
}

export async function outcomeOf(
  tool: FunctionTool | undefined,
  call: WorkerCall,
  files: Files,
  signal: AbortSignal,
): Promise<Outcome> {
  if (!tool) return { error: { kind: 'busy', message: `The worker has no function for "${call.tool}".` } };
  const { id, attempt, traceparent, idempotency_key: idempotencyKey, conversation_id: conversationId } = call;
  try {
    const readFile = (fileId: string): Promise<File> => files.download(fileId, { signal });
    const args = await argumentsFor(tool, call.arguments, readFile);
    const { user } = call;
    const context = { id, idempotencyKey, attempt, conversationId, user, traceparent, signal, readFile };
    return { output: await tool.fn(args, context) };
  } catch (thrown) {
    const message = messageOf(thrown);
    if (thrown instanceof ToolError) return { output: thrown.output, error: { kind: thrown.kind, message } };
    // A function that was stopped halfway may already have had its effect.
    return { error: { kind: signal.aborted ? 'unknown' : 'crashed', message } };
  }
}

/** Keeps trying for as long as the attempt could still be open. */
export async function submit(transport: Transport, call: WorkerCall, outcome: Outcome): Promise<void> {
  const send = (fields: Outcome): Promise<void> =>
    transport.json({
      method: 'POST',
      path: `/v1/calls/${call.id}/result`,
      body: { token: call.token, ...fields },
      patienceMs: call.timeout_ms,
    });
  const files = new Files(transport);
  const uploaded = [...(outcome.files ?? [])];
  try {
    const { output, ids } = await withUploadedFiles(files, outcome.output, {
      user: call.user,
      idempotencyKey: call.token,
    });
    uploaded.push(...ids);
    await send({ ...outcome, output, files: outcome.files && uploaded });
  } catch (error) {
    // Nothing holds the files of a result that was refused, so they would outlast its conversation and its user.
    const mayBeTaken = error instanceof ToolbusError && !REFUSALS.includes(error.code);
    if (!mayBeTaken) await Promise.allSettled(uploaded.map((id) => files.delete(id)));
    const isUnsendable = !(error instanceof ToolbusError) || UNSENDABLE.includes(error.code);
    if (!isUnsendable) throw error;
    const message = messageOf(`The function ran, but its result cannot be sent. ${messageOf(error)}`);
    // Its effect may have happened, so a failure would invite a second one.
    await send({ error: outcome.error ?? { kind: 'unknown', message } });
  }
}

function messageOf(thrown: unknown): string {
  const { message } = (thrown ?? {}) as { message?: unknown };
  const text = typeof thrown === 'string' ? thrown : message;
  return typeof text === 'string' && text ? text.slice(0, MESSAGE_CHARS) : 'The function failed.';
}
