import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import {
  AdmitUserRequest,
  hasCode,
  idempotencyMismatch,
  invalidField,
  isUnsuccessful,
  limitedUserOf,
  LIMITS,
  ToolbusError,
  workContextOf,
} from '#contracts';
import type { Caller, CreateCall, EffectiveTool, Mode, PayloadOf, RetryCall } from '#contracts';
import { stringifyJson } from '#json';
import { describeProblems, type Problem } from '#schema';
import { assertMayAccess } from '../calls/key-access';
import { isErased, type StoredCall, userOf } from '../calls/stored-call';
import { CallReader } from '../storage/call-reader';
import { RetryChains } from '../storage/retry-chains';
import { requireNoTest } from '../suites/require-no-test';
import { CallAdmission, mayGrowLarge } from './call-admission';
import { MonthlyBudget } from './monthly-budget';
import { manualRetryOf, newCall, retryIdOf } from './new-call';
import { onNewestVersion } from './newest-version';
import { assertMayCall, resolveStandalone, type WantedTool } from './standalone-tool';

/** Shorter than the gateway waits for a reply, so that requests which it has given up on do not pile up here. */
const MAX_MEMORY_WAIT_MS = 2000;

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

function requireRetriable({ status, spec }: StoredCall, hasSucceeded: boolean): void {
  const conflict = (detail: string): ToolbusError => new ToolbusError('conflict', detail);
  if (!isUnsuccessful(status))
    throw conflict(`Only a failed or unknown call can be retried; this one is ${status}.`);
  if (spec.refused)
    throw conflict('This call was refused before it reached a tool. Make a new call instead.');
  if (hasSucceeded)
    throw conflict(
      'This call, or one that it retries, was resolved as succeeded, so a retry would repeat its effect.',
    );
}

/** Calls that a client makes itself. Where a conversation's call would be stored as failed, these are refused. */
@Injectable()
export class StandaloneCalls {
  constructor(
    private readonly bus: Bus,
    private readonly admission: CallAdmission,
    private readonly budget: MonthlyBudget,
    private readonly reader: CallReader,
    private readonly chains: RetryChains,
  ) {}

  async create(
    { request_id, fingerprint, caller, body }: PayloadOf<typeof CreateCall> & { body: WantedTool },
    onInvalid: OnInvalidArguments = 'refuse',
  ): Promise<StoredCall> {
    const { tenant_id } = caller;
    const { variables = {} } = body;
    assertMayCall(caller, body);
    if (Buffer.byteLength(stringifyJson(variables)) > LIMITS.variablesBytes) {
      throw new ToolbusError(
        'too_large',
        `variables must be at most ${LIMITS.variablesBytes} bytes as JSON.`,
      );
    }
    const call = await this.acceptOnce(tenant_id, request_id, onInvalid, async () => {
      const { tool: resolved, scope } = await resolveStandalone(this.bus, tenant_id, body);
      const tool = inMode(resolved, body.mode);
      const asked = { toolName: tool.name, tool, arguments: body.arguments ?? {}, fingerprint };
      const spec = { ...asked, scope, agent: body.agent, orderedAt: new Date().toISOString() };
      const isFromOutsideModel = onInvalid === 'record' || undefined;
      return newCall({ id: request_id, context: workContextOf(caller) }, { ...spec, isFromOutsideModel });
    });
    // The user may come from the key or a header, which the fingerprint need not cover.
    if (call.spec.fingerprint !== fingerprint || userOf(call) !== caller.user) throw idempotencyMismatch();
    const { error, decision, attempts } = call.progress;
    if (!error || decision || attempts.length > 0 || call.spec.repeatOf) return call;
    // It passed the budget check, and then lost the race for the last of the budget.
    if (error.code === 'budget_exceeded') throw new ToolbusError('budget_exceeded', error.message);
    if (error.code === 'too_large' && onInvalid === 'refuse')
      throw new ToolbusError('too_large', error.message);
    return call;
  }

  async retry(request: PayloadOf<typeof RetryCall>): Promise<StoredCall> {
    const { request_id, fingerprint, caller, params, body } = request;
    const original = await this.toRetry(caller, params.id);
    const earlier = fingerprint && (await this.reader.findRetryBy(caller.tenant_id, request_id));
    if (earlier && earlier.spec.fingerprint !== fingerprint) throw idempotencyMismatch();
    requireRetriable(original, await this.reader.isResolvedAsSucceeded(original));
    await this.requireNotResumed(original);
    const build = async (): Promise<StoredCall> => {
      const spec = body.newest_version ? await onNewestVersion(this.bus, original) : original.spec;
      const requested = manualRetryOf({ ...original, spec }, caller);
      return { ...requested, retryRequestId: request_id, spec: { ...requested.spec, fingerprint } };
    };
    try {
      return await this.acceptOnce(original.tenantId, retryIdOf(original.id), 'refuse', build);
    } catch (error) {
      if (hasCode(error, 'conflict')) await this.requireNotResumed(original);
      throw error;
    }
  }

  private async requireNotResumed({ tenantId, id }: StoredCall): Promise<void> {
    const retryId = (await this.chains.find(tenantId, id))?.retriedAs;
    if (!retryId || retryId === retryIdOf(id)) return;
    const detail = `This call's run has been resumed, and has made it again as the call ${retryId}. Look at that one.`;
    throw new ToolbusError('conflict', detail);
  }

  /** A repeat stands for its first call, unless that is another user's and would go out on their account. */
  private async toRetry(caller: Caller, id: string): Promise<StoredCall> {
    const named = await this.reader.get(caller, id);
    requireNoTest(named, 'retried');
    const first = await this.reader.firstOf(named);
    if (isErased(first)) {
      const detail =
        'The call that this one repeats has been erased. Resolve this one as failed, and make a new call.';
      throw new ToolbusError('conflict', detail);
    }
    if (userOf(first) !== userOf(named)) return named;
    assertMayAccess(caller, first);
    return first;
  }

  /** A repeated request gets the first call, even if the tool has changed or the budget has run out since. */
  private acceptOnce(
    tenantId: string,
    id: string,
    onInvalid: OnInvalidArguments,
    build: () => Promise<StoredCall>,
  ): Promise<StoredCall> {
    const earlierOrThrow = async (error: unknown): Promise<StoredCall> => {
      const earlier = await this.reader.find(tenantId, id);
      if (earlier) return earlier;
      throw error;
    };
    return build().then((requested) => {
      const admit = (): Promise<StoredCall> =>
        this.validate(requested, onInvalid).then((call) => this.accept(call), earlierOrThrow);
      return mayGrowLarge(requested)
        ? this.admission.withMemoryFor(requested, admit, MAX_MEMORY_WAIT_MS)
        : admit();
    }, earlierOrThrow);
  }

  private async validate(requested: StoredCall, onInvalid: OnInvalidArguments): Promise<StoredCall> {
    const user = limitedUserOf(requested.progress.context);
    if (user !== undefined) await this.bus.request(AdmitUserRequest, { tenant_id: requested.tenantId, user });
    const { call, problems } = await this.admission.validate(requested);
    if (problems.length > 0 && onInvalid === 'refuse') throw invalidArguments(problems);
    if (!call.spec.repeatOf) await this.budget.check(call);
    return call;
  }

  private async accept(admitted: StoredCall): Promise<StoredCall> {
    try {
      return (await this.admission.accept(admitted)).call;
    } catch (error) {
      if (!hasCode(error, 'not_found')) throw error;
      throw new ToolbusError('conflict', 'This call was made before, and has since been erased.');
    }
  }
}
