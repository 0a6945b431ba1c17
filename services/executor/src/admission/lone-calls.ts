import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { hasCode, idempotencyMismatch, invalidField, LIMITS, ResolveTool, ToolbusError } from '#contracts';
import { workContextOf } from '#contracts';
import type { CreateCall, EffectiveTool, Mode, PayloadOf, RetryCall } from '#contracts';
import { stringifyJson } from '#json';
import { describeProblems, type Problem } from '#schema';
import type { StoredCall } from '../calls/stored-call';
import { CallReader } from '../storage/call-reader';
import { Budget } from './budget';
import { draftCall, draftOfRetry } from './drafts';
import { Intake } from './intake';

type OnInvalidArguments = 'refuse' | 'record';

function inMode(tool: EffectiveTool, mode: Mode | undefined): EffectiveTool {
  if (mode === 'live' && !tool.target) throw invalidField('mode', 'cannot be "live": the tool has no target');
  if (mode === 'mock' && !tool.mock && tool.mode !== 'mock') {
    throw invalidField('mode', 'cannot be "mock": the tool has no mock.output');
  }
  return mode ? { ...tool, mode } : tool;
}

function invalidArguments(problems: Problem[]): ToolbusError {
  const errors = problems.map(({ field, message }) => ({
    field: field === '' || field.startsWith('[') ? `arguments${field}` : `arguments.${field}`,
    message,
  }));
  return new ToolbusError('invalid_arguments', describeProblems(errors), { errors });
}

/** Calls that a client makes itself. Where a conversation's call would be stored as failed, these are refused. */
@Injectable()
export class LoneCalls {
  constructor(
    private readonly bus: Bus,
    private readonly intake: Intake,
    private readonly budget: Budget,
    private readonly reader: CallReader,
  ) {}

  async create(
    { request_id, fingerprint, caller, body }: PayloadOf<typeof CreateCall>,
    onInvalid: OnInvalidArguments = 'refuse',
  ): Promise<StoredCall> {
    const { tenant_id } = caller;
    const { variables = {} } = body;
    if (Buffer.byteLength(stringifyJson(variables)) > LIMITS.variablesBytes) {
      throw new ToolbusError(
        'too_large',
        `variables must be at most ${LIMITS.variablesBytes} bytes as JSON.`,
      );
    }
    const call = await this.acceptOnce(tenant_id, request_id, onInvalid, async () => {
      const tool = inMode(await this.bus.request(ResolveTool, { tenant_id, name: body.tool }), body.mode);
      const asked = { toolName: tool.name, tool, arguments: body.arguments ?? {}, fingerprint };
      const spec = { ...asked, scope: { variables, system: {} }, orderedAt: new Date().toISOString() };
      return draftCall({ id: request_id, context: workContextOf(caller) }, spec);
    });
    if (call.spec.fingerprint !== fingerprint) throw idempotencyMismatch();
    return this.unlessOverBudget(call);
  }

  async retry({ request_id, fingerprint, caller, params }: PayloadOf<typeof RetryCall>): Promise<StoredCall> {
    const original = await this.reader.get(caller.tenant_id, params.id);
    const earlier = fingerprint && (await this.reader.findRetryBy(caller.tenant_id, request_id));
    if (earlier && earlier.spec.fingerprint !== fingerprint) throw idempotencyMismatch();
    if (original.status !== 'failed' && original.status !== 'unknown') {
      throw new ToolbusError(
        'conflict',
        `Only a failed or unknown call can be retried; this one is ${original.status}.`,
      );
    }
    if (original.spec.refused) {
      throw new ToolbusError(
        'conflict',
        'This call was refused before it reached a tool. Make a new call instead.',
      );
    }
    const draft = draftOfRetry(original, caller);
    const asked = { ...draft, retryRequestId: request_id, spec: { ...draft.spec, fingerprint } };
    return this.acceptOnce(draft.tenantId, draft.id, 'refuse', () => Promise.resolve(asked));
  }

  /** A repeat gets the first call, even if the tool has changed or the budget has run out since. */
  private async acceptOnce(
    tenantId: string,
    id: string,
    onInvalid: OnInvalidArguments,
    draft: () => Promise<StoredCall>,
  ): Promise<StoredCall> {
    let admitted: StoredCall;
    try {
      const { call, problems } = await this.intake.examine(await draft());
      if (problems.length > 0 && onInvalid === 'refuse') throw invalidArguments(problems);
      await this.budget.check(call);
      admitted = call;
    } catch (error) {
      const first = await this.reader.find(tenantId, id);
      if (first) return first;
      throw error;
    }
    try {
      return (await this.intake.accept(admitted)).call;
    } catch (error) {
      if (!hasCode(error, 'not_found')) throw error;
      throw new ToolbusError('conflict', 'This call was made before, and has since been erased.');
    }
  }

  /** It passed the check, and lost the race for the last of the budget. */
  private unlessOverBudget(call: StoredCall): StoredCall {
    const { error, decision } = call.progress;
    if (error?.code === 'budget_exceeded' && !decision)
      throw new ToolbusError('budget_exceeded', error.message);
    return call;
  }
}
